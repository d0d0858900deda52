// What a workspace holds that exists nowhere else, and removing it without losing that.
import { AwbsError, toAwbsError } from "../../base/errors.js";
import { count, printable } from "../../base/text.js";
import { saveChangeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import type { ViewRemoveOptions, ViewRemoveResult, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { viewState } from "../../ledger/views.js";
import { changesBetween } from "../../rules/changes.js";
import { directoryIdentity, listDirectory } from "../../system/files.js";
import { unlockDirectory } from "../../system/trash.js";
import { dismantle, findLeftovers, forgetWorkspace } from "../../workspace/dismantle.js";
import { completeOwnRepository } from "../../workspace/given.js";
import { readManifest } from "../../workspace/manifest.js";
import { requireUnclaimed } from "../refresh-journal/journal.js";
import { removeHome, trashHome } from "../run-record/home.js";
import { collectWorkspace, type Collected } from "./collect.js";

export type Removal = Pick<ViewRemoveResult, "viewId" | "workspace" | "leftovers" | "trash" | "changesetId">;

/** Whether the changes are in no changeset, pending or settled. */
export async function isUncollected(
  { repo }: Context,
  { state }: Snapshot,
  { changeset }: Collected,
): Promise<boolean> {
  const { changesetId, changes } = changeset.manifest;
  if (changes.length === 0 || (await state.blobOf("changesets", changesetId))) return false;
  return !(await repo.refs.read(PENDING_REFS + changesetId));
}

/** Whether the record's directory is still there, and still that workspace. */
export const isInPlace = ({ registry }: Context, record: WorkspaceRecord): boolean =>
  directoryIdentity(record.path) !== undefined && registry.find(record.path)?.viewId === record.viewId;

interface RemovalTerms extends Pick<ViewRemoveOptions, "force" | "discard" | "dryRun"> {
  /** What the caller has just collected there, which saves a scan. */
  collected?: Collected;
  /** The caller is the run that holds the workspace. */
  isHeld?: boolean;
  /** Delete a run's private home, instead of moving it to the trash. */
  dropsHome?: boolean;
}

/** `snapshot` must be younger than `record`. */
export async function removeWorkspace(
  context: Context,
  snapshot: Snapshot,
  record: WorkspaceRecord,
  options: RemovalTerms,
): Promise<Removal> {
  const { repo, registry } = context;
  const { discard, dryRun } = options;
  const named = { viewId: record.viewId, workspace: record.path };
  if (!isInPlace(context, record)) {
    const trash = dryRun ? null : await clearHome(context, record, options);
    if (!dryRun) await forgetWorkspace(repo, registry, record);
    return { ...named, leftovers: [], trash, changesetId: null };
  }
  if (!options.isHeld) await registry.requireNoRunner(record);
  if (!dryRun) unlockDirectory(record.path);
  const isMade = (await snapshot.state.view(record.viewId)) !== undefined;
  if (!isMade && !record.removing) await requireAbandoned(context, record, options);
  const isCollectable = isMade && !record.removing;
  const secured = isCollectable ? await secureWork(context, snapshot, record.path, options) : undefined;
  // What an interrupted command left, or what cannot be collected, may be work, so all of it is kept.
  const { leftovers, changesetId } = secured ?? {
    leftovers: listDirectory(record.path).sort(),
    changesetId: null,
  };
  if (dryRun) return { ...named, leftovers, trash: null, changesetId };
  await repo.writeLock.hold(async () => {
    await requireUnclaimed(context, record);
    // A run may have been resumed meanwhile.
    if (!options.isHeld) await registry.requireNoRunner(registry.filedAt(record.path) ?? record);
    const { runner: _, ...idle } = record;
    // From here on, a missing file must not be collected as a deletion.
    registry.save({ ...idle, removing: true });
  });
  // The home goes first, since only the workspace's record leads to it.
  const trash = await clearHome(context, record, options);
  const saved = discard && (secured || !isCollectable) ? [] : leftovers;
  return { ...named, leftovers, trash: await dismantle(repo, registry, record, saved, trash), changesetId };
}

/** Returns the trash directory that the private home of a run went to, if it did. */
async function clearHome(
  context: Context,
  { runId }: WorkspaceRecord,
  terms: RemovalTerms,
): Promise<string | null> {
  if (runId === undefined) return null;
  if (!terms.discard && !terms.dropsHome) return trashHome(context, runId);
  removeHome(context, runId);
  return null;
}

/** For a directory whose view the ledger lacks. */
async function requireAbandoned(
  { registry }: Context,
  record: WorkspaceRecord,
  { force }: RemovalTerms,
): Promise<void> {
  const { path } = record;
  if (!force && readManifest(path)) {
    throw new AwbsError(
      "E_UNCOLLECTED_WORK",
      `The ledger holds no view for ${printable(path)}, so any work there cannot be collected.`,
      "With --force, the whole directory goes to the trash.",
    );
  }
  if (!force && (await registry.isAtWork(record, "creator")))
    throw new AwbsError(
      "E_LOCKED",
      `Another command is still making ${printable(path)}.`,
      "Run the command again once it has finished.",
    );
}

/** Whether collecting failed on what the workspace holds, and not on the machine, so that it would fail again. */
const isUncollectable = ({ code, message }: AwbsError): boolean =>
  ["E_LIMIT", "E_IO", "E_GIT", "E_FILTER"].includes(code) &&
  !/ENOSPC|EDQUOT|EIO|EMFILE|No space left|quota exceeded|Input\/output/i.test(message);

/** Undefined when the work cannot be collected, and `force` allows the removal all the same. */
async function secureWork(
  context: Context,
  snapshot: Snapshot,
  workspace: string,
  { force = false, dryRun, discard, collected: given }: RemovalTerms,
): Promise<Pick<Removal, "leftovers" | "changesetId"> | undefined> {
  let collected: Collected;
  try {
    collected = given ?? (await collectWorkspace(context, snapshot, { workspace, store: force && !dryRun }));
  } catch (thrown) {
    const error = toAwbsError(thrown);
    if (!isUncollectable(error)) throw error;
    if (force) return undefined;
    throw new AwbsError(error.code, error.message, hints.trashUncollectable(workspace), error.details);
  }
  const { record, view, changeset, batch, edits } = collected;
  const { changesetId, changes, violations, baseCommit } = changeset.manifest;
  const uncollected = await isUncollected(context, snapshot, collected);
  if (uncollected && !force) {
    throw new AwbsError(
      "E_UNCOLLECTED_WORK",
      `${printable(workspace)} has ${count(changes.length, "change")} that no changeset holds.`,
      hints.landBeforeRemoval(workspace),
      { changes },
    );
  }
  const spent = new Set(edits.baseline.map(({ path }) => path));
  for (const { path } of edits.edits) spent.delete(path);
  const settled = await snapshot.state.get("changesets", changesetId);
  // A changeset that can never land is no place to leave work.
  if (settled ? settled.state === "applied" : viewState(view, context.now()) === "open") {
    for (const { path, after } of await changesBetween(batch, await batch.treeOf(baseCommit), changeset.tree))
      if (after) spent.add(path);
    for (const { path } of violations) spent.delete(path);
  }
  if (uncollected && !dryRun) await saveChangeset(context.repo, batch, changeset);
  if (!dryRun && !discard) await completeOwnRepository(context.repo, record, view.contract);
  return {
    leftovers: findLeftovers(record, spent),
    changesetId: uncollected ? changesetId : null,
  };
}
