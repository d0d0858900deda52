import { byPath } from "../base/paths.js";
import { tidyMessage } from "../base/text.js";
import {
  FORMAT_VERSION,
  type ChangesetManifest,
  type Contract,
  type Metadata,
  type RunRecord,
} from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { editTree } from "../git/tree-walk.js";
import type { Snapshot } from "../ledger/ledger.js";
import { changesBetween, changesetIdOf, describeChanges } from "../rules/changes.js";
import { budgetProblem, mergeViolations } from "../rules/contract.js";
import { Scope } from "../scope/scope.js";
import type { WorkspaceEdits } from "../workspace/edits.js";
import { judgeFor } from "./moves.js";
import { addChangeset, type Changeset } from "./store.js";

/** The path under which a violation of the whole changeset is listed. */
export const WHOLE_VIEW = ".";

export interface Description {
  message?: string | undefined;
  metadata?: Metadata | undefined;
  run?: RunRecord | undefined;
}

interface CollectedEdits extends WorkspaceEdits {
  contract: Contract;
  time: string;
  /** Given the id, says what the changeset is about. */
  describe(changesetId: string): Promise<Description>;
}

/** Judges the edits by the contract, and puts the changeset into `batch`. */
export async function buildChangeset(
  batch: ObjectBatch,
  { head, state }: Snapshot,
  collection: CollectedEdits,
): Promise<Changeset> {
  const { contract, edits, passedOver } = collection;
  const { chainId, viewId, baseCommit, mode } = contract;
  const scope = new Scope(contract.scope, await state.file("policy"));
  const [baseTree, trustedTree] = await Promise.all([
    batch.treeOf(baseCommit),
    batch.treeOf(head.entry.trustedCommit),
  ]);
  const editedTree = await editTree(batch, baseTree, edits);
  const everything = await changesBetween(batch, baseTree, editedTree);
  const verdict = await judgeFor(contract)(
    batch,
    scope,
    [baseTree, trustedTree],
    everything,
    collection.violations,
  );
  const changes = mode === "lenient" ? verdict.allowed : everything;
  const tree = changes.length === everything.length ? editedTree : await editTree(batch, baseTree, changes);

  const overBudget = await budgetProblem(batch, contract, verdict.allowed, collection.sizes);
  const violations = mergeViolations(
    verdict.violations,
    collection.violations,
    overBudget ? [{ path: WHOLE_VIEW, reason: `over budget: ${overBudget.problem}` }] : [],
  );
  const whenViolated = { strict: "invalid", lenient: "valid", review: "review" } as const;
  const changesetId = changesetIdOf(chainId, viewId, changes);
  const { message, metadata = {}, run } = await collection.describe(changesetId);
  const manifest: ChangesetManifest = {
    formatVersion: FORMAT_VERSION,
    changesetId,
    viewId,
    baseCommit,
    collectedAt: collection.time,
    status: overBudget ? "invalid" : violations.length > 0 ? whenViolated[mode] : "valid",
    changes: describeChanges(changes),
    violations,
    skipped: passedOver
      .filter(({ path, isDirectory }) => (isDirectory ? scope.canWriteIn(path) : scope.canWrite(path)))
      .map(({ path, reason }) => ({ path, reason }))
      .sort(byPath),
    message: tidyMessage(message ?? "") || null,
    metadata,
    ...(run && { run }),
  };
  return addChangeset(batch, tree, manifest);
}
