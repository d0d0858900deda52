import { method } from "../../context/method.js";

/** Replaces a view by a successor on the trusted commit, in the same directory. Its edits stay. */
export const refreshView = method({
  summary: "Bring a workspace up to the trusted commit, keeping its edits",
  options: "ViewRefreshOptions",
  result: "ViewRefreshResult",
  access: "signs",
  tool: { name: "view_refresh", effect: "destroys", advice: "It becomes a new view with the same scope." },
  async run(context, options) {
    const [snapshot, { findRefreshable, refreshWorkspace }] = await Promise.all([
      context.ledger.read(),
      import("./refresh.js"),
    ]);
    return refreshWorkspace(
      context,
      snapshot,
      (await findRefreshable(context, snapshot, options)).path,
      options,
    );
  },
});
