import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { listDirectory, lstat, makeDirectory, remove } from "./files.js";

const KEEP_MS = 7 * 24 * 60 * 60 * 1000;

/** A new directory for what would otherwise be destroyed. Those older than seven days go now. */
export function newTrashDirectory(localDirectory: string, label: string): string {
  const trash = join(localDirectory, "trash");
  makeDirectory(trash);
  for (const name of listDirectory(trash)) {
    const changed = lstat(join(trash, name))?.mtimeMs ?? Infinity;
    if (Date.now() - changed > KEEP_MS) remove(join(trash, name));
  }
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  return mkdtempSync(join(trash, `${stamp}-${label}-`));
}
