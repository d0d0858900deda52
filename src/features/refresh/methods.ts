import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { requireRefreshable, requireView } from "../../ledger/views.js";
import { findView } from "../view/collect.js";
import { method } from "../../context/method.js";
import { earlierReceipt } from "../../context/signing.js";

/** Replaces a view by a successor on the trusted commit, in the same directory. Its edits stay. */
export const refreshView = method({
  summary: "Bring a workspace up to the trusted commit, keeping its edits",
  options: "ViewRefreshOptions",
  result: "ViewRefreshResult",
  access: "signs",
  tool: { name: "view_refresh", effect: "destroys", advice: "It becomes a new view with the same scope." },
  async run(context, options) {
    const [snapshot, { refreshWorkspace }] = await Promise.all([
      context.ledger.read(),
      import("./refresh.js"),
    ]);
    const { state } = snapshot;
    let { viewId, record } = await findView(context, snapshot, options);
    if (!record) {
      // A repeated request names the view that the first one replaced.
      const successor = (await earlierReceipt(state, options))?.viewId;
      if (successor && (await state.view(successor))?.contract.predecessor === viewId)
        ({ viewId, record } = await findView(context, snapshot, { viewId: successor }));
    }
    if (record) return refreshWorkspace(context, snapshot, record.path, options);
    const view = await requireView(state, viewId);
    requireRefreshable(view);
    throw new AwbsError(
      "E_WORKSPACE",
      `View ${shortId(viewId)} has no workspace here: it was removed, or has been refreshed already.`,
      "Name the directory with `--workspace DIR`; `git awbs view list` shows them.",
    );
  },
});
