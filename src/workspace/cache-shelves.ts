// The cache in `<git common dir>/awbs/cache`: what its shelves hold, and what is dropped from them and when.
// An entry is a directory that never changes. Its modification time says when it was last used.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { childOf, onDisk } from "../base/paths.js";
import { readRecordFile } from "../format/record-file.js";
import type { CacheRecord } from "../format/types.js";
import { FILTER_SETTINGS, type GitConfig } from "../git/config.js";
import type { Repository } from "../git/repository.js";
import { ifPresent, listDirectory, lstat, makeDirectory, readText } from "../system/files.js";
import { isDead } from "../system/heartbeat.js";
import { emptyLeavings } from "../system/leavings.js";
import { ownerOf, sweepScratch } from "../system/scratch.js";
import { ifAllowed, isRefusal } from "../system/trash.js";

const GIB = 1024 ** 3;

/** The most that each shelf keeps, besides what is in use. */
const BOUNDS = {
  layers: { series: 16, bytes: 8 * GIB },
  setups: { series: 16, bytes: 16 * GIB },
  objects: { series: 4000, bytes: 4 * GIB },
  demand: { series: 1000, bytes: GIB },
};

export type Shelf = keyof typeof BOUNDS;

/** The shelves with files that Git's filters wrote. The name of an entry there starts with `filterKey`. */
const FILTERED: readonly Shelf[] = ["layers", "setups"];

export const ENTRY_RECORD = "entry.json";

export interface CacheEntry extends CacheRecord {
  name: string;
  directory: string;
}

const cacheOf = (repo: Repository): string => repo.userDirectory("cache");
export const shelfOf = (repo: Repository, shelf: Shelf): string => join(cacheOf(repo), shelf);
export const leasesOf = ({ localDirectory }: Repository): string => join(localDirectory, "leases");

export const filterKey = (config: GitConfig): string =>
  hashJson(config.matching(FILTER_SETTINGS)).slice(0, 12);

/** The names on a shelf, the last used first. */
export function lastUsedFirst(repo: Repository, shelf: Shelf): string[] {
  const directory = shelfOf(repo, shelf);
  const used = listDirectory(directory).map((name) => ({
    name,
    at: lstat(join(directory, name))?.mtimeMs ?? 0,
  }));
  return used.sort((a, b) => b.at - a.at).map(({ name }) => name);
}

/** Undefined when its record is absent or damaged. */
export function readCacheEntry(repo: Repository, shelf: Shelf, name: string): CacheEntry | undefined {
  const directory = join(shelfOf(repo, shelf), name);
  try {
    const record = readRecordFile("CacheRecord", join(directory, ENTRY_RECORD), "");
    return record && { ...record, name, directory };
  } catch (error) {
    if (error instanceof AwbsError) return undefined;
    throw error;
  }
}

export type Measure = Pick<CacheRecord, "files" | "bytes">;

/** Counts all below `root` that is no directory. */
export function measure(root: string, directory = "", total: Measure = { files: 0, bytes: 0 }): Measure {
  for (const name of listDirectory(onDisk(root, directory))) {
    const stats = lstat(onDisk(root, childOf(directory, name)));
    if (stats?.isDirectory()) measure(root, childOf(directory, name), total);
    else if (stats) Object.assign(total, { files: total.files + 1, bytes: total.bytes + stats.size });
  }
  return total;
}

/** The lines of the leases of living processes, each with the name of one that holds it. */
export function leasedLines(repo: Repository): Map<string, string> {
  const lines = listDirectory(leasesOf(repo)).flatMap((name) => {
    const file = join(leasesOf(repo), name);
    if (isDead(ownerOf(name), file)) return [];
    return (readText(file)?.split("\n") ?? []).map((line) => [line, name] as const);
  });
  return new Map(lines);
}

/** Takes the paths in the cache that no lease names out of it, into the directory `doomed`. Hold the write lock. */
export function withdraw(repo: Repository, paths: readonly string[], doomed: string): void {
  if (paths.length === 0) return;
  const leased = leasedLines(repo);
  makeDirectory(doomed);
  for (const path of paths.filter((each) => !leased.has(each)))
    ifPresent(() => renameSync(join(cacheOf(repo), path), join(doomed, path.replace("/", "-"))));
}

