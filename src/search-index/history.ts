// What happened to each path along the first parents of the trusted commit.
import { mapInChunks } from "../base/collections.js";
import { decodePath, isReserved } from "../base/paths.js";
import { withoutIndex } from "../git/patch.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, GITLINK, modeFromBits, SYMLINK } from "../git/tree.js";
import { unreadableOutput } from "../git/unreadable-output.js";
import { noteField } from "../ledger/note.js";
import type { LedgerState } from "../ledger/state.js";
import { fieldsOf, sizesOf } from "./git-output.js";
import type { Change, PathRecord } from "./record.js";

export interface Step extends Change {
  parent: string | undefined;
}

const KINDS: Record<string, PathRecord["kind"]> = {
  [DIRECTORY]: "directory",
  [SYMLINK]: "symlink",
  [GITLINK]: "submodule",
};

/** Git accepts dates that JavaScript cannot print. */
const LAST_SECOND = Date.UTC(9999, 11, 31) / 1000;

/** The commits after `from` up to `to`, oldest first; undefined when `from` does not lead there. */
export async function stepsBetween(
  repo: Repository,
  from: string | undefined,
  to: string,
): Promise<Step[] | undefined> {
  if (from === to) return [];
  const range = from ? `${from}..${to}` : to;
  const args = ["rev-list", "--first-parent", "--reverse", "--timestamp", "--parents", range, "--"];
  const steps = (await repo.git.lines(args)).map((line) => {
    const [seconds, commit, parent] = line.split(" ");
    return { commit: commit!, parent, seconds: Math.min(Number(seconds), LAST_SECOND) };
  });
  return steps.length > 0 && steps[0]!.parent === from ? steps : undefined;
}

/** The last word of `steps` on each path that they touch, by key. */
export async function recordsAfter(
  repo: Repository,
  state: LedgerState,
  steps: readonly Step[],
): Promise<Map<string, PathRecord>> {
  const records = await readChanges(repo, steps);
  const blobs = [...records.values()].filter(({ kind }) => kind === "file" || kind === "symlink");
  const changes = [...new Set(Array.from(records.values(), ({ change }) => change))];
  await Promise.all([
    addSizes(repo, blobs),
    mapInChunks(changes, async (change) => {
      change.changesetId = noteField((await state.note(change.commit)) ?? "", "Changeset");
    }),
  ]);
  return records;
}

async function readChanges(repo: Repository, steps: readonly Step[]): Promise<Map<string, PathRecord>> {
  const records = new Map<string, PathRecord>();
  if (steps.length === 0) return records;
  const input = steps.map(({ commit, parent }) => `${commit}${parent ? ` ${parent}` : ""}\n`).join("");
  const args = [
    "--stdin",
    "--always",
    "--root",
    "-r",
    "-t",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
  ];
  let done = 0;
  let change!: Change;
  let header: string | undefined;
  const diff = repo.git.stream(["diff-tree", ...args], { input, env: withoutIndex(repo) });
  for await (const fields of fieldsOf(diff, "\0")) {
    for (const field of fields) {
      if (header) {
        const record = parseChange(
          header,
          decodePath(Buffer.from(field, "latin1")),
          change,
          steps[done - 1]!.parent,
        );
        if (!isReserved(record.key)) records.set(record.key, record);
        header = undefined;
      } else if (done > 0 && field.startsWith(":")) header = field;
      else {
        if (field !== steps[done]?.commit) throw unreadableOutput("diff-tree");
        const { commit, seconds } = steps[done++]!;
        change = { commit, seconds };
      }
    }
    repo.onProgress({ task: "Reading history", done, total: steps.length });
  }
  return records;
}

function parseChange(header: string, path: string, change: Change, parent: string | undefined): PathRecord {
  const [oldMode, newMode, oldOid, newOid, status] = header.slice(1).split(" ");
  const removed = status === "D";
  const kind = KINDS[modeFromBits(Number.parseInt(removed ? oldMode! : newMode!, 8))] ?? "file";
  return {
    key: kind === "directory" ? `${path}/` : path,
    kind,
    oid: removed ? oldOid! : newOid!,
    size: undefined,
    change,
    lastHeldBy: removed ? parent : undefined,
    summary: undefined,
  };
}

async function addSizes(repo: Repository, blobs: readonly PathRecord[]): Promise<void> {
  const sizes = await sizesOf(
    repo,
    blobs.map(({ oid }) => oid),
  );
  blobs.forEach((blob, at) => (blob.size = sizes[at]));
}
