import { chmodSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { onDisk } from "../base/paths.js";
import { listDirectory, lstat, makeDirectory, remove } from "./files.js";

const KEEP_MS = 7 * 24 * 60 * 60 * 1000;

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
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY")) throw error;
    makeWritable(root);
    remove(root);
  }
}

export function makeWritable(root: string, path = "."): void {
  const stats = lstat(onDisk(root, path));
  if (!stats?.isDirectory()) return;
  if ((stats.mode & 0o700) !== 0o700) chmodSync(onDisk(root, path), stats.mode | 0o700);
  for (const name of listDirectory(onDisk(root, path))) makeWritable(root, `${path}/${name}`);
}

/** A new directory for what would otherwise be destroyed. Old ones go now. */
export function newTrashDirectory(localDirectory: string, label: string): string {
  const trash = join(localDirectory, "trash");
  makeDirectory(trash);
  emptyOldTrash(localDirectory);
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  return mkdtempSync(join(trash, `${stamp}-${label}-`));
}
