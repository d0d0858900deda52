// What a workspace holds that exists nowhere else, and removing it without losing that.
import { AwbsError } from "../base/errors.js";
import { count, printable, shellWord } from "../base/text.js";
import { changesBetween } from "../changeset/changes.js";
import { saveChangeset } from "../changeset/store.js";
import type { ViewRemoveOptions, ViewRemoveResult, WorkspaceRecord } from "../format/types.js";
import type { Snapshot } from "../ledger/ledger.js";
import { PENDING_REFS } from "../ledger/ref-names.js";
import { directoryIdentity, listDirectory } from "../system/files.js";
import { processState } from "../system/process-identity.js";
import { dismantle, findLeftovers, forgetWorkspace } from "../workspace/dismantle.js";
import { collectWorkspace, type Collected } from "./collecting.js";
import type { Context } from "./context.js";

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

export async function removeWorkspace(
  context: Context,
  snapshot: Snapshot,
  record: WorkspaceRecord,
  options: Pick<ViewRemoveOptions, "force" | "discard" | "dryRun">,
): Promise<Removal> {
  const { repo, registry } = context;
  const { discard, dryRun } = options;
  if (!isInPlace(context, record)) {
    if (!dryRun) await forgetWorkspace(repo, registry, record);
    return { viewId: record.viewId, workspace: record.path, leftovers: [], trash: null, changesetId: null };
  }
  const isMade = (await snapshot.state.view(record.viewId)) !== undefined;
  if (!isMade && record.creator && processState(record.creator) !== "gone") {
    throw new AwbsError(
      "E_LOCKED",
      `Another command is still making ${printable(record.path)}.`,
      "Run the command again once it has finished.",
    );
  }
  // What an interrupted command left cannot be told from work, so all of it is kept.
  const { current, leftovers, changesetId } =
    isMade && !record.removing
      ? await secureWork(context, snapshot, record.path, options)
      : { current: record, leftovers: listDirectory(record.path).sort(), changesetId: null };
  const trash = dryRun ? null : await dismantle(repo, registry, current, discard ? [] : leftovers);
  return { viewId: current.viewId, workspace: record.path, leftovers, trash, changesetId };
}

async function secureWork(
  context: Context,
  snapshot: Snapshot,
  workspace: string,
  { force = false, dryRun }: Pick<ViewRemoveOptions, "force" | "dryRun">,
): Promise<{ current: WorkspaceRecord; leftovers: string[]; changesetId: string | null }> {
  const collected = await collectWorkspace(context, snapshot, { workspace, store: force && !dryRun });
  const { record, changeset, batch, edits } = collected;
  const { changesetId, changes, violations, baseCommit } = changeset.manifest;
  const uncollected = await isUncollected(context, snapshot, collected);
  if (uncollected && !force) {
    throw new AwbsError(
      "E_UNCOLLECTED_WORK",
      `${printable(workspace)} has ${count(changes.length, "change")} that no changeset holds.`,
      `Land the work with \`git awbs apply --workspace ${printable(shellWord(workspace))}\`, or add --force to save it as a changeset first.`,
      { changes },
    );
  }
  const spent = new Set(edits.baseline.map(({ path }) => path));
  for (const { path } of edits.edits) spent.delete(path);
  if ((await snapshot.state.get("changesets", changesetId))?.state !== "rejected") {
    for (const { path, after } of await changesBetween(batch, await batch.treeOf(baseCommit), changeset.tree))
      if (after) spent.add(path);
    for (const { path } of violations) spent.delete(path);
  }
  if (uncollected && !dryRun) await saveChangeset(context.repo, batch, changeset);
  return {
    current: record,
    leftovers: findLeftovers(record, spent),
    changesetId: uncollected ? changesetId : null,
  };
}
