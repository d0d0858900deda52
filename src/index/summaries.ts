import type { Summary } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import type { Repository } from "../git/repository.js";
import { invalidLedger } from "../ledger/errors.js";
import { keyOfPath } from "../ledger/fan-out.js";
import { fieldsOf, NEWLINE } from "./git-output.js";
import type { PathRecord } from "./record.js";

export type SummariesByPath = Map<string, NonNullable<PathRecord["summary"]>>;

/**
 * The summaries that were set between two versions of the ledger's table. Undefined when one has gone, which only
 * a restored ledger brings about.
 */
export async function summariesBetween(
  repo: Repository,
  from: string | undefined,
  to: string | undefined,
): Promise<SummariesByPath | undefined> {
  const summaries: SummariesByPath = new Map();
  if (from === to) return summaries;
  const { emptyTree } = repo.objects;
  const diff = repo.git.stream(["diff-tree", "-r", "--no-renames", from ?? emptyTree, to ?? emptyTree]);
  // A row moves when its directory splits.
  const [left, written] = [[] as string[], new Map<string, string>()];
  for await (const lines of fieldsOf(diff, NEWLINE)) {
    for (const line of lines) {
      const [, , , blob, status, path] = line.toString("latin1").split(/[ \t]/);
      if (status === "D") left.push(keyOfPath(path!));
      else written.set(keyOfPath(path!), blob!);
    }
  }
  if (left.some((key) => !written.has(key))) return undefined;
  const input = Array.from(written.values(), (blob) => `${blob}\n`).join("");
  // Canonical JSON is one line, and the empty format leaves an empty one before it.
  const contents = repo.git.stream(["cat-file", "--buffer", "--batch="], { input });
  for await (const lines of fieldsOf(contents, NEWLINE)) {
    for (const line of lines.filter(({ length }) => length > 0)) {
      const { path, ...summary }: Summary = parseRecord("Summary", line.toString(), (problem) =>
        invalidLedger(`a summary in its state: ${problem}`),
      );
      summaries.set(path, summary);
    }
    repo.onProgress({ task: "Reading summaries", done: summaries.size, total: written.size });
  }
  return summaries;
}
