// Working in a directory that someone else can change, without being led out of it by a link.
import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  type Stats,
} from "node:fs";
import { hasCode } from "../base/errors.js";
import { onDisk } from "../base/paths.js";
import { listDirectory, lstat, remove } from "./files.js";

/** The path to hand to `node:fs` for a name in the directory. */
export type At = (name: string) => string | Buffer;

const FLAGS = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * Runs `work` on `directory` under `root`; undefined if something on the way is not a real directory. On Linux
 * each directory is held open and addressed through /proc, so swapping one for a link meanwhile has no effect.
 */
export function inDirectory<T>(
  root: string,
  directory: string,
  { create }: { create: boolean },
  work: (at: At) => T,
): T | undefined {
  const byDescriptor = existsSync("/proc/self/fd");
  const opened: number[] = [];
  let here = root;
  try {
    for (const name of directory ? directory.split("/") : []) {
      if (create && !lstat(onDisk(here, name))) mkdirSync(onDisk(here, name));
      try {
        opened.push(openSync(onDisk(here, name), FLAGS));
      } catch (error) {
        if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return undefined;
        throw error;
      }
      here = byDescriptor ? `/proc/self/fd/${opened.at(-1)}` : `${here}/${name}`;
    }
    return work((name) => onDisk(here, name));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

/** Deletes `file`, which comes from an `At`, with all that it holds. No link that appears meanwhile is followed. */
export function removeConfined(file: string | Buffer): void {
  const stats = lstat(file);
  if (!stats?.isDirectory()) return stats && unlinkSync(file);
  if (!existsSync("/proc/self/fd")) return remove(file);
  const descriptor = openSync(file, FLAGS);
  try {
    const here = `/proc/self/fd/${descriptor}`;
    for (const name of listDirectory(here)) removeConfined(onDisk(here, name));
  } finally {
    closeSync(descriptor);
  }
  rmdirSync(file);
}

const IN_TRANSIT = ".awbs-incoming.tmp";

/** Moves our own file, link or empty directory to `name`, replacing a file or link there in one step. */
export function moveIn(source: string | Buffer, at: At, name: string): Stats {
  const stats = lstatSync(source);
  if (stats.isDirectory()) rmSync(at(name), { force: true });
  try {
    renameSync(source, at(name));
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    removeConfined(at(IN_TRANSIT));
    if (stats.isDirectory()) mkdirSync(at(IN_TRANSIT));
    else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), at(IN_TRANSIT));
    else copyFileSync(source, at(IN_TRANSIT), constants.COPYFILE_EXCL);
    renameSync(at(IN_TRANSIT), at(name));
    remove(source);
  }
  return lstatSync(at(name));
}
