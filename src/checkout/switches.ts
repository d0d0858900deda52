// `git switch` reads both branches, writes the files with the index locked, and sets HEAD last. A landing that falls
// between those steps would leave its changes, or their inverse, staged.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { LOCK_WAIT_MS } from "../git/run.js";
import { asFile, sameEntry } from "../git/tree.js";
import { diffCommits, editTree, entryAt } from "../git/tree-walk.js";
import { currentBranch, listWorkTrees, type WorkTree } from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { lstat, readText, replaceFile } from "../system/files.js";
import { share } from "../system/sharing.js";
import { COMMAND_ENDING_MS, holdIndex } from "./index-lock.js";
import { Blocked, moveWorkTree } from "./work-tree.js";

/** Returns whether there was anything to wait for. */
export async function waitForSwitches(repo: Repository): Promise<boolean> {
  const locks = listWorkTrees(repo).map(({ gitDir }) => join(gitDir, "index.lock"));
  const deadline = Date.now() + LOCK_WAIT_MS;
  let waited = false;
  for (let lock; (lock = locks.find((path) => lstat(path))); await sleep(COMMAND_ENDING_MS)) {
    // A lock that has stood for long, as while an editor is open, is not waited for again by every landing.
    if (Date.now() > Math.min(deadline, (lstat(lock)?.mtimeMs ?? Infinity) + LOCK_WAIT_MS))
      throw new Blocked(`a Git command that may be switching to the branch holds ${lock}`);
    waited = true;
  }
  return waited;
}

/** Tells the next post-checkout hook that `branch` has moved in this work tree. The hook empties the file. */
export function noteMoveUnder({ gitDir }: WorkTree, branch: string): void {
  const file = join(gitDir, "awbs-moved");
  if (readText(file) === `${branch}\n`) return;
  replaceFile(file, `${branch}\n`);
  // Its draft lay outside the shared places.
  share(file);
}

/**
 * Mends this work tree after a switch that took `branch` to be at `seen`, while it moved on. That is the branch
 * switched to, or the one that was left.
 */
export async function finishSwitch(
  repo: Repository,
  session: WriteSession,
  branch: string,
  seen: string,
): Promise<void> {
  const { workTree: path, gitDir, objects } = repo;
  const tip = await repo.refs.read(branch);
  if (!path || !tip || tip === seen) return;
  await holdIndex(repo, session, { path, gitDir }, async () => {
    const to = await repo.resolveCommit("HEAD");
    const isCurrent = (await currentBranch(repo, gitDir)) === branch;
    const before = isCurrent ? await objects.treeOf(seen) : await withCarriedChanges(repo, to, seen, tip);
    await moveWorkTree(repo, session, { path, gitDir }, { before, to, merge: isCurrent });
  });
  session.journal.checkout = undefined;
}

/** The tree of `commit` with the changes from `seen` to `tip`, which the switch has carried over as if they were the user's. */
async function withCarriedChanges(
  repo: Repository,
  commit: string,
  seen: string,
  tip: string,
): Promise<string> {
  const batch = repo.objects.batch();
  const tree = await batch.treeOf(commit);
  const carried = [];
  for (const change of await diffCommits(batch, seen, tip))
    if (sameEntry(asFile(await entryAt(batch, tree, change.path)), change.before)) carried.push(change);
  const edited = await editTree(batch, tree, carried);
  await storeObjects(repo, batch);
  return edited;
}