/** The paths in the cache of what a shelf holds beyond its bounds. The entry last used stays whatever its size. */
export function surplusOf(repo: Repository, shelf: Shelf): string[] {
  const names = lastUsedFirst(repo, shelf);
  const facts = (name: string): Pick<CacheRecord, "series" | "below" | "bytes"> | undefined =>
    FILTERED.includes(shelf)
      ? readCacheEntry(repo, shelf, name)
      : { series: name, below: [], bytes: measure(join(shelfOf(repo, shelf), name)).bytes };
  const entries = new Map(names.map((name) => [name, facts(name)]));
  const [kept, series] = [new Set<string>(), new Set<string>()];
  let total = 0;
  for (const [name, entry] of entries) {
    if (!entry || series.has(entry.series) || series.size >= BOUNDS[shelf].series) continue;
    const needed = [name, ...entry.below].filter((each) => !kept.has(each));
    const bytes = needed.reduce((sum, each) => sum + (entries.get(each)?.bytes ?? 0), 0);
    if (kept.size > 0 && total + bytes > BOUNDS[shelf].bytes) continue;
    total += bytes;
    series.add(entry.series);
    for (const each of needed) kept.add(each);
  }
  return names.filter((name) => !kept.has(name)).map((name) => `${shelf}/${name}`);
}

/** Deletes the paths in the cache that are not in use before it returns, with all that is still on its way out. */
async function erase(repo: Repository, paths: readonly string[]): Promise<void> {
  await repo.withScratch((doomed) => repo.writeLock.hold(async () => withdraw(repo, paths, doomed)));
  sweepScratch(join(repo.localDirectory, "tmp"));
  emptyLeavings(repo.localDirectory);
}

const pathsIn = (repo: Repository, name: string): string[] =>
  listDirectory(join(cacheOf(repo), name)).map((entry) => `${name}/${entry}`);

/** Drops what was checked out under other filter settings, such as the files that git-crypt decrypted before its `lock`. */
export async function dropOtherwiseFiltered(repo: Repository): Promise<void> {
  // Version 0.1.0 kept its copies in "snapshots".
  const paths = [...FILTERED, "snapshots"].flatMap((name) => ifAllowed(() => pathsIn(repo, name)) ?? []);
  if (paths.length === 0) return;
  const current = `/${filterKey(repo.config)}-`;
  const others = paths.filter((path) => !path.includes(current));
  const leased = others.length > 0 ? leasedLines(repo) : undefined;
  if (others.every((path) => leased!.has(path))) return;
  await erase(repo, others).catch((error: unknown) => {
    // Someone who may only read the repository can still use it.
    if (!isRefusal(error)) throw error;
  });
}

/** For a database that stays open. The function returned takes up the filters whenever `.git/config` has changed. */
export function followFilters(repo: Repository): () => Promise<void> {
  const changedAt = (): number | undefined => lstat(join(repo.commonDir, "config"))?.ctimeMs;
  let [seen, followed] = [changedAt(), Promise.resolve()];
  const follow = async (): Promise<void> => {
    await repo.config.rereadConversions(repo.git);
    await dropOtherwiseFiltered(repo);
  };
  return () => {
    if (seen === changedAt()) return followed;
    seen = changedAt();
    return (followed = follow().catch((error: unknown) => {
      seen = -1;
      throw error;
    }));
  };
}

/** Drops all that no running command uses, and returns the bytes that it held. */
export async function dropCaches(repo: Repository, dryRun: boolean): Promise<number> {
  const leased = leasedLines(repo);
  const paths = listDirectory(cacheOf(repo))
    .flatMap((name) => (lstat(join(cacheOf(repo), name))?.isDirectory() ? pathsIn(repo, name) : [name]))
    .filter((path) => !leased.has(path));
  const bytesOf = (path: string): number => {
    const stats = lstat(join(cacheOf(repo), path));
    return stats?.isDirectory() ? measure(join(cacheOf(repo), path)).bytes : (stats?.size ?? 0);
  };
  const bytes = paths.reduce((sum, path) => sum + bytesOf(path), 0);
  if (!dryRun) await erase(repo, paths);
  return bytes;
}
