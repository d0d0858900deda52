// Moves the protected branch, and the work tree that has it checked out, up to the trusted commit.
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, catching, rethrowBug, toAwbsError } from "../base/errors.js";
import { nulSeparated } from "../base/paths.js";
import type { CheckoutReport } from "../format/types.js";
import { holdWaitingContent } from "../git/lfs-content.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { LOCK_WAIT_MS, lockedError } from "../git/run.js";
import { diffTrees, editTree } from "../git/tree-walk.js";
import {
  commandUnderWay,
  gitIn,
  isCheckedOut,
  listWorkTrees,
  workTreeOn,
  type WorkTree,
} from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { lstat } from "../system/files.js";
import { updateFewFiles } from "./few-files.js";
import { mergeOverlaps } from "./merge-overlaps.js";
import { findObstacles, occupiesNewPaths } from "./obstacles.js";
import { setAsideTornFiles } from "./torn-files.js";

const SWITCH_ENDING_MS = 50;

export interface Advance {
  /** A full ref name. */
  branch: string;
  to: string;
  /** A commit known to be an ancestor of `to`, which saves asking Git. */
  after?: string;
  merge?: boolean | undefined;
}

class Blocked extends Error {
  constructor(
    reason: string,
    readonly paths: string[] = [],
  ) {
    super(reason);
  }
}

/** Never overwrites the user's work: what stops it is in the report. */
export async function advanceCheckout(
  repo: Repository,
  session: WriteSession,
  advance: Advance,
): Promise<CheckoutReport> {
  const report = await tryToAdvance(repo, session, advance);
  const isWaiting = report.state === "behind" || report.state === "diverged";
  // The landing has happened, so a failure here must not make it look failed.
  await holdWaitingContent(repo, advance.branch, isWaiting ? advance.to : null).catch(rethrowBug);
  return report;
}

async function tryToAdvance(
  repo: Repository,
  session: WriteSession,
  advance: Advance,
): Promise<CheckoutReport> {
  const { branch, to } = advance;
  try {
    let [from, workTree] = await Promise.all([repo.refs.read(branch), workTreeOn(repo, branch)]);
    if (!workTree && from && from !== to && (await waitForSwitches(repo)))
      [from, workTree] = await Promise.all([repo.refs.read(branch), workTreeOn(repo, branch)]);
    if (from && from !== advance.after && !(await repo.isAncestor(from, to))) {
      return { state: "diverged", paths: [], reason: "the branch holds a commit from outside the chain" };
    }
    // Moving the branch under that work tree would leave the inverse of what landed staged there.
    if (!workTree && from && from !== to && (await isCheckedOut(repo, branch))) {
      throw new Blocked(
        "its work tree cannot be found from here; change to it, or run `git worktree prune` if it is deleted",
      );
    }
    let merged = {};
    await repo.refs.update(session, [{ ref: branch, from, to }], async () => {
      if (workTree && from !== to) merged = await moveWorkTree(repo, session, workTree, { ...advance, from });
    });
    if (!workTree && from && from !== to) {
      // A switch may have ended between the look at HEAD and the move.
      workTree = await workTreeOn(repo, branch);
      if (workTree) await moveWorkTree(repo, session, workTree, { ...advance, from });
    }
    return { state: workTree ? "updated" : "none", paths: [], reason: null, ...merged };
  } catch (error) {
    if (error instanceof Blocked) return { state: "behind", paths: error.paths, reason: error.message };
    return { state: "behind", paths: [], reason: toAwbsError(error).message.replace(/\.$/, "") };
  } finally {
    if (!session.journal.checkout?.diedAt) session.journal.checkout = undefined;
  }
}

/**
 * `git switch` reads the branch, writes the files with the index locked, and sets HEAD last. Moving the branch
 * meanwhile would leave the inverse of what landed staged. Returns whether there was anything to wait for.
 */
async function waitForSwitches(repo: Repository): Promise<boolean> {
  const locks = listWorkTrees(repo).map(({ gitDir }) => join(gitDir, "index.lock"));
  const deadline = Date.now() + LOCK_WAIT_MS;
  let waited = false;
  for (let lock; (lock = locks.find((path) => lstat(path))); await sleep(SWITCH_ENDING_MS)) {
    // A lock that has stood for long, as while an editor is open, is not waited for again by every landing.
    if (Date.now() > Math.min(deadline, (lstat(lock)?.mtimeMs ?? Infinity) + LOCK_WAIT_MS))
      throw new Blocked(`a Git command that may be switching to the branch holds ${lock}`);
    waited = true;
  }
  return waited;
}

/** Brings up to date a work tree that a switch has filled from `seen`, while `branch` moved on. */
export async function finishSwitch(
  repo: Repository,
  session: WriteSession,
  branch: string,
  seen: string,
): Promise<void> {
  const [to, workTree] = await Promise.all([repo.refs.read(branch), workTreeOn(repo, branch)]);
  if (!to || !workTree || to === seen) return;
  await moveWorkTree(repo, session, workTree, { branch, from: seen, to, merge: true });
  session.journal.checkout = undefined;
}

async function moveWorkTree(
  repo: Repository,
  session: WriteSession,
  workTree: WorkTree,
  { from, to, merge }: Advance & { from: string | null },
): Promise<object> {
  const command = await commandUnderWay(repo, workTree);
  if (command) throw new Blocked(`a ${command} is under way`);
  const [before, after] = await Promise.all([
    from ? repo.objects.treeOf(from) : repo.objects.emptyTree,
    repo.objects.treeOf(to),
  ]);
  const changes = await diffTrees(repo.objects, before, after);
  const git = gitIn(repo, workTree);
  const interrupted = session.journal.checkout;
  const readTree = async (settled = before): Promise<void> => {
    session.journal.checkout = { to, startedAt: Date.now() };
    try {
      await inIndexStep(repo, session, workTree, async () => {
        if (settled === before && (await updateFewFiles(git, workTree, after, changes))) return;
        await git.run(["read-tree", "-m", "-u", settled, after]);
      });
    } catch (error) {
      // Git refuses before it writes. Any other failure may have left a file half written.
      const refused = error instanceof AwbsError && error.code !== "E_IO";
      session.note({ checkout: refused ? { to } : { ...session.journal.checkout, diedAt: Date.now() } });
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
  const merged = await inIndexStep(repo, session, workTree, async () => {
    await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], {
      input: nulSeparated(diagnosis.harmless),
    });
    return overlaps.length > 0 ? mergeOverlaps(repo, workTree, after, overlaps) : {};
  });
  // The merged and the staged paths are done, so Git is told that they were never different.
  const batch = repo.objects.batch();
  const settled = await editTree(batch, before, [...overlaps, ...diagnosis.alreadyStaged]);
  await storeObjects(repo, batch);
  await readTree(settled);
  return merged;
}

/** Git does not wait for the index's lock by itself, and an editor's `git status` often holds it. */
export async function inIndexStep<T>(
  repo: Repository,
  session: WriteSession,
  workTree: WorkTree,
  work: () => Promise<T>,
): Promise<T> {
  const lock = join(workTree.gitDir, "index.lock");
  for (const deadline = performance.now() + LOCK_WAIT_MS; performance.now() < deadline; await sleep(20)) {
    if (lstat(lock)) continue;
    const result = await catching(session.step([relative(repo.commonDir, lock)], work), "E_LOCKED");
    if (!(result instanceof AwbsError)) return result;
  }
  throw lockedError(lock);
}
