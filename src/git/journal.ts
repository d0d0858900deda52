// What a writer notes before it acts, so that the next one can finish the job if it dies.
import { basename, dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import type { Journal } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { listDirectory, lstat, remove } from "../system/files.js";

/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;

interface Period {
  from: number;
  to: number;
}

/** The file holds one line for each version of the journal. A torn last line was never acted on. */
export function parseJournal(text: string): Journal {
  for (const line of text.split("\n").filter(Boolean).reverse()) {
    try {
      return parseRecord("Journal", line, (problem) => new AwbsError("E_CORRUPT", problem, ""));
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
