// Writes files of a view into a directory. Each comes the cheapest way: from the cache, from a pack, or from Git.
import { constants, copyFile, lstatSync, mkdirSync } from "node:fs";
import { allFinished, getOrCreate } from "../base/collections.js";
import { succeeds } from "../base/errors.js";
import { nameOf, onDisk, parentOf } from "../base/paths.js";
import { checkoutFiles } from "../git/convert.js";
import { stampOf, type IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { isRegular, type TreeFile } from "../git/tree.js";
import { listDirectory, lstat } from "../system/files.js";
import { filesOf } from "./cache-lease.js";
import type { Stack } from "./layers.js";
import { settleStamps } from "./stamps.js";
import { unpackFiles } from "./unpacking.js";

/** Enough that the thread pool never waits for the main thread to hand it the next file. */
const COPY_LANES = 512;
const COPY_FLAGS = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
const REPORT_EVERY = 512;

export interface CachedFile {
  from: string | Buffer;
  size: number;
}

/** Finds where each file that `stack` shows lies on disk. It reads a directory of a layer once. */
export function locateIn({ layers }: Stack): (path: string) => string | Buffer {
  const roots = layers.map(({ directory }) => filesOf(directory));
  const bottom = roots.pop()!;
  type Listing = { root: string; names: Set<string> };
  const listings = new Map<string, Listing[]>();
  const listingsOf = (directory: string): Listing[] =>
    getOrCreate(listings, directory, () => {
      const having =
        directory === ""
          ? roots
          : listingsOf(parentOf(directory)).flatMap(({ root, names }) =>
              names.has(nameOf(directory)) ? root : [],
            );
      return having.map((root) => ({ root, names: new Set(listDirectory(onDisk(root, directory))) }));
    });
  return (path) =>
    onDisk(listingsOf(parentOf(path)).find(({ names }) => names.has(nameOf(path)))?.root ?? bottom, path);
}

export interface Written {
  /** Each file with the stamp that it has now. */
  entries: IndexEntry[];
  /** A file in the cache was not as `cached` said, and came from Git instead. */
  foundDamage: boolean;
}

/** No one else may reach `directory` yet. `attributes` are the `.gitattributes` above the files. */
export async function writeFiles(
  repo: Repository,
  directory: string,
  { files, attributes }: { files: readonly TreeFile[]; attributes: readonly TreeFile[] },
  cached?: (file: TreeFile) => CachedFile | undefined,
): Promise<Written> {
  const entries: IndexEntry[] = files.map(({ path, mode, oid }) => ({ path, mode, oid, stamp: undefined }));
  const copies: Copy[] = [];
  const uncached: IndexEntry[] = [];
  for (const entry of entries) {
    const source = isRegular(entry) && cached?.(entry);
    if (source) copies.push({ entry, ...source });
    else uncached.push(entry);
  }
  const progress = { task: "Writing files", done: 0, total: files.length };
  const onWritten = (more: number): void => {
    if ((progress.done % REPORT_EVERY) + more >= REPORT_EVERY) repo.onProgress({ ...progress });
    progress.done += more;
  };
  await allFinished([
    unpackFiles(repo, directory, { entries: uncached, attributes }, onWritten),
    copyFiles(directory, copies, () => onWritten(1)),
  ]);
  const foundDamage = copies.some(({ entry }) => !entry.stamp);

  // Git comes last, because it makes the links, through which nothing may be written.
  const rest = entries.filter(({ stamp }) => !stamp);
  await checkoutFiles(repo, directory, rest, attributes);
  // Where two names are one file, Git has just replaced what was written under the other.
  for (const entry of repo.config.isOn("core.ignorecase") && rest.length > 0 ? entries : rest)
    entry.stamp = stampOf(lstatSync(onDisk(directory, entry.path)));
  await settleStamps(directory, entries);
  return { entries, foundDamage };
}

interface Copy extends CachedFile {
  entry: IndexEntry;
}

/** Stamps each entry that arrived whole. Each lane has its own run of files, so lanes seldom share a directory. */
async function copyFiles(directory: string, copies: readonly Copy[], onCopied: () => void): Promise<void> {
  const made = new Set([""]);
  const lane = (index: number, end: number, done: () => void): void => {
    const copy = index < end ? copies[index] : undefined;
    if (!copy) return done();
    const [parent, target] = [parentOf(copy.entry.path), onDisk(directory, copy.entry.path)];
    // If it cannot be made the copy fails too, and Git names the cause.
    if (!made.has(parent)) succeeds(() => mkdirSync(onDisk(directory, parent), { recursive: true }));
    made.add(parent);
    copyFile(copy.from, target, COPY_FLAGS, (error) => {
      lane(index + 1, end, done);
      const stats = error ? undefined : lstat(target);
      if (stats && stats.size >>> 0 === copy.size >>> 0) copy.entry.stamp = stampOf(stats);
      onCopied();
    });
  };
  const share = Math.ceil(copies.length / COPY_LANES);
  const lanes = Array.from(
    { length: Math.min(COPY_LANES, copies.length) },
    (_, number) => new Promise<void>((done) => lane(number * share, (number + 1) * share, done)),
  );
  await Promise.all(lanes);
}
