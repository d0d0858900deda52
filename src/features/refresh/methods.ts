import { method } from "../../context/method.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";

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
    const { path } = await findRefreshable(context, snapshot, options);
    const result = await refreshWorkspace(context, snapshot, path, options);
    const record = context.registry.filedAt(path);
    // A run sets up again when it is resumed, with its own options.
    if (options.dryRun || !record?.layer || record.runId) return result;
    const failures = await warningsOf(async () => {
      const setup = await (await import("../setup/renew.js")).renewSetupOfView(context, record);
      if (setup) result.setup = setup;
    });
    for (const failure of failures)
      result.warnings.push({ ...failure, hint: `${failure.hint} ${hints.refreshToSetUpAgain(path)}` });
    return result;
  },
});
