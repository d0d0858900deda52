// Directories that several users write, as Git's `core.sharedRepository` asks.
import { chmodSync, lstatSync } from "node:fs";
import { sep } from "node:path";

export interface Sharing {
  /** The permissions of a file, such as 0o660. */
  bits: number;
  /** They replace those that the umask leaves, instead of adding to them. */
  exact: boolean;
}

const SET_GROUP_ID = 0o2000;

const roots = new Map<string, Sharing>();

/** From now on, `share` applies `sharing` to `root` and to all below it. */
export function shareBelow(root: string, sharing: Sharing | undefined): void {
  if (sharing) roots.set(root + sep, sharing);
  else roots.delete(root + sep);
}

/** Gives a file or a directory of ours the permissions that Git would give it, if it lies in a shared place. */
export function share(path: string): void {
  for (const [root, { bits, exact }] of roots) {
    if (!(path + sep).startsWith(root)) continue;
    const stats = lstatSync(path);
    if (stats.isSymbolicLink() || stats.uid !== process.getuid!()) return;
    const allowed = stats.mode & 0o200 ? bits : bits & ~0o222;
    const searchable = stats.mode & 0o100 ? (bits & 0o444) >> 2 : 0;
    const inheritsGroup = stats.isDirectory() && bits & 0o060 ? SET_GROUP_ID : 0;
    return chmodSync(path, (exact ? 0 : stats.mode & 0o777) | allowed | searchable | inheritsGroup);
  }
}
