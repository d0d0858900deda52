// What a writer notes before it acts, so that the next one can finish the job if it dies.
import { basename, dirname, join } from "node:path";
import { listDirectory, lstat, remove } from "../system/files.js";

/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;

export interface Period {
  from: number;
  to: number;
}

export interface Journal {
  /** Steps under way, each with the lock files that Git may hold for it, relative to the common directory. */
  steps: { startedAt: number; locks: string[] }[];
  /** The ledger may have moved without its mirrors. */
  mirrors?: boolean;
  /** The checkout is to follow to this commit. From `startedAt` to `diedAt`, Git was writing its files. */
  checkout?: { to: string; startedAt?: number; diedAt?: number };
}

/** The file holds one line for each version of the journal. A torn last line was never acted on. */
export function parseJournal(text: string): Journal {
  for (const line of text.split("\n").toReversed()) {
    try {
      const journal = JSON.parse(line) as Journal;
      if (Array.isArray(journal.steps)) return journal;
    } catch {
      continue;
    }
  }
  return { steps: [] };
}

export const isDuring = (time: number, { from, to }: Period): boolean =>
  time >= from - CLOCK_SLACK_MS && time <= to;

/** Git's lock files name no owner, so only those that date from a dead writer's own steps are removed. */
export function removeLocksOfDeadWriter(commonDir: string, journal: Journal, diedAt: number): void {
  for (const { startedAt, locks } of journal.steps) {
    for (const path of locks.flatMap((lock) => expand(join(commonDir, lock)))) {
      const stats = lstat(path);
      if (stats && isDuring(stats.birthtimeMs || stats.mtimeMs, { from: startedAt, to: diedAt }))
        remove(path);
    }
  }
}

function expand(pattern: string): string[] {
  if (!basename(pattern).startsWith("*")) return [pattern];
  const names = listDirectory(dirname(pattern)).filter((name) => name.endsWith(basename(pattern).slice(1)));
  return names.map((name) => join(dirname(pattern), name));
}
