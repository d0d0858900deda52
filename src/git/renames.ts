// Which of a set of changes are renames. Git's own detection needs stored objects, and differs between its versions.
import { getOrCreate } from "../base/collections.js";
import { nameOf, parentOf } from "../base/paths.js";
import type { FileVersion } from "../format/types.js";
import type { Objects } from "./objects.js";
import { isRegular } from "./tree.js";
import type { FileChange } from "./tree-walk.js";

/** As in Git, two files count as a rename if half of their content is the same. */
const SAME = 0.5;
const MOST_COMPARED_BYTES = 4 * 1024 * 1024;
/** Beyond this many, only files that kept their content or their name are paired. */
const MOST_COMPARED_FILES = 200;

export interface Rename {
  from: string;
  to: string;
}

/** How often a file holds each of its pieces: lines, with long ones cut at their punctuation. */
type Pieces = { counts: Map<string, number>; size: number };

async function piecesOf(objects: Objects, version: FileVersion): Promise<Pieces> {
  const parts: Buffer[] = [];
  if (isRegular(version))
    await objects.stream(
      version.oid,
      "blob",
      (part, size) => size <= MOST_COMPARED_BYTES && parts.push(part),
    );
  const pieces: Pieces = { counts: new Map(), size: 0 };
  for (const [piece] of Buffer.concat(parts)
    .toString()
    .matchAll(/[^\r\n.\u3002]{1,64}/g)) {
    pieces.counts.set(piece, (pieces.counts.get(piece) ?? 0) + piece.length);
    pieces.size += piece.length;
  }
  return pieces;
}

function likeness(left: Pieces, right: Pieces): number {
  let shared = 0;
  for (const [piece, size] of left.counts) shared += Math.min(size, right.counts.get(piece) ?? 0);
  return shared / Math.max(left.size, right.size, 1);
}

/**
 * The renames among `changes`. Files that shift into each other's names, as renumbered chapters do, count if their
 * content is unchanged. An edited file counts only if `matters` accepts its old or its new path.
 */
export async function renamesIn(
  objects: Objects,
  changes: readonly FileChange[],
  matters: (path: string) => boolean,
): Promise<Rename[]> {
  const read = new Map<string, Promise<Pieces>>();
  const compare = async (left: FileVersion, right: FileVersion): Promise<number> => {
    const [one, other] = await Promise.all(
      [left, right].map((version) => getOrCreate(read, version.oid, () => piecesOf(objects, version))),
    );
    return likeness(one!, other!);
  };
  const empty = objects.hash("blob", Buffer.alloc(0));
  const [oldContents, newContents] = [
    new Set(changes.map(({ before }) => before?.oid)),
    new Set(changes.map(({ after }) => after?.oid)),
  ];
  const [sources, targets] = [new Set<FileChange>(), new Set<FileChange>()];
  for (const change of changes) {
    const { before, after } = change;
    if (
      before &&
      after &&
      (before.oid === after.oid || (!newContents.has(before.oid) && !oldContents.has(after.oid)))
    )
      continue;
    if (before && after && (await compare(before, after)) >= SAME) continue;
    if (before && before.oid !== empty) sources.add(change);
    if (after && after.oid !== empty) targets.add(change);
  }
  const renames: Rename[] = [];
  const pair = (source: FileChange, target: FileChange): void => {
    if (!sources.has(source) || !targets.has(target)) return;
    sources.delete(source);
    targets.delete(target);
    renames.push({ from: source.path, to: target.path });
  };
  for (const label of [nameOf, parentOf, (): string => ""]) {
    const byContent = new Map<string, FileChange[]>();
    for (const source of [...sources].reverse())
      getOrCreate(byContent, source.before!.oid + label(source.path), () => []).push(source);
    for (const target of targets) {
      const source = byContent.get(target.after!.oid + label(target.path))?.pop();
      if (source) pair(source, target);
    }
  }
  const added = [...targets].filter(({ before }) => !before);
  const deleted = [...sources].filter(({ after }) => !after);
  const isFew = Math.max(added.length, deleted.length) <= MOST_COMPARED_FILES;
  const byName = new Map<string, FileChange[]>();
  for (const target of added) getOrCreate(byName, isFew ? "" : nameOf(target.path), () => []).push(target);
  const alike: [score: number, source: FileChange, target: FileChange][] = [];
  for (const source of deleted) {
    for (const target of byName.get(isFew ? "" : nameOf(source.path))?.slice(0, MOST_COMPARED_FILES) ?? []) {
      const score =
        matters(source.path) || matters(target.path) ? await compare(source.before!, target.after!) : 0;
      if (score >= SAME) alike.push([score, source, target]);
    }
    if (!isFew) read.clear();
  }
  for (const [, source, target] of alike.sort(([left], [right]) => right - left)) pair(source, target);
  return renames;
}

/** Where most of the files of `directory` went, if they kept their names below it. */
export function directoryAfter(directory: string, renames: readonly Rename[]): string | undefined {
  const moved = renames.filter(({ from }) => from.startsWith(`${directory}/`));
  const votes = new Map<string, number>();
  for (const { from, to } of moved) {
    const tail = from.slice(directory.length);
    if (to.endsWith(tail))
      votes.set(to.slice(0, -tail.length), (votes.get(to.slice(0, -tail.length)) ?? 0) + 1);
  }
  return [...votes].find(([, count]) => count > moved.length / 2)?.[0];
}

/** The name that the file or directory `path` had before `changes`. */
export async function nameBefore(
  objects: Objects,
  changes: readonly FileChange[],
  path: string,
): Promise<string> {
  const isConcerned = (one: string): boolean => one === path || one.startsWith(`${path}/`);
  if (!changes.some((change) => change.after && isConcerned(change.path))) return path;
  const backwards = (await renamesIn(objects, changes, isConcerned)).map(({ from, to }) => ({
    from: to,
    to: from,
  }));
  return backwards.find(({ from }) => from === path)?.to ?? directoryAfter(path, backwards) ?? path;
}
