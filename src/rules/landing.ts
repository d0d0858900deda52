// From changes against a base to the next trusted tree. Every kind of landing, and its replay, comes here.
import { createHash } from "node:crypto";
import { getOrCreate, mapInChunks } from "../base/collections.js";
import { AwbsError, NothingLanded } from "../base/errors.js";
import { comparePaths, directoriesOf } from "../base/paths.js";
import type { ProgressListener } from "../base/progress.js";
import { listSome } from "../base/text.js";
import type { Contract, FileVersion, LandedChange, PathMap, Payload } from "../format/types.js";
import type { TreeMerge } from "../git/merge-trees.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { GITLINK } from "../git/tree.js";
import { diffTrees, editTree, type FileChange } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import type { LedgerState } from "../ledger/state.js";
import type { Scope } from "../scope/scope.js";
import { conflictError } from "./conflict.js";
import { budgetProblem, checkChanges } from "./contract.js";
import type { Rules } from "./formats.js";
import { placeChanges, type PlacedEdit } from "./path-map.js";

/** The ledger as it stands before the landing. */
export interface Ground {
  batch: ObjectBatch;
  state: LedgerState;
  /** The commit that the changes land on. */
  trusted: string;
  rules: Rules;
  /** For a preview, which should not read every file's content. */
  skipsDigests?: boolean;
  onProgress: ProgressListener;
}

export interface Landed {
  tree: string;
  changes: LandedChange[];
}

interface Proposal {
  base: string;
  edits: readonly PlacedEdit[];
  /** What else must be unchanged since the base, beside the edited paths. */
  guard?: { reaches(directory: string): boolean; covers(path: string): boolean } | undefined;
  conflictHint: string;
}

export async function landEdits(
  ground: Ground,
  { base, edits, guard, conflictHint }: Proposal,
): Promise<Landed> {
  const { batch, state, trusted } = ground;
  const [baseTree, trustedTree] = await Promise.all([batch.treeOf(base), batch.treeOf(trusted)]);
  const edited = new Map(edits.map((edit) => [edit.path, edit]));
  const aboveEdits = directoriesOf(edited.keys());
  const enter = (directory: string): boolean =>
    aboveEdits.has(directory) || (guard?.reaches(directory) ?? false);
  const [since, tree] = await Promise.all([
    diffTrees(batch, baseTree, trustedTree, { enter }),
    editTree(batch, trustedTree, edits),
  ]);
  const changes = await diffTrees(batch, trustedTree, tree);
  const overtaken = since.filter(({ path }) => edited.has(path) || guard?.covers(path));
  // A file that would vanish because an edit needs its place as a directory, or the reverse.
  const displaced = changes.filter(({ path }) => !edited.has(path));
  const conflicts = [...new Set([...overtaken, ...displaced].map(({ path }) => path))].sort(comparePaths);
  if (conflicts.length > 0) throw await conflictError(state, base, trusted, conflicts, conflictHint);
  return { tree, changes: await withPayloads(ground, changes, edited) };
}

function withPayloads(
  { batch, skipsDigests, onProgress }: Ground,
  changes: readonly FileChange[],
  edited: ReadonlyMap<string, PlacedEdit>,
): Promise<LandedChange[]> {
  const digests = new Map<string, Promise<Pick<Payload, "sha256" | "size">>>();
  const payload = async (file: FileVersion): Promise<Payload> => ({
    mode: file.mode,
    oid: file.oid,
    ...(skipsDigests
      ? NO_CONTENT
      : await getOrCreate(digests, file.mode + file.oid, () => digest(batch, file))),
  });
  if (!skipsDigests) onProgress({ task: "Checking content" });
  return mapInChunks(changes, async ({ path, before, after }): Promise<LandedChange> => {
    const source = edited.get(path)?.source;
    return { path, ...(source !== undefined && { source }), before, after: after && (await payload(after)) };
  });
}

const NO_CONTENT = { sha256: null, size: 0 };

async function digest(
  objects: Objects,
  { mode, oid }: FileVersion,
): Promise<Pick<Payload, "sha256" | "size">> {
  if (mode === GITLINK) return NO_CONTENT;
  const hash = createHash("sha256");
  const size = await objects.stream(oid, "blob", (chunk) => hash.update(chunk));
  return { sha256: hash.digest("hex"), size };
}

/** Merges a tree that was built on the view's base with the trusted tree. */
export type Merger = (proposed: string) => Promise<TreeMerge>;

/** Lands changes that `checkChanges` has allowed, within the view's budget and isolation. */
export async function landView(
  ground: Ground,
  contract: Contract,
  scope: Scope,
  changes: readonly FileChange[],
  map: PathMap,
  merge?: Merger,
): Promise<Landed> {
  const { batch, trusted } = ground;
  const overBudget = await budgetProblem(batch, contract, changes);
  if (overBudget) {
    throw new AwbsError(
      "E_BUDGET_EXCEEDED",
      `The changeset is over budget: ${overBudget.problem}.`,
      "Change less, or make a view with a larger budget.",
      { needed: overBudget.needed },
    );
  }
  const edits = await placeChanges(batch, await batch.treeOf(trusted), scope, map, changes, ground.rules);
  if (merge) return landMerged(ground, contract, scope, edits, merge);
  const covers = {
    file: undefined,
    merge: undefined,
    scope: (path: string) => scope.canWrite(path),
    serializable: (path: string) => scope.shows(path),
  }[contract.isolation];
  return landEdits(ground, {
    base: contract.baseCommit,
    edits,
    guard: covers && { reaches: (directory) => scope.reaches(directory), covers },
    conflictHint: hints.refreshAndApply(),
  });
}

/** Git follows renames, which can carry an edit to any path, so the result is held to the scope again. */
async function landMerged(
  ground: Ground,
  { baseCommit }: Contract,
  scope: Scope,
  edits: readonly PlacedEdit[],
  merge: Merger,
): Promise<Landed> {
  const { batch, state, trusted, rules } = ground;
  const [baseTree, trustedTree] = await Promise.all([batch.treeOf(baseCommit), batch.treeOf(trusted)]);
  const edited = new Map(edits.map((edit) => [edit.path, edit]));
  const proposed = await editTree(batch, baseTree, edits);
  // Only a map can put a file in the place of something that the view did not change.
  const displaced = (await diffTrees(batch, baseTree, proposed)).filter(({ path }) => !edited.has(path));
  const merged =
    displaced.length > 0 ? { conflicts: displaced.map(({ path }) => path) } : await merge(proposed);
  if (merged.conflicts)
    throw await conflictError(state, baseCommit, trusted, merged.conflicts, hints.refreshAndApply());
  const changes = await diffTrees(batch, trustedTree, merged.tree);
  const unmapped = changes.filter(({ path }) => edited.get(path)?.source === undefined);
  const { violations } = await checkChanges(batch, scope, [trustedTree], unmapped, [], rules);
  if (violations.length === 0)
    return { tree: merged.tree, changes: await withPayloads(ground, changes, edited) };
  throw new NothingLanded(
    "E_SCOPE_VIOLATION",
    `The merge would change ${listSome(violations.map(({ path, reason }) => `${path} (${reason})`))}, because files have moved since the view was made.`,
    "The work is kept. Do it again in a view that may write the new paths.",
    { violations },
  );
}
