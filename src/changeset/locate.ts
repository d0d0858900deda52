// Finds a changeset wherever it is in its life, for people to look at.
import type { ChangesetInspectResult, SettledChangeset } from "../format/types.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { diffCommits, type FileChange } from "../git/tree-walk.js";
import { landedCommit, landedOn } from "../ledger/entry.js";
import type { Snapshot } from "../ledger/ledger.js";
import type { LedgerState } from "../ledger/state.js";
import { requireView } from "../ledger/views.js";
import { changesBetween, changesetIdOf, describeChanges } from "../rules/changes.js";
import { damagedChangeset, findChangeset, requireChangeset, saveChangeset, type Changeset } from "./store.js";

export function changesetReport(
  { commit, manifest }: Changeset,
  settled: SettledChangeset | undefined,
): ChangesetInspectResult {
  const { formatVersion: _version, collectedAt: _time, ...report } = manifest;
  return {
    ...report,
    commit: (settled && landedCommit(settled.receipt)) ?? commit,
    state: settled?.state ?? "pending",
    ...(settled?.state === "rejected" && { rejection: settled.reason ?? null }),
  };
}

export interface Located {
  report: ChangesetInspectResult;
  /** The commits between which the changes lie; undefined once a rejected changeset has been pruned. */
  range: [from: string, to: string] | undefined;
}

/** The changes that a changeset really makes to its view's base. Throws unless they are those of its id. */
export async function genuineChanges(
  objects: Objects,
  state: LedgerState,
  { manifest, tree }: Changeset,
): Promise<{ baseCommit: string; changes: FileChange[] }> {
  const { chainId, viewId, baseCommit } = (await requireView(state, manifest.viewId)).contract;
  const changes = await changesBetween(objects, await objects.treeOf(baseCommit), tree);
  if (changesetIdOf(chainId, viewId, changes) === manifest.changesetId) return { baseCommit, changes };
  throw damagedChangeset(manifest.changesetId, "its content is not what its id says");
}

/** What is shown is worked out from the content and checked against the id, so a manifest cannot mislead a reviewer. */
export async function locateChangeset(
  repo: Repository,
  { state }: Snapshot,
  changesetId: string,
): Promise<Located> {
  const { objects } = repo;
  const settled = await state.get("changesets", changesetId);
  const changeset = await (settled ? findChangeset(repo, changesetId) : requireChangeset(repo, changesetId));
  if (!changeset) return fromLedger(repo, changesetId, settled!);
  const { baseCommit, changes } = await genuineChanges(objects, state, changeset);
  return {
    report: { ...changesetReport(changeset, settled), baseCommit, changes: describeChanges(changes) },
    range: [baseCommit, changeset.commit],
  };
}

export async function fromLedger(
  { objects }: Repository,
  changesetId: string,
  { state, receipt, metadata = {}, run, reason }: SettledChangeset,
): Promise<Located> {
  const [baseCommit, commit] = [landedOn(receipt), landedCommit(receipt)];
  // A clone need not have the branch that the work landed on.
  const stored = commit && (await objects.sizeOf(commit)) !== undefined ? commit : null;
  const changes = stored ? describeChanges(await diffCommits(objects, baseCommit, stored)) : [];
  const message = stored && (await objects.commit(stored)).message.trimEnd();
  const viewId = receipt.viewId ?? null;
  return {
    report: {
      changesetId,
      viewId,
      baseCommit,
      commit,
      state,
      status: "valid",
      changes,
      violations: [],
      skipped: [],
      message,
      metadata,
      ...(run && { run }),
      ...(state === "rejected" && { rejection: reason ?? null, pruned: true }),
    },
    range: stored ? [baseCommit, stored] : undefined,
  };
}

/** Makes the changeset in `batch` pending, unless it has been settled already. */
export async function propose(
  repo: Repository,
  state: LedgerState,
  batch: ObjectBatch,
  changeset: Changeset,
): Promise<ChangesetInspectResult> {
  const settled = await state.get("changesets", changeset.manifest.changesetId);
  if (!settled) await saveChangeset(repo, batch, changeset);
  const report = changesetReport(changeset, settled);
  return settled?.state === "rejected" ? { ...report, commit: null } : report;
}
