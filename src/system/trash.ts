import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { childOf, encodePath, onDisk } from "../base/paths.js";
import { ifInReach, isInside, listDirectory, lstat, makeDirectory, remove } from "./files.js";
import { mountPointsIn } from "./mount-points.js";

const KEEP_MS = 7 * 24 * 60 * 60 * 1000;
const DEEP_BYTES = 400;

/** Deletes what has been in the trash for seven days. */
export function emptyOldTrash(localDirectory: string): void {
  const trash = join(localDirectory, "trash");
  for (const name of listDirectory(trash)) {
    const changed = lstat(join(trash, name))?.mtimeMs ?? Infinity;
    if (Date.now() - changed > KEEP_MS) removeWhatCanGo(join(trash, name));
  }
}

/** The result of `change`, or undefined when the system does not let this user make it. */
export function ifAllowed<T>(change: () => T): T | undefined {
  try {
    return change();
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

export const isRefusal = (error: unknown): boolean =>
  hasCode(error, "EACCES", "EPERM", "EBUSY", "EROFS", "ENOTEMPTY");

/**
 * Like `removeOwnTree`, but it enters no file system that is mounted below `root`, and leaves the paths `spared`
 * and whatever this user cannot delete. A `root` that is a mount point is emptied.
 */
export function removeWhatCanGo(root: string, spared: readonly string[] = []): void {
  const kept = [...mountPointsIn(root), ...spared];
  const visit = (path: string): void => {
    if (path !== root && kept.includes(path)) return;
    if (!kept.some((each) => isInside(each, path))) ifAllowed(() => removeOwnTree(path));
    if (!unlockDirectory(encodePath(path))) return;
    for (const name of ifAllowed(() => listDirectory(encodePath(path))) ?? []) visit(`${path}/${name}`);
  };
  visit(root);
}

/** Like `remove`, for what an agent's tools made. Go's module cache, for one, has read-only directories. */
export function removeOwnTree(root: string): void {
  try {
    remove(encodePath(root));
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY", "ENAMETOOLONG")) throw error;
    liftDeepDirectories(root);
    remove(encodePath(root));
  }
}

/** Whether `path` is a directory. One that belongs to this user can then be changed. */
export function unlockDirectory(path: string | Buffer): boolean {
  const stats = ifInReach(
    () => ifAllowed(() => lstat(path)),
    () => undefined,
  );
  if (!stats?.isDirectory()) return false;
  if ((stats.mode & 0o700) !== 0o700) ifAllowed(() => chmodSync(path, stats.mode | 0o700));
  return true;
}

/** Whether what lies below `path` could be out of the system's reach, here or under another root. */
export const isDeep = (path: string): boolean => Buffer.byteLength(path) > DEEP_BYTES;

/** Makes all under `root` writable, and brings it within reach by moving each deep directory to the top. */
export function liftDeepDirectories(root: string, path = "."): void {
  if (!unlockDirectory(path === "." ? encodePath(root) : onDisk(root, path))) return;
  const place = isDeep(path) ? `deep-${randomUUID()}` : path;
  if (place !== path) renameSync(onDisk(root, path), onDisk(root, place));
  for (const name of listDirectory(onDisk(root, place))) liftDeepDirectories(root, childOf(place, name));
}

/** A new directory for what would otherwise be destroyed. Old ones go now. */
export function newTrashDirectory(localDirectory: string, label: string): string {
  const trash = join(localDirectory, "trash");
  makeDirectory(trash);
  emptyOldTrash(localDirectory);
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  return mkdtempSync(join(trash, `${stamp}-${label}-`));
}

/** False, with nothing moved, when the two are on different file systems. */
export function renameIfSameDisk(from: string | Buffer, to: string | Buffer): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, "EXDEV")) return false;
    throw error;
  }
}
