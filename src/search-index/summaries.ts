import type { AwbsError } from "../base/errors.js";
import type { Summary } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { withoutIndex } from "../git/patch.js";
import type { Repository } from "../git/repository.js";
import { invalidLedger } from "../ledger/errors.js";
import { keyOfPath } from "../ledger/fan-out.js";
import { fieldsOf } from "./git-output.js";

/**
 * The blobs of the summaries that were set between two versions of the ledger's table, by the hash of their path.
 * Undefined when one has gone, which only a restored ledger brings about.
 */
export async function summariesBetween(
  repo: Repository,
  from: string | undefined,
  to: string | undefined,
): Promise<Map<string, string> | undefined> {
  const written = new Map<string, string>();
  if (from === to) return written;
  const { emptyTree } = repo.objects;
  const diff = repo.git.stream(["diff-tree", "-r", "--no-renames", from ?? emptyTree, to ?? emptyTree], {
    env: withoutIndex(repo),
  });
  const left: string[] = [];
  for await (const lines of fieldsOf(diff, "\n")) {
    for (const line of lines) {
      // The line ends: <new blob> <status> TAB <path>
      const tab = line.indexOf("\t");
      const key = keyOfPath(line.slice(tab + 1));
      if (line[tab - 1] === "D") left.push(key);
      else written.set(key, line.slice(tab - 2 - emptyTree.length, tab - 2));
    }
  }
  // A row also leaves its place when its directory splits.
  return left.every((key) => written.has(key)) ? written : undefined;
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
