import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { childOf, onDisk } from "../base/paths.js";
import { ifInReach, listDirectory, lstat, makeDirectory, remove } from "./files.js";

const KEEP_MS = 7 * 24 * 60 * 60 * 1000;
const DEEP_BYTES = 400;

/** Deletes what has been in the trash for seven days. */
export function emptyOldTrash(localDirectory: string): void {
  const trash = join(localDirectory, "trash");
  for (const name of listDirectory(trash)) {
    const changed = lstat(join(trash, name))?.mtimeMs ?? Infinity;
    if (Date.now() - changed > KEEP_MS) removeOwnTree(join(trash, name));
  }
}

/** Like `remove`, for what an agent's tools made. Go's module cache, for one, has read-only directories. */
export function removeOwnTree(root: string): void {
  try {
    remove(root);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY", "ENAMETOOLONG")) throw error;
    liftDeepDirectories(root);
    remove(root);
  }
}

/** Whether `path` is a directory, which its owner may then change. */
function unlockDirectory(path: string | Buffer): boolean {
  const stats = ifInReach(
    () => lstat(path),
    () => undefined,
  );
  if (!stats?.isDirectory()) return false;
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
  return true;
}

export function makeWritable(root: string, path = "."): void {
  if (!unlockDirectory(onDisk(root, path))) return;
  for (const name of listDirectory(onDisk(root, path))) makeWritable(root, `${path}/${name}`);
}

/** Whether what lies below `path` could be out of the system's reach, here or under another root. */
export const isDeep = (path: string): boolean => Buffer.byteLength(path) > DEEP_BYTES;

/** Makes all under `root` writable, and brings it within reach by moving each deep directory to the top. */
export function liftDeepDirectories(root: string, path = "."): void {
  if (!unlockDirectory(onDisk(root, path))) return;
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
