import { lstatSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { onDisk } from "../base/paths.js";
import { sameStamp, type IndexEntry } from "../git/index-file.js";
import { lstat } from "../system/files.js";

const TICK_WAIT_MS = 25;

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

/**
 * For an index that is written after an agent has been at work. Git compares whole seconds, and doubts only the stamps
 * that are as new as the index, so it would overlook an edit made in the second in which the file was written.
 */
export const withoutStaleStamps = (root: string, entries: readonly IndexEntry[]): IndexEntry[] =>
  entries.map((entry) => {
    const stats = entry.stamp && lstat(onDisk(root, entry.path));
    return stats && sameStamp(entry.stamp, stats) ? entry : { ...entry, stamp: undefined };
  });
