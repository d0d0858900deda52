// A view in `lenient` or `review` mode lands only part of its changes. Half of a move would lose the file or double it.
import { extname } from "node:path";
import { getOrCreate, mapInChunks } from "../base/collections.js";
import { nameOf } from "../base/paths.js";
import type { Contract, PathReason } from "../format/types.js";
import { lfsPointerIn } from "../git/lfs.js";
import type { Objects } from "../git/objects.js";
import type { FileChange } from "../git/tree-walk.js";
import { describeChanges } from "../rules/changes.js";
import { checkChanges, type Verdict } from "../rules/contract.js";
import type { Scope } from "../scope/scope.js";

/** Past these sizes, lines are not compared. */
const MOST_COMPARED_FILES = 1000;
const MOST_COMPARED_BYTES = 1024 * 1024;

/** A strict view lands whole or not at all. */
export const judgeFor = ({ mode }: Contract): typeof checkWholeMoves =>
  mode === "strict" ? checkChanges : checkWholeMoves;

/** Like `checkChanges`, but where one side of a move is refused, so is the other. */
async function checkWholeMoves(
  objects: Objects,
  scope: Scope,
  trees: readonly string[],
  changes: readonly FileChange[],
  known: readonly PathReason[],
): Promise<Verdict> {
  const verdict = await checkChanges(objects, scope, trees, changes, known);
  // A file that the view never showed cannot have been moved, and a match would tell the agent of its content.
  const movable = changes.filter(({ path, before }) => !before || scope.shows(path));
  const halves = verdict.violations.length > 0 ? await strandedHalves(objects, movable, verdict.allowed) : [];
  // A file that now stays can be in the way of another change.
  return halves.length > 0 ? checkWholeMoves(objects, scope, trees, changes, [...known, ...halves]) : verdict;
}

/** Those of `allowed` that are one side of a move whose other side is not allowed. */
export async function strandedHalves(
  objects: Objects,
  changes: readonly FileChange[],
  allowed: readonly FileChange[],
): Promise<PathReason[]> {
  const isAllowed = new Set(allowed.map(({ path }) => path));
  const exact = describeChanges(changes).flatMap(({ from, path }) =>
    from === undefined ? [] : [[from, path] as const],
  );
  const paired = new Set(exact.flat());
  const loose = (side: "before" | "after", wanted: boolean): FileChange[] =>
    changes.filter(
      (change) => !change[side] && !paired.has(change.path) && isAllowed.has(change.path) === wanted,
    );
  const moves = [
    ...exact,
    ...(await editedMoves(objects, loose("after", true), loose("before", false))),
    ...(await editedMoves(objects, loose("after", false), loose("before", true))),
  ];
  return moves.flatMap(([from, to]) => {
    if (isAllowed.has(from) === isAllowed.has(to)) return [];
    return isAllowed.has(from)
      ? { path: from, reason: `moved to ${to}, which cannot land` }
      : { path: to, reason: `moved from ${from}, which has to stay` };
  });
}

/**
 * Pairs each deleted file with an added one that has its name, or at least half of its lines. A file whose lines say
 * nothing, such as an encrypted one, is paired by its extension, because holding a change back is the lesser harm.
 */
async function editedMoves(
  objects: Objects,
  deleted: readonly FileChange[],
  added: readonly FileChange[],
): Promise<(readonly [from: string, to: string])[]> {
  if (deleted.length === 0 || added.length === 0) return [];
  const named = new Map<string, string[]>();
  for (const { path } of added) getOrCreate(named, nameOf(path), () => []).push(path);
  const compares = deleted.length + added.length <= MOST_COMPARED_FILES;
  const contents = await mapInChunks(compares ? added : [], ({ after }) => linesOf(objects, after!.oid));
  const moves: (readonly [string, string])[] = [];
  for (const { path, before } of deleted) {
    const lines = compares ? await linesOf(objects, before!.oid) : new Set<string>();
    const isAlike = (to: string, theirs: ReadonlySet<string> | undefined): boolean =>
      lines && theirs ? isSimilar(lines, theirs) : extname(path) !== "" && extname(path) === extname(to);
    const alike = added
      .filter((change, index) => compares && isAlike(change.path, contents[index]))
      .map((change) => change.path);
    for (const to of new Set([...(named.get(nameOf(path)) ?? []), ...alike])) moves.push([path, to]);
  }
  return moves;
}

/** Undefined for content that is too large, binary or a pointer of Git LFS. A preview may not have stored it at all. */
async function linesOf(objects: Objects, oid: string): Promise<Set<string> | undefined> {
  const size = await objects.sizeOf(oid);
  if (size === undefined) return new Set();
  if (size > MOST_COMPARED_BYTES) return undefined;
  const content = await objects.read(oid, "blob");
  if (content.includes(0) || lfsPointerIn(content)) return undefined;
  return new Set(content.toString("latin1").match(/\S(?:.*\S)?/g));
}

function isSimilar(one: ReadonlySet<string>, other: ReadonlySet<string>): boolean {
  let shared = 0;
  for (const line of one) if (other.has(line)) shared++;
  return shared > 0 && 2 * shared >= Math.max(one.size, other.size);
}
