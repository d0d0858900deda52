import { rethrowBug } from "../../base/errors.js";
import type { ViewReport } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";
import { requireView, resolveViewId } from "../../ledger/views.js";
import { directoryIdentity } from "../../system/files.js";
import { processState } from "../../system/process-identity.js";
import { readRun } from "../run/saved-run.js";
import { collectWorkspace, findWorkspace } from "./collect.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { viewReport } from "../../context/reports.js";
import { signedFields, submit } from "../../context/signing.js";
import { makeView } from "./create.js";
import { notOfThisView, ownView } from "./own-view.js";

export const createView = method({
  summary: "Give an agent a directory with only the files that it needs",
  options: "ViewCreateOptions",
  result: "ViewCreateResult",
  access: "signs",
  tool: { name: "view_create", effect: "adds" },
  run: (context, options) => makeView(context, options),
});

function workspacesByView({ registry }: Context): Map<string, string> {
  return new Map(
    registry
      .all()
      .filter(({ path }) => directoryIdentity(path))
      .map(({ viewId, path }) => [viewId, path]),
  );
}

export const listViews = method({
  summary: "List the open views, and whether they hold uncollected work",
  options: "ViewListOptions",
  result: "ViewListResult",
  access: "view",
  tool: { name: "view_list", effect: "reads" },
  async run(context, { all, quick }) {
    const snapshot = await context.ledger.read();
    const { state } = snapshot;
    const open = (await state.all("open-views")).map((contract): ViewRecord => ({ contract, state: "open" }));
    const workspaces = workspacesByView(context);
    const own = await ownView(context);
    const views = [...open, ...(all ? await state.all("closed-views") : [])]
      .filter(({ contract }) => !own || own.includes(contract.viewId))
      .map((view) => viewReport(view, workspaces.get(view.contract.viewId), context.now()));
    for (const view of views) Object.assign(view, publishedBy(context, view.workspace));
    for (const view of quick ? [] : views)
      Object.assign(view, await lookInto(context, snapshot, view.workspace));
    return {
      views: views.sort((left, right) => Date.parse(left.createdAt) - Date.parse(right.createdAt)),
      closedWorkspaces: own
        ? 0
        : workspaces.size - open.filter(({ contract }) => workspaces.has(contract.viewId)).length,
    };
  },
});

function publishedBy(context: Context, workspace: string | null): Pick<ViewReport, "published"> {
  const { runId, runner } = (workspace && context.registry.filedAt(workspace)) || {};
  if (!runId || !runner || context.workspace || processState(runner) === "gone") return {};
  const published = readRun(context, runId)?.network?.published;
  return published?.length ? { published } : {};
}

/** One workspace that cannot be read must not keep the others off the list. */
async function lookInto(
  context: Context,
  snapshot: Snapshot,
  workspace: string | null,
): Promise<Pick<ViewReport, "bytes" | "uncollected">> {
  const unknown = { bytes: null, uncollected: null };
  if (workspace === null) return unknown;
  const [{ isUncollected }, { sizeOnDisk }] = await Promise.all([
    import("./remove.js"),
    import("../../workspace/dismantle.js"),
  ]);
  try {
    const collected = await collectWorkspace(context, snapshot, { workspace, store: false });
    return { bytes: sizeOnDisk(workspace), uncollected: await isUncollected(context, snapshot, collected) };
  } catch (error) {
    rethrowBug(error);
    return unknown;
  }
}

/** One view and its contract. Without an id, the view that the database was opened from. */
export const inspectView = method({
  summary: "Show a view's contract",
  options: "ViewInspectOptions",
  result: "ViewInspectResult",
  access: "view",
  tool: { name: "view_inspect", effect: "reads" },
  async run(context, { viewId }) {
    const snapshot = await context.ledger.read();
    const { state } = snapshot;
    const view =
      viewId === undefined
        ? (await findWorkspace(context, snapshot)).view
        : await requireView(state, await resolveViewId(state, viewId));
    if ((await ownView(context))?.includes(view.contract.viewId) === false) throw notOfThisView("view");
    const workspace = workspacesByView(context).get(view.contract.viewId);
    return {
      ...viewReport(view, workspace, context.now()),
      contract: view.contract,
      closedBy: view.receipt ?? null,
    };
  },
});

/** Closes a view, so that nothing of it can land. It deletes nothing. */
export const revokeView = method({
  summary: "Close a view, so that nothing of it can land",
  options: "ViewRevokeOptions",
  result: "ViewRevokeResult",
  access: "signs",
  tool: { name: "view_revoke", effect: "destroys", advice: "It deletes no file." },
  async run(context, options) {
    const viewId = await resolveViewId((await context.ledger.read()).state, options.viewId);
    return {
      viewId,
      ...signedFields(
        await submit(context, "view-revoke", { viewId, reason: options.reason }, options),
        options,
      ),
    };
  },
});
