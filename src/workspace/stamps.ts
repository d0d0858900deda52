import { lstatSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { IndexEntry } from "../git/index-file.js";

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
