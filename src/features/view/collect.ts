import { resolve } from "node:path";
import { AwbsError, catching } from "../../base/errors.js";
import { requireNoPath } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import { buildChangeset, type Description } from "../../changeset/collect.js";
import { findChangeset, type Changeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import type { WorkspaceRecord } from "../../format/types.js";
import type { ObjectBatch } from "../../git/objects.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";
import { resolveViewId } from "../../ledger/views.js";
import { directoryIdentity, lstat, realPath } from "../../system/files.js";
import { readEdits, type ScannedEdits } from "../../workspace/edits.js";
import { ownMessages } from "../../workspace/own-messages.js";
import { inheritedMessage } from "./messages.js";

export interface Workspace {
  record: WorkspaceRecord;
  view: ViewRecord;
}

/** The workspace at `directory`, or else the one that the database was opened from. */
export async function findWorkspace(
  context: Context,
  snapshot: Snapshot,
  directory = context.workspace,
): Promise<Workspace> {
  if (directory === undefined) {
    throw new AwbsError(
      "E_USAGE",
      "No workspace is named.",
      "Give `--workspace DIR`, or run the command inside one.",
    );
  }
  const filed = context.registry.require(resolve(directory));
  if (context.workspace && filed.path !== context.registry.require(context.workspace).path) {
    throw new AwbsError(
      "E_WORKSPACE",
      `${printable(filed.path)} is another view's workspace.`,
      "Inside a workspace, git-awbs answers only for its view. Run the command in the database.",
    );
  }
  const record = await currentRecord(context, filed);
  if (record.removing) {
    throw new AwbsError("E_WORKSPACE", `${printable(record.path)} is partly removed.`, hints.finishRemoval());
  }
  const view = await snapshot.state.view(record.viewId);
  if (view) return { record, view };
  throw new AwbsError(
    "E_WORKSPACE",
    `The ledger holds no view for ${printable(record.path)}: making it was interrupted, or the ledger is older than it.`,
    hints.startOverInNewView(),
  );
}

/** The record once a refresh that was signed, and then interrupted, has been carried out. */
export async function currentRecord(context: Context, record: WorkspaceRecord): Promise<WorkspaceRecord> {
  if (
    !lstat(context.registry.refreshDirectory(record.viewId)) ||
    record.removing ||
    !directoryIdentity(record.path)
  )
    return record;
  return (await import("../refresh-journal/journal.js")).finishSignedRefresh(context, record);
}

/** The view that an id or a workspace names, with its workspace if this clone has one. */
export async function findView(
  context: Context,
  snapshot: Snapshot,
  { viewId, workspace }: { viewId?: string | undefined; workspace?: string | undefined },
): Promise<{ viewId: string; record: WorkspaceRecord | undefined }> {
  const { registry } = context;
  if ((viewId === undefined) === (workspace === undefined))
    throw new AwbsError(
      "E_USAGE",
      "Name either a view or a workspace.",
      "Give a view id, or `--workspace DIR`.",
    );
  if (viewId !== undefined) requireNoPath(viewId, "view");
  const id = viewId === undefined ? undefined : await resolveViewId(snapshot.state, viewId);
  const path = workspace === undefined ? undefined : realPath(workspace);
  // A workspace whose directory was deleted can still be named by its path.
  const predecessor = id && (await snapshot.state.view(id))?.contract.predecessor;
  const filed =
    path === undefined
      ? registry.all().find((record) => record.viewId === id || record.viewId === predecessor)
      : (!lstat(path) && registry.filedAt(path)) || registry.require(path);
  const record = filed && (await currentRecord(context, filed));
  if (record && id && record.viewId === predecessor) return { viewId: id, record: undefined };
  return { viewId: record?.viewId ?? id!, record };
}

export interface Collected extends Workspace {
  changeset: Changeset;
  edits: ScannedEdits;
  /** Holds the changeset's commit and trees until they are saved. */
  batch: ObjectBatch;
}

interface CollectTerms extends Description {
  workspace?: string | undefined;
  /** Write the files' content to the database. Without it, the changeset can be looked at but not saved. */
  store: boolean;
}

export async function collectWorkspace(
  context: Context,
  snapshot: Snapshot,
  { workspace, store, ...given }: CollectTerms,
): Promise<Collected> {
  const { repo, registry } = context;
  const { record, view } = await findWorkspace(context, snapshot, workspace);
  const { contract } = view;
  const edits = await (context.sandboxed
    ? repo.withScratch((steadyCopy) => readEdits(repo, registry, { record, contract, store, steadyCopy }))
    : readEdits(repo, registry, { record, contract, store }));
  // Collecting the same edits again keeps what was said about them, unless it is said anew.
  const describe = async (changesetId: string): Promise<Description> => {
    const found = await catching(findChangeset(repo, changesetId), "E_CHANGESET_INVALID", "E_CORRUPT");
    const earlier = found instanceof AwbsError ? undefined : found?.manifest;
    return {
      // A running command could make its repository lead to any other, so its commits are read only once it has ended.
      message:
        given.message ??
        earlier?.message ??
        (await inheritedMessage(snapshot.state, record.described, contract)) ??
        (edits.edits.length > 0 && !context.sandboxed
          ? await ownMessages(repo, record, contract.baseCommit)
          : undefined),
      metadata: given.metadata ?? earlier?.metadata,
      run: given.run ?? earlier?.run,
    };
  };
  const batch = repo.objects.batch();
  const changeset = await buildChangeset(batch, snapshot, {
    ...edits,
    contract,
    time: context.now(),
    describe,
  });
  return { record, view, changeset, edits, batch };
}
