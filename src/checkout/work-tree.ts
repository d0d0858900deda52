// Moves the files and the index of a work tree from one tree to another.
import { AwbsError, catching } from "../base/errors.js";
import { nulSeparated } from "../base/paths.js";
import type { CheckoutReport } from "../format/types.js";
import { recoverLfsContent } from "../git/lfs-holds.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { diffTrees, editTree } from "../git/tree-walk.js";
import { commandUnderWay, gitIn, type WorkTree } from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { updateFewFiles } from "./few-files.js";
import { editIndex } from "./index-lock.js";
import { mergeOverlaps } from "./merge-overlaps.js";
import { findObstacles, occupiesNewPaths } from "./obstacles.js";
import { setAsideTornFiles } from "./torn-files.js";

export class Blocked extends Error {
  constructor(
    reason: string,
    readonly paths: string[] = [],
  ) {
    super(reason);
  }
}

interface Move {
  /** The tree that the files have now, apart from the user's edits. */
  before: string;
  /** A commit. */
  to: string;
  merge?: boolean | undefined;
}

export type Merged = Partial<Pick<CheckoutReport, "merged" | "conflicts" | "backup">>;

export async function requireNoCommandUnderWay(repo: Repository, workTree: WorkTree): Promise<void> {
  const command = await commandUnderWay(repo, workTree);
  if (command) throw new Blocked(`a ${command} is under way`);
}

/** The caller holds the index. */
export async function moveWorkTree(
  repo: Repository,
  session: WriteSession,
  workTree: WorkTree,
  move: Move,
): Promise<Merged> {
  await requireNoCommandUnderWay(repo, workTree);
  return editIndex(workTree, (editable) => moveFiles(repo, session, editable, move));
}

async function moveFiles(
  repo: Repository,
  session: WriteSession,
  workTree: Required<WorkTree>,
  { before, to, merge }: Move,
): Promise<Merged> {
  const after = await repo.objects.treeOf(to);
  const changes = await diffTrees(repo.objects, before, after);
  const git = gitIn(repo, workTree);
  const interrupted = session.journal.checkout;
  const readTree = async (settled = before): Promise<void> => {
    session.note({ checkout: { to, startedAt: Date.now() } });
    try {
      if (settled !== before || !(await updateFewFiles(repo, workTree, changes)))
        await git.run(["read-tree", "-m", "-u", settled, after]);
    } catch (error) {
      // Git refuses before it writes. Any other failure may have left a file half written.
      const refused = error instanceof AwbsError && error.code !== "E_IO";
      session.note({ checkout: refused ? { to } : { ...session.journal.checkout!, diedAt: Date.now() } });
      throw error;
    }
    session.note({ checkout: { to } });
  };
  if (!occupiesNewPaths(workTree, changes) && !(await catching(readTree(), "E_GIT"))) return {};

  const diagnosis = await findObstacles(repo, workTree, changes);
  const torn = await setAsideTornFiles(repo, workTree.path, interrupted, diagnosis.overlaps);
  const overlaps = diagnosis.overlaps.filter(({ path }) => !torn.has(path));
  if (diagnosis.inTheWay.length > 0 || (overlaps.length > 0 && !merge)) {
    throw new Blocked("local files would be overwritten", [
      ...(merge ? [] : overlaps.map(({ path }) => path)),
      ...diagnosis.inTheWay,
    ]);
  }
  await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], {
    input: nulSeparated(diagnosis.harmless),
  });
  const merged = overlaps.length > 0 ? await mergeOverlaps(repo, workTree, after, overlaps) : {};
  // The merged and the staged paths are done, so Git is told that they were never different.
  const batch = repo.objects.batch();
  const settled = await editTree(batch, before, [...overlaps, ...diagnosis.alreadyStaged]);
  await storeObjects(repo, batch);
  await recoverLfsContent(repo);
  await readTree(settled);
  return merged;
}
