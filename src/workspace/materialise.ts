import { constants, copyFile, lstatSync, mkdirSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { allFinished } from "../base/collections.js";
import { directoriesOf, onDisk } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { ScopeRules } from "../format/types.js";
import { ATTRIBUTES_FILE, checkoutFiles } from "../git/convert.js";
import { stampOf, type IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { isRegular, sameEntry, type TreeFile } from "../git/tree.js";
import { lstat } from "../system/files.js";
import type { Projection } from "./projection.js";
import { discardSnapshot, snapshotFor, type Snapshot } from "./snapshots.js";

/** Enough that the thread pool never waits for the main thread to hand it the next file. */
const COPY_LANES = 128;
const COPY_FLAGS = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
const TICK_WAIT_MS = 25;

/** Writes the projection into the empty `directory`, and returns each file with the stamp that it has there. */
export async function materialise(
  repo: Repository,
  directory: string,
  rules: ScopeRules,
  projection: Projection,
): Promise<IndexEntry[]> {
  const { files, attributes } = projection;
  const progress = { task: "Writing files", done: 0, total: files.length };
  repo.onProgress({ task: `${progress.task} (${formatNumber(files.length)})` });
  const snapshot = await snapshotFor(repo, rules, projection);
  const entries: IndexEntry[] = files.map(({ path, mode, oid }) => ({ path, mode, oid, stamp: undefined }));
  const copied: IndexEntry[] = [];
  const fromGit: IndexEntry[] = [];
  for (const entry of entries) (snapshot && canCopy(snapshot, entry) ? copied : fromGit).push(entry);
  if (copied.length > 0) {
    for (const path of [...directoriesOf(files.map((file) => file.path))].sort())
      mkdirSync(onDisk(directory, path), { recursive: true });
  }
  const writeFromObjects = async (): Promise<void> => {
    await checkoutFiles(repo, directory, fromGit, attributes);
  };
  const onCopied = (): void => void (++progress.done % 512 === 0 && repo.onProgress({ ...progress }));
  await allFinished([writeFromObjects(), snapshot && copyFiles(snapshot, directory, copied, onCopied)]);

  const damaged = copied.filter(({ stamp }) => !stamp);
  if (damaged.length > 0) {
    await discardSnapshot(repo, snapshot!.directory);
    await checkoutFiles(repo, directory, damaged, attributes);
  }
  for (const entry of entries) entry.stamp ??= stampOf(lstatSync(onDisk(directory, entry.path)));
  await settleStamps(directory, entries);
  return entries;
}

/** Git reads attributes from disk while we copy, so it writes those itself. */
const canCopy = (snapshot: Snapshot, file: TreeFile): boolean =>
  isRegular(file) && sameEntry(file, snapshot.files.get(file.path)) && !file.path.endsWith(ATTRIBUTES_FILE);

/** Stamps each entry that arrived whole. Each lane has its own run of files, so lanes seldom share a directory. */
async function copyFiles(
  snapshot: Snapshot,
  directory: string,
  entries: readonly IndexEntry[],
  onCopied: () => void,
): Promise<void> {
  const lane = (index: number, end: number, done: () => void): void => {
    const entry = index < end ? entries[index] : undefined;
    if (!entry) return done();
    const target = onDisk(directory, entry.path);
    copyFile(onDisk(snapshot.root, entry.path), target, COPY_FLAGS, (error) => {
      lane(index + 1, end, done);
      const stats = error ? undefined : lstat(target);
      if (stats && stats.size >>> 0 === snapshot.files.get(entry.path)?.stamp?.size)
        entry.stamp = stampOf(stats);
      onCopied();
    });
  };
  const share = Math.ceil(entries.length / COPY_LANES);
  const lanes = Array.from(
    { length: COPY_LANES },
    (_, number) => new Promise<void>((done) => lane(number * share, (number + 1) * share, done)),
  );
  await Promise.all(lanes);
}

/**
 * An edit within the same tick of the file system's clock would keep its file's stamp. This waits for the
 * tick to pass; on a coarse clock, the newest files lose their stamps instead and are always hashed.
 */
export async function settleStamps(directory: string, entries: readonly IndexEntry[]): Promise<void> {
  const newest = entries.reduce((latest, { stamp }) => Math.max(latest, stamp?.ctimeMs ?? 0), 0);
  for (const deadline = performance.now() + TICK_WAIT_MS; ; await sleep(1)) {
    utimesSync(directory, new Date(), new Date());
    const now = lstatSync(directory).ctimeMs;
    if (now > newest) return;
    if (performance.now() < deadline) continue;
    for (const entry of entries) if (entry.stamp && entry.stamp.ctimeMs >= now) entry.stamp = undefined;
    return;
  }
}
