// What the index of contents holds for a commit: the words of its message and its task, and the files that it changed.
import { mapInChunks } from "../../base/collections.js";
import { decodePath } from "../../base/paths.js";
import { firstLine } from "../../base/text.js";
import { withoutIndex } from "../../git/patch.js";
import type { Repository } from "../../git/repository.js";
import { noteField } from "../../ledger/note.js";
import type { LedgerState } from "../../ledger/state.js";
import { fieldsOf } from "../git-output.js";
import { countFields } from "./counting.js";
import type { NewDocument } from "./segment.js";

/** Older commits say little about today's files. */
const MOST_COMMITS = 20_000;
/** The message of a larger change says nothing about any one of its files. */
const MOST_FILES = 40;
const MESSAGE_CHARACTERS = 4000;

export type CommitRow = [commit: string, paths: string[], renames: [from: string, to: string][]];

/** The commits after `from`, oldest first. A merge is left out, since the commits that it brings are there. */
export function commitsBetween(repo: Repository, from: string | undefined, to: string): Promise<string[]> {
  const range = from ? `${from}..${to}` : to;
  return repo.git.lines(["rev-list", "--no-merges", `--max-count=${MOST_COMMITS}`, "--reverse", range, "--"]);
}

/** Trailers name people and reviews, not files. A title such as "create-app: add a flag" only looks like one. */
export const withoutTrailers = (message: string): string =>
  message.replace(/(?<=\n)(?:[A-Za-z]+(?:-[A-Za-z]+)+): .*/g, "");

export async function* commitDocuments(
  repo: Repository,
  state: LedgerState,
  commits: readonly string[],
): AsyncGenerator<NewDocument<CommitRow>> {
  const tasks = await mapInChunks(commits, (commit) => taskOf(state, commit));
  let done = 0;
  for await (const { row, message } of readCommits(repo, commits)) {
    if (done % 64 === 0) repo.onProgress({ task: "Indexing history", done, total: commits.length });
    const task = tasks[done++]!;
    if (row[1].length > MOST_FILES) row[1] = [];
    const text = withoutTrailers(message.slice(0, MESSAGE_CHARACTERS));
    yield {
      row,
      ...countFields({
        text: Buffer.from(text),
        name: Buffer.from(firstLine(text)),
        task: Buffer.from(task),
      }),
    };
  }
}

/** What the ledger says of the work that led to a landed commit. */
async function taskOf(state: LedgerState, commit: string): Promise<string> {
  const viewId = noteField((await state.note(commit)) ?? "", "View");
  const contract = viewId ? (await state.view(viewId))?.contract : undefined;
  const task = contract?.task && (await state.get("tasks", contract.task.taskId));
  return [contract?.label, contract?.task?.step, task?.goal.slice(0, MESSAGE_CHARACTERS)].join("\n");
}

async function* readCommits(
  repo: Repository,
  commits: readonly string[],
): AsyncGenerator<{ row: CommitRow; message: string }> {
  if (commits.length === 0) return;
  // To compare contents, a partial clone would download them.
  const renames = repo.isPartial ? ["-M100%"] : ["-M", "-l200"];
  const format = ["--format=%H%x00%B", "--encoding=UTF-8", "--name-status", "-z"];
  const output = repo.git.stream(
    ["diff-tree", "--stdin", "--always", "--root", "-r", ...renames, ...format],
    {
      input: `${commits.join("\n")}\n`,
      env: withoutIndex(repo),
    },
  );
  // Each commit is its id and its message, then for each change a status and one path, or two for a rename.
  let current: { row: CommitRow; message: string } | undefined;
  let record: string[] = [];
  for await (const fields of fieldsOf(output, "\0")) {
    for (const field of fields) {
      record.push(record.length === 0 ? field.trim() : field);
      const [head, ...rest] = record as [string, ...string[]];
      if (rest.length < (head.startsWith("R") ? 2 : 1)) continue;
      record = [];
      const values = rest.map((value) => Buffer.from(value, "latin1"));
      if (/^[\da-f]{40}/.test(head)) {
        if (current) yield current;
        current = { row: [head, [], []], message: values[0]!.toString() };
        continue;
      }
      const [path, renamed] = values.map((value) => decodePath(value)) as [string, string?];
      current!.row[1].push(renamed ?? path);
      if (renamed) current!.row[2].push([path, renamed]);
    }
  }
  if (current) yield current;
}
