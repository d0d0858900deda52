import { method } from "../../context/method.js";
import { viewReport } from "../../context/reports.js";
import { signedFields, submit } from "../../context/signing.js";
import { requireView, resolveViewId } from "../../ledger/views.js";
import { directoryIdentity } from "../../system/files.js";
import { withLease, type CacheLease } from "../../workspace/cache-lease.js";
import { findWorkspace } from "../view/collect.js";
import { copyIn, makeView, type Fill, type PlannedView } from "../view/create.js";
import { notOfThisView, ownView } from "../view/own-view.js";

export const createView = method({
  summary: "Give an agent a directory with only the files that it needs",
  options: "ViewCreateOptions",
  result: "ViewCreateResult",
  access: "signs",
  tool: { name: "view_create", effect: "adds", without: ["setup", "setupKey"] },
  async run(context, options) {
    const setUp = async (lease: CacheLease, planned: PlannedView): Promise<unknown> => {
      const { setUpView } = await import("../setup/views.js");
      return setUpView(context, planned, { lease, options: {}, atOwnPath: false });
    };
    const fill: Fill = async (_, filling) => {
      const files = await copyIn(context, filling);
      await filling.edit?.(filling.record);
      return files;
    };
    return withLease(context.repo, (lease) =>
      makeView(context, options, { fill, setUp: (planned) => setUp(lease, planned) }),
    );
  },
});

export const listViews = method({
  summary: "List the open views and kept runs, with their work",
  options: "ViewListOptions",
  result: "ViewListResult",
  access: "view",
  tool: { name: "view_list", effect: "reads" },
  run: async (context, options) => (await import("./list.js")).describeViews(context, options),
});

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
    const workspace = context.registry
      .all()
      .find((record) => record.viewId === view.contract.viewId && directoryIdentity(record.path))?.path;
    return {
      ...(await viewReport(state, view, workspace, context.now())),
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
