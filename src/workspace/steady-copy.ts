// A command that is still running can swap a directory for a link while its workspace is read, and so lead the
// reader to any file of the user's. The changed files are therefore copied first, by a way that follows no link.
import * as fs from "node:fs";
import { childOf, directoriesOf, nameOf, parentOf } from "../base/paths.js";
import { ATTRIBUTES_FILE } from "../git/tree.js";
import { inDirectory } from "../system/confined.js";
import { ifPresent, lstat, makeDirectory } from "../system/files.js";
import type { Scan } from "./scan.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;

/** Whether `path` is in `root` by a way that passes no link. */
export const isTrulyIn = (root: string, path: string): boolean =>
  !!inDirectory(root, parentOf(path), { create: false }, (at) => lstat(at(nameOf(path))));

/** Copies the suspects of `scan` from `root` to `copy`. Returns the scan without what is not truly in `root`. */
export function copySteadily(root: string, scan: Scan, copy: string): Scan {
  makeDirectory(copy);
  const at = <T>(top: string, path: string, work: (file: string | Buffer) => T): T | undefined =>
    inDirectory(top, parentOf(path), { create: top === copy }, (inside) => work(inside(nameOf(path))));
  const take = (path: string): fs.Stats | undefined =>
    at(root, path, (from) => at(copy, path, (to) => ifPresent(() => copyFile(from, to))));
  const suspects: Scan["suspects"] = new Map();
  for (const path of scan.suspects.keys()) {
    const stats = take(path);
    if (stats) suspects.set(path, stats);
  }
  for (const directory of ["", ...directoriesOf(suspects.keys())]) {
    const path = childOf(directory, ATTRIBUTES_FILE);
    if (!at(copy, path, lstat)) take(path);
  }
  const isThere = ({ path }: { path: string }): boolean => isTrulyIn(root, path);
  return {
    ...scan,
    suspects,
    violations: scan.violations.filter(isThere),
    passedOver: scan.passedOver.filter(isThere),
  };
}

/** Undefined for what is neither a file nor a link. */
function copyFile(from: string | Buffer, to: string | Buffer): fs.Stats | undefined {
  if (fs.lstatSync(from).isSymbolicLink()) {
    fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
    return lstat(to);
  }
  const descriptor = fs.openSync(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    if (!fs.fstatSync(descriptor).isFile()) return undefined;
    fs.copyFileSync(`/dev/fd/${descriptor}`, to, COPYFILE_EXCL | COPYFILE_FICLONE);
    return lstat(to);
  } finally {
    fs.closeSync(descriptor);
  }
}
