// From changes against a base to the next trusted tree. Every kind of landing, and its replay, comes here.
import { createHash } from "node:crypto";
import { getOrCreate, mapInChunks } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { comparePaths, directoriesOf } from "../base/paths.js";
import type { ProgressListener } from "../base/progress.js";
import type { Contract, FileVersion, LandedChange, PathMap, Payload } from "../format/types.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { GITLINK } from "../git/tree.js";
import { diffTrees, editTree, type FileChange } from "../git/tree-walk.js";
import type { LedgerState } from "../ledger/state.js";
import type { Scope } from "../scope/scope.js";
import { budgetProblem } from "./contract.js";
import type { Rules } from "./formats.js";
import { conflictError } from "./conflict.js";
import { placeChanges, type PlacedEdit } from "./path-map.js";

/** The ledger as it stands before the landing. */
export interface Ground {
  batch: ObjectBatch;
  state: LedgerState;
  /** The commit that the changes land on. */
  trusted: string;
  rules: Rules;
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
  { batch, state, trusted, onProgress }: Ground,
  { base, edits, guard, conflictHint }: Proposal,
): Promise<Landed> {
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

  const digests = new Map<string, Promise<Pick<Payload, "sha256" | "size">>>();
  const payload = async (file: FileVersion): Promise<Payload> => ({
    mode: file.mode,
    oid: file.oid,
    ...(await getOrCreate(digests, file.mode + file.oid, () => digest(batch, file))),
  });
  onProgress({ task: "Checking content" });
  const landed = await mapInChunks(changes, async ({ path, before, after }): Promise<LandedChange> => {
    const { source } = edited.get(path)!;
    return { path, ...(source !== undefined && { source }), before, after: after && (await payload(after)) };
  });
  return { tree, changes: landed };
}

async function digest(
  objects: Objects,
  { mode, oid }: FileVersion,
): Promise<Pick<Payload, "sha256" | "size">> {
  if (mode === GITLINK) return { sha256: null, size: 0 };
  const hash = createHash("sha256");
  const size = await objects.stream(oid, "blob", (chunk) => hash.update(chunk));
  return { sha256: hash.digest("hex"), size };
}

const REFRESH =
  "The work is kept. Bring the workspace up to date with `git awbs view refresh --merge --workspace DIR`, then apply it again.";

/** Lands changes that `checkChanges` has allowed, within the view's budget and isolation. */
export async function landView(
  ground: Ground,
  contract: Contract,
  scope: Scope,
  changes: readonly FileChange[],
  map: PathMap,
): Promise<Landed> {
  const { batch, trusted } = ground;
  const overBudget = await budgetProblem(batch, contract, changes);
  if (overBudget) {
    throw new AwbsError(
      "E_BUDGET_EXCEEDED",
      `The changeset is over budget: ${overBudget}.`,
      "Change less, or make a view with a larger budget.",
    );
  }
  const covers = {
    file: undefined,
    scope: (path: string) => scope.canWrite(path),
    serializable: (path: string) => scope.shows(path),
  }[contract.isolation];
  return landEdits(ground, {
    base: contract.baseCommit,
    edits: await placeChanges(batch, await batch.treeOf(trusted), scope, map, changes, ground.rules),
    guard: covers && { reaches: (directory) => scope.reaches(directory), covers },
    conflictHint: REFRESH,
  });
}
