// Who does what: each view with its run, its pending changeset and its workspace.
import { rethrowBug } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { viewReport } from "../../context/reports.js";
import type { ViewListOptions, ViewListResult, ViewReport, WorkspaceRecord } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";
import { directoryIdentity } from "../../system/files.js";
import { ifAllowed } from "../../system/trash.js";
import { sizeOnDisk } from "../../workspace/dismantle.js";
import { requestsField } from "../grant/open-requests.js";
import { stateOfRun } from "../kept-runs/find.js";
import { newestProposals } from "../prospects/prospects.js";
import { privateFilesOf } from "../run-record/home.js";
import { expiryOf, readRun } from "../run-record/saved-run.js";
import { collectWorkspace } from "../view/collect.js";
import { inheritedMessage } from "../view/messages.js";
import { ownView } from "../view/own-view.js";
import { isUncollected } from "../view/remove.js";

export async function describeViews(
  context: Context,
  { all, quick }: ViewListOptions,
): Promise<ViewListResult> {
  const snapshot = await context.ledger.read();
  const { state } = snapshot;
  const [own, proposals] = await Promise.all([ownView(context), newestProposals(context, snapshot)]);
  const records = new Map(
    context.registry
      .all()
      // In a shared repository, a workspace may lie in another user's home.
      .filter(({ path }) => ifAllowed(() => directoryIdentity(path)))
      .map((record) => [record.viewId, record]),
  );
  const listed = await listedViews(snapshot, records, all);
  const views: ViewReport[] = [];
  for (const view of listed.filter(({ contract }) => !own || own.includes(contract.viewId))) {
    const { contract } = view;
    const record = records.get(contract.viewId);
    const proposal = proposals.get(contract.viewId);
    views.push({
      ...(await viewReport(snapshot.state, view, record?.path, context.now())),
      message: proposal?.message ?? (await inheritedMessage(state, record?.described, contract)) ?? null,
      task: contract.task ? { taskId: contract.task.taskId, step: contract.task.step ?? null } : null,
      changesetId: proposal?.changesetId ?? null,
      ...requestsField(record, contract.scope),
      ...(record && (await runIn(context, record))),
      ...(!quick && (await lookInto(context, snapshot, record))),
    });
  }
  const isLeftOver = ({ viewId, runId }: WorkspaceRecord): boolean => !runId && !openIds.has(viewId);
  const openIds = new Set(
    listed.filter((view) => view.state === "open").map(({ contract }) => contract.viewId),
  );
  return {
    views: views.sort((left, right) => Date.parse(left.createdAt) - Date.parse(right.createdAt)),
    closedWorkspaces: own ? 0 : [...records.values()].filter(isLeftOver).length,
  };
}

/** A kept run is listed even after its view has landed. */
async function listedViews(
  { state }: Snapshot,
  records: ReadonlyMap<string, WorkspaceRecord>,
  all = false,
): Promise<ViewRecord[]> {
  const open = (await state.all("open-views")).map((contract): ViewRecord => ({ contract, state: "open" }));
  if (all) return [...open, ...(await state.all("closed-views"))];
  const runs = [...records.values()].filter(({ runId }) => runId);
  const closed = await Promise.all(runs.map(({ viewId }) => state.get("closed-views", viewId)));
  return [...open, ...closed.filter((view) => view !== undefined)];
}

async function runIn(
  context: Context,
  record: WorkspaceRecord,
): Promise<Pick<ViewReport, "run" | "published">> {
  const saved = record.runId && readRun(context, record.runId);
  if (!saved) return {};
  const state = await stateOfRun(context, { saved, record });
  const published = state === "going" && !context.workspace ? saved.network?.published : undefined;
  return {
    run: {
      runId: saved.runId,
      state,
      exitStatus: saved.ended?.run.exitStatus ?? null,
      expiresAt: expiryOf(saved),
    },
    ...(published?.length && { published }),
  };
}

/** One workspace that cannot be read must not keep the others off the list. */
async function lookInto(
  context: Context,
  snapshot: Snapshot,
  record: WorkspaceRecord | undefined,
): Promise<Pick<ViewReport, "bytes" | "uncollected" | "rejected">> {
  const unknown = { bytes: null, uncollected: null };
  if (!record) return unknown;
  const { path: workspace, runId } = record;
  try {
    const collected = await collectWorkspace(context, snapshot, { workspace, store: false });
    const bytes = sizeOnDisk(workspace) + (runId ? sizeOnDisk(privateFilesOf(context, runId)) : 0);
    const settled = await snapshot.state.get("changesets", collected.changeset.manifest.changesetId);
    const uncollected = await isUncollected(context, snapshot, collected);
    return { bytes, uncollected, ...(settled?.state === "rejected" && { rejected: true }) };
  } catch (error) {
    rethrowBug(error);
    return unknown;
  }
}
