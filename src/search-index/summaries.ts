import type { AwbsError } from "../base/errors.js";
import type { Summary } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { withoutIndex } from "../git/patch.js";
import type { Repository } from "../git/repository.js";
import { invalidLedger } from "../ledger/errors.js";
import { keyOfPath } from "../ledger/fan-out.js";
import { fieldsOf } from "./git-output.js";

export interface SummaryChanges {
  /** The blobs of the summaries that were set, by the hash of their path. */
  written: Map<string, string>;
  /** The paths that lost theirs, as to a rename. */
  gone: string[];
}

/** What differs between two versions of the ledger's table of summaries. */
export async function summariesBetween(
  repo: Repository,
  from: string | undefined,
  to: string | undefined,
): Promise<SummaryChanges> {
  const changes: SummaryChanges = { written: new Map(), gone: [] };
  if (from === to) return changes;
  const { emptyTree } = repo.objects;
  const diff = repo.git.stream(["diff-tree", "-r", "--no-renames", from ?? emptyTree, to ?? emptyTree], {
    env: withoutIndex(repo),
  });
  const left = new Map<string, string>();
  for await (const lines of fieldsOf(diff, "\n")) {
    for (const line of lines) {
      // The line is: <old mode> <new mode> <old blob> <new blob> <status> TAB <path>
      const [, , before, after, status, path] = line.split(/[ \t]/);
      if (status === "D") left.set(keyOfPath(path!), before!);
      else changes.written.set(keyOfPath(path!), after!);
    }
  }
  // A row also leaves its place when its directory splits.
  const removed = [...left].flatMap(([key, blob]) => (changes.written.has(key) ? [] : blob));
  for await (const some of readSummaries(repo, removed)) for (const { path } of some) changes.gone.push(path);
  return changes;
}

/** The new summary of each path whose summary has changed; undefined where it has none any more. */
export async function changedSummaries(
  repo: Repository,
  { written, gone }: SummaryChanges,
): Promise<Map<string, Summary | undefined>> {
  const summaries = new Map<string, Summary | undefined>(gone.map((path) => [path, undefined]));
  for await (const some of readSummaries(repo, [...written.values()]))
    for (const summary of some) summaries.set(summary.path, summary);
  return summaries;
}

/** The summaries in `blobs`, in that order and a few at a time. */
export async function* readSummaries(repo: Repository, blobs: readonly string[]): AsyncGenerator<Summary[]> {
  if (blobs.length === 0) return;
  const damaged = (problem: string): AwbsError => invalidLedger(`a summary in its state: ${problem}`);
  // Canonical JSON is one line, and the empty format leaves an empty one before it.
  const contents = repo.git.stream(["cat-file", "--buffer", "--batch="], { input: `${blobs.join("\n")}\n` });
  for await (const lines of fieldsOf(contents, "\n", "utf8"))
    yield lines.filter(Boolean).map((line) => parseRecord("Summary", line, damaged));
}
