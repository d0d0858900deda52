// Parts of workspaces that cost more to make than to copy, such as packs. Each is kept under a key that decides its
// content. The cache may be deleted at any moment, and a part that is missing or damaged is made again.
import {
  constants,
  linkSync,
  promises,
  readlinkSync,
  renameSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { allFinished, chunks } from "../base/collections.js";
import { hasCode } from "../base/errors.js";
import { childOf, directoriesOf, onDisk } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import { listDirectory, lstat, makeDirectory, readText } from "../system/files.js";

const RECORD = "entry.json";

interface Part {
  bytes: number;
  /** Nothing is synced to disk, so the sizes tell whether a power loss has cut a file short. */
  files: [path: string, size: number][];
  /** What the maker of the part returned. */
  notes: string[];
}

export interface CopyTarget {
  directory: string;
  /** Use hard links. Only for a directory that no agent can write, such as the lower layer of an overlay. */
  link?: boolean | undefined;
}

/** Puts the files that `make` writes under `destination`, if there is one, and returns what `make` returns. */
export async function placeCachedPart(
  repo: Repository,
  key: string,
  destination: CopyTarget | undefined,
  make: (directory: string) => Promise<string[]>,
): Promise<string[]> {
  const cache = join(repo.userDirectory("cache"), "objects");
  const entry = join(cache, key);
  try {
    const cached = readPart(entry);
    if (cached) {
      if (destination) await place(entry, cached, destination);
      utimesSync(entry, new Date(), new Date());
      return cached.notes;
    }
  } catch (error) {
    if (!(error instanceof SyntaxError) && !hasCode(error, "ENOENT")) throw error;
  }
  return repo.withScratch(async (draft) => {
    makeDirectory(filesOf(draft));
    const notes = await make(filesOf(draft));
    const files = sizesBelow(filesOf(draft));
    const part: Part = { bytes: files.reduce((sum, [, size]) => sum + size, 0), files, notes };
    writeFileSync(join(draft, RECORD), JSON.stringify(part));
    if (destination) await place(draft, part, destination);
    makeDirectory(cache);
    try {
      if (lstat(entry)) await repo.withScratch(async (old) => renameSync(entry, old));
      renameSync(draft, entry);
    } catch (error) {
      // Another command has made the same part meanwhile.
      if (!hasCode(error, "ENOENT", "ENOTEMPTY", "EEXIST")) throw error;
    }
    return notes;
  });
}

/** Divides files into parts, each item taking up its `share` of one. The cuts follow from the paths, so a new file moves no other cut. */
export function cutByPath<T extends { path: string }>(
  items: readonly T[],
  share: (item: T) => number,
): T[][] {
  const groups: T[][] = [[]];
  for (const item of items) {
    groups.at(-1)!.push(item);
    if (crc32(item.path) / 2 ** 32 < share(item)) groups.push([]);
  }
  return groups.filter((group) => group.length > 0);
}

const filesOf = (entry: string): string => join(entry, "files");

function readPart(entry: string): Part | undefined {
  const text = readText(join(entry, RECORD));
  const part = text ? (JSON.parse(text) as Part) : undefined;
  const isWhole = part?.files.every(([path, size]) => lstat(onDisk(filesOf(entry), path))?.size === size);
  return isWhole ? part : undefined;
}

function sizesBelow(root: string, directory = ""): Part["files"] {
  return listDirectory(onDisk(root, directory)).flatMap((name): Part["files"] => {
    const path = childOf(directory, name);
    const stats = lstat(onDisk(root, path))!;
    return stats.isDirectory() ? sizesBelow(root, path) : [[path, stats.size]];
  });
}

async function place(entry: string, { files }: Part, { directory, link }: CopyTarget): Promise<void> {
  const paths = files.map(([path]) => path);
  for (const above of ["", ...directoriesOf(paths)]) makeDirectory(onDisk(directory, above));
  const placeFile = async (path: string): Promise<void> => {
    const [from, to] = [onDisk(filesOf(entry), path), onDisk(directory, path)];
    try {
      if (link) linkSync(from, to);
      else await copy(from, to);
    } catch (error) {
      // A link fails across file systems, and to a file of another user.
      if (hasCode(error, "EXDEV", "EPERM")) await copy(from, to);
      else if (!hasCode(error, "EEXIST")) throw error;
    }
  };
  for (const some of chunks(paths, 256)) await allFinished(some.map(placeFile));
}

async function copy(from: string | Buffer, to: string | Buffer): Promise<void> {
  if (lstat(from)?.isSymbolicLink()) return symlinkSync(readlinkSync(from, "buffer"), to);
  await promises.copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}
