// Checked-out copies of views that are made again and again. Copying a file costs less than half of inflating
// it. A snapshot never changes: files that differ from it come from Git, and it is replaced once many do.
import { appendFileSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { onDisk } from "../base/paths.js";
import type { ScopeRules } from "../format/types.js";
import { checkoutFiles } from "../git/convert.js";
import { encodeIndex, parseIndex, type IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { sameEntry } from "../git/tree.js";
import { ifPresent, listDirectory, lstat, makeDirectory, readText } from "../system/files.js";
import type { Projection } from "./projection.js";
import { userRules } from "./user-rules.js";

const MIN_FILES = 200;
const MAX_STALE_SHARE = 0.2;
/** Replacing a snapshot costs as much as several views, so one that goes stale at once must not be replaced each time. */
const MAX_STALE_USES = 8;
const MAX_SNAPSHOTS = 32;
const MAX_BYTES = 4 * 1024 ** 3;
const CONVERSION_SETTINGS = /^(core\.(autocrlf|eol|symlinks)|filter\..*|lfs\.fetch.*)$/;

export interface Snapshot {
  directory: string;
  /** The directory that holds the files. */
  root: string;
  files: Map<string, IndexEntry>;
}

const cacheOf = (repo: Repository): string => join(repo.localDirectory, "cache", "snapshots");

/** Equal for views that select the same paths and would write the same bytes for the same object. */
export function familyOf(repo: Repository, { read, write, ...patterns }: ScopeRules, more: unknown): string {
  const conversion = [
    repo.config.matching(CONVERSION_SETTINGS),
    userRules(repo, "attributes"),
    repo.env.GIT_LFS_SKIP_SMUDGE ?? "",
  ];
  return hashJson([[...read, ...write].sort(), patterns, more, conversion, process.umask()]).slice(0, 32);
}

function load(repo: Repository, directory: string): Snapshot | undefined {
  const index = ifPresent(() => readFileSync(join(directory, "index")));
  const entries = index && parseIndex(repo.objects.format, index);
  return (
    entries && {
      directory,
      root: join(directory, "files"),
      files: new Map(entries.map((entry) => [entry.path, entry])),
    }
  );
}

/** A snapshot close to `projection`. The first view of a kind gets none, so one-off views cost no disk space. */
export async function snapshotFor(
  repo: Repository,
  rules: ScopeRules,
  projection: Projection,
): Promise<Snapshot | undefined> {
  const { files } = projection;
  if (files.length < MIN_FILES) return undefined;
  const directory = join(cacheOf(repo), familyOf(repo, rules, projection.attributes));
  if (!lstat(directory)) {
    makeDirectory(directory);
    await evict(repo);
    return undefined;
  }
  ifPresent(() => utimesSync(directory, new Date(), new Date()));
  const snapshot = load(repo, directory);
  const stale = snapshot
    ? files.filter((file) => !sameEntry(file, snapshot.files.get(file.path))).length
    : Infinity;
  if (stale <= files.length * MAX_STALE_SHARE) return snapshot;
  if (lstat(join(directory, "too-large"))) return undefined;
  if (snapshot && countStaleUse(directory) <= MAX_STALE_USES) return snapshot;
  await build(repo, directory, projection);
  await evict(repo);
  return load(repo, directory);
}

/** Nothing is counted once another process has discarded the snapshot. */
function countStaleUse(directory: string): number {
  const tally = join(directory, "stale-uses");
  ifPresent(() => appendFileSync(tally, "."));
  return lstat(tally)?.size ?? 0;
}

function build(repo: Repository, directory: string, { files, attributes }: Projection): Promise<void> {
  return repo.withScratch(async (draft) => {
    const root = join(draft, "files");
    makeDirectory(root);
    await checkoutFiles(repo, root, files, attributes);
    const entries = files.map((file) => ({ ...file, stamp: lstat(onDisk(root, file.path)) }));
    const bytes = entries.reduce((sum, { stamp }) => sum + (stamp?.size ?? 0), 0);
    if (bytes > MAX_BYTES) return writeFileSync(join(directory, "too-large"), "");
    writeFileSync(join(draft, "index"), encodeIndex(repo.objects.format, entries));
    writeFileSync(join(draft, "bytes"), String(bytes));
    await discardSnapshot(repo, directory);
    try {
      renameSync(draft, directory);
    } catch (error) {
      if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    }
  });
}

/** It vanishes at once for others; a copy under way falls back on Git. */
export function discardSnapshot(repo: Repository, directory: string): Promise<void> {
  return repo.withScratch(async (doomed) => ifPresent(() => renameSync(directory, doomed)));
}

/** Keeps the most recently used within the bounds. */
async function evict(repo: Repository): Promise<void> {
  const snapshots = listDirectory(cacheOf(repo)).map((name) => {
    const directory = join(cacheOf(repo), name);
    return {
      directory,
      used: lstat(directory)?.mtimeMs ?? 0,
      bytes: Number(readText(join(directory, "bytes"))) || 0,
    };
  });
  let total = 0;
  for (const [rank, { directory, bytes }] of snapshots.sort((a, b) => b.used - a.used).entries()) {
    total += bytes;
    if (rank >= MAX_SNAPSHOTS || total > MAX_BYTES) await discardSnapshot(repo, directory);
  }
}
