// One changed file, in the form in which a reviewer looks at it.
import { showBytes } from "../../base/encoding.js";
import { isBinary } from "../../base/text.js";
import type { ChangesetCompareResult, FileSide, FileVersion, Hunk } from "../../format/types.js";
import { blobPatch } from "../../git/patch.js";
import type { Repository } from "../../git/repository.js";
import { GITLINK, SYMLINK } from "../../git/tree.js";
import type { FileChange } from "../../git/tree-walk.js";
import { imageType } from "../agent-tools/media.js";

const MOST_SHOWN_BYTES = 8 * 1024 * 1024;

interface Loaded {
  side: FileSide;
  text?: string;
}

export async function compareVersions(
  repo: Repository,
  { path, before, after }: FileChange,
): Promise<ChangesetCompareResult> {
  const [from, to] = await Promise.all([
    before && load(repo, path, before),
    after && load(repo, path, after),
  ]);
  const bothText = from?.text !== undefined && to?.text !== undefined;
  // Text beside something else is still shown, so that nothing readable lands unseen.
  const hunks = bothText
    ? parseHunks(await blobPatch(repo, from.side.oid, to.side.oid))
    : wholeFiles(from?.text, to?.text);
  return { path, before: from?.side ?? null, after: to?.side ?? null, hunks };
}

async function load({ objects }: Repository, path: string, { mode, oid }: FileVersion): Promise<Loaded> {
  if (mode === GITLINK) return { side: { kind: "submodule", size: 0, oid } };
  const size = (await objects.sizeOf(oid)) ?? 0;
  if (size > MOST_SHOWN_BYTES) return { side: { kind: "large", size, oid } };
  const bytes = await objects.read(oid, "blob");
  if (mode === SYMLINK) return { side: { kind: "link", size, oid }, text: showBytes(bytes) };
  const type = imageType(path);
  const side = { size, oid, ...(type && { image: `data:${type};base64,${bytes.toString("base64")}` }) };
  return isBinary(bytes)
    ? { side: { ...side, kind: "binary" } }
    : { side: { ...side, kind: "text" }, text: showBytes(bytes) };
}

const linesIn = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

function wholeFiles(removed = "", added = ""): Hunk[] {
  const lines = [...linesIn(removed).map((line) => `-${line}`), ...linesIn(added).map((line) => `+${line}`)];
  return lines.length > 0 ? [{ oldStart: 1, newStart: 1, lines }] : [];
}

function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of linesIn(patch)) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) hunks.push({ oldStart: Number(header[1]), newStart: Number(header[2]), lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  return hunks;
}
