// The differences between two trees, in the form in which a reviewer looks at them.
import { showBytes } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import type { Change, ChangesetCompareOptions, ChangesetCompareResult, Hunk } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import { storeObjects } from "../../git/pack.js";
import { blobPatch } from "../../git/patch.js";
import { renamesIn } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { changesBetween, describeChanges } from "../../rules/changes.js";
import type { Range } from "../view/locate-changeset.js";
import { MOST_SHOWN_BYTES, readVersion, type ShownVersion } from "./shown-version.js";

const CONTEXT_LINES = 3;
const NO_LINE_BREAK = "\\ No newline at end of file";

/** Unlike the changes that the ledger describes, these pair a file that was renamed and edited. */
export async function changedFiles(objects: Objects, range: Range): Promise<Change[]> {
  const changes = await changesBetween(objects, ...range);
  const described = new Map(describeChanges(changes).map((change) => [change.path, change]));
  const unpaired = changes.filter(({ path }) => /^(add|delete)$/.test(described.get(path)?.kind ?? ""));
  for (const { from, to } of await renamesIn(objects, unpaired, () => true)) {
    described.set(to, { ...described.get(to)!, kind: "rename", from, oldMode: described.get(from)!.oldMode });
    described.delete(from);
  }
  return [...described.values()];
}

export async function compareVersions(
  repo: Repository,
  range: Range,
  { path, from, whole = false }: ChangesetCompareOptions,
): Promise<ChangesetCompareResult> {
  const changes = describeChanges(await changesBetween(repo.objects, ...range));
  const change = changes.find((candidate) => candidate.path === path);
  if (!change) {
    throw new AwbsError(
      "E_NOT_FOUND",
      `The changeset does not change ${printable(path)}.`,
      hints.listChangedPaths(),
    );
  }
  const [before, after] = await Promise.all([
    readVersion(repo, range[0], from ?? change.from ?? path),
    readVersion(repo, range[1], path),
  ]);
  return {
    path,
    before: before?.side ?? null,
    after: after?.side ?? null,
    hunks: await hunksBetween(repo, before, after, whole),
  };
}

async function hunksBetween(
  repo: Repository,
  before: ShownVersion | undefined,
  after: ShownVersion | undefined,
  whole: boolean,
): Promise<Hunk[]> {
  // Text beside something else is still shown, so that nothing readable lands unseen.
  if (!before?.text || !after?.text)
    return oneHunk([...marked("-", before?.text), ...marked("+", after?.text)]);
  if (before.text.equals(after.text)) return oneHunk(whole ? marked(" ", after.text) : []);
  const context = whole ? MOST_SHOWN_BYTES : CONTEXT_LINES;
  const texts = [before.text, after.text];
  const [from, to] = texts.map((text) => repo.objects.hash("blob", text)) as [string, string];
  if (from === before.side.oid && to === after.side.oid)
    return parseHunks(await blobPatch(repo, from, to, context));
  return repo.withScratchObjects(async (scratch) => {
    const batch = scratch.objects.batch();
    for (const text of texts) batch.add("blob", text);
    await storeObjects(scratch, batch);
    return parseHunks(await blobPatch(scratch, from, to, context));
  });
}

const linesIn = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

function marked(sign: string, bytes: Buffer | undefined): string[] {
  const text = bytes ? showBytes(bytes) : "";
  const lines = linesIn(text).map((line) => sign + line);
  return text && !text.endsWith("\n") ? [...lines, NO_LINE_BREAK] : lines;
}

const oneHunk = (lines: string[]): Hunk[] => (lines.length > 0 ? [{ oldStart: 1, newStart: 1, lines }] : []);

function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of linesIn(patch)) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) hunks.push({ oldStart: Number(header[1]), newStart: Number(header[2]), lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  return hunks;
}
