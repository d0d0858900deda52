// The user's own Git commands must never see the files, the index and the branch disagree. Each of them takes the
// index's lock, so we hold it throughout, and our Git meanwhile works on a second name of the index.
import { cpSync, linkSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../base/errors.js";
import type { Repository } from "../git/repository.js";
import { LOCK_WAIT_MS, lockedError } from "../git/run.js";
import type { WorkTree } from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { lstat, remove } from "../system/files.js";
import { tidyUp, tidyUpAtExit } from "../system/tidy.js";

/** A switch, a reset or a commit frees the index before it moves HEAD. It has done that too after this long. */
export const COMMAND_ENDING_MS = 50;
/** Someone who rewrites the index without pause cannot hold a landing up for longer. */
const MOST_COURTESY_MS = 1000;
const LOOK_AGAIN_MS = 10;

const indexOf = ({ gitDir }: WorkTree): string => join(gitDir, "index");

/** A hard link to the index as we last left it. */
const ownIndexOf = ({ gitDir }: WorkTree): string => join(gitDir, "awbs-index");

const isAsWeLeftIt = (workTree: WorkTree): boolean =>
  lstat(indexOf(workTree))?.ino === lstat(ownIndexOf(workTree))?.ino;

const mayBeEnding = (workTree: WorkTree): boolean =>
  Math.abs(Date.now() - (lstat(indexOf(workTree))?.ctimeMs ?? 0)) < COMMAND_ENDING_MS &&
  !isAsWeLeftIt(workTree);

function create(lock: string): boolean {
  try {
    writeFileSync(lock, "", { flag: "wx" });
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

/** Runs `work` while no Git command of the user's can change the work tree or its index. */
export async function holdIndex<T>(
  repo: Repository,
  session: WriteSession,
  workTree: WorkTree,
  work: () => Promise<T>,
): Promise<T> {
  const lock = `${indexOf(workTree)}.lock`;
  let lockedAt = performance.now();
  const isTooSoon = (): boolean => performance.now() - lockedAt < MOST_COURTESY_MS && mayBeEnding(workTree);
  const attempt = async (): Promise<{ result: T } | undefined> => {
    if (!create(lock)) return undefined;
    const forget = tidyUpAtExit(() => remove(lock));
    try {
      return isTooSoon() ? undefined : { result: await work() };
    } finally {
      forget();
      remove(lock);
    }
  };
  for (const deadline = lockedAt + LOCK_WAIT_MS; ; await sleep(LOOK_AGAIN_MS)) {
    const isLate = performance.now() > deadline;
    if (lstat(lock)) {
      if (isLate) throw lockedError(lock);
      lockedAt = performance.now();
    } else if (!isTooSoon()) {
      const done = await session.step([relative(repo.commonDir, lock)], attempt);
      if (done) return done.result;
    }
  }
}

function nameAgain(workTree: WorkTree): void {
  const [index, own] = [indexOf(workTree), ownIndexOf(workTree)];
  remove(own);
  try {
    linkSync(index, own);
  } catch (error) {
    // Git tells by the index's time which files it must read again.
    if (!hasCode(error, "ENOENT")) cpSync(index, own, { preserveTimestamps: true });
  }
}

/** Within `holdIndex`, gives `work` the work tree with an index that Git can lock. What it writes there becomes the index. */
export async function editIndex<T>(
  workTree: WorkTree,
  work: (editable: Required<WorkTree>) => Promise<T>,
): Promise<T> {
  const index = ownIndexOf(workTree);
  remove(`${index}.lock`);
  if (!isAsWeLeftIt(workTree)) nameAgain(workTree);
  try {
    return await work({ ...workTree, index });
  } finally {
    if (!isAsWeLeftIt(workTree)) {
      renameSync(index, indexOf(workTree));
      tidyUp(() => nameAgain(workTree));
    }
  }
}
