import { readPending } from "../../changeset/pending.js";
import { pendingChangesets } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { viewReport } from "../../context/reports.js";
import { authorityState } from "../../context/signing.js";
import type { StatusResult } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { protectedBranchState, upstreamStanding } from "../../remote/upstream.js";
import { allRequests, requestsField } from "../grant/open-requests.js";
import { hooksStatus } from "../hooks/status.js";
import { Queue } from "../land/queue/tickets.js";
import { taskOfView } from "../task/view-task.js";
import { collectWorkspace } from "../view/collect.js";
import { ownView } from "../view/own-view.js";

/** Where the database stands. Opened from a workspace, also that view and what has changed in it. */
export const status = method({
  summary: "Show where the database, or this workspace, stands",
  options: "NoneOptions",
  result: "StatusResult",
  access: "view",
  tool: { name: "status", effect: "reads" },
  async run(context) {
    const { repo, ledger } = context;
    const [snapshot, pending, hooks] = await Promise.all([
      ledger.read(),
      pendingChangesets(repo),
      hooksStatus(repo),
    ]);
    const { head, state } = snapshot;
    const { trustedCommit, sequence } = head.entry;
    const { protectedBranch, follow } = await state.file("policy");
    return {
      chainId: head.chainId,
      trustedCommit,
      authority: await authorityState(context, snapshot),
      entries: sequence + 1,
      entryHash: head.hash,
      protectedBranch,
      ...(follow !== undefined && {
        follow,
        upstreamRewritten: (await upstreamStanding(repo, snapshot))?.relation === "rewritten",
      }),
      branch: await protectedBranchState(repo, snapshot),
      hooks: hooks.state,
      openViews: (await state.blobs("open-views")).size,
      pendingChangesets: pending.size,
      ...(!context.workspace && {
        repository: repo.workTree ?? repo.commonDir,
        queue: new Queue(context).report(),
        ...(await allRequests(context.registry, state)),
      }),
      ...(context.workspace && (await workspaceStatus(context, snapshot))),
    };
  },
});

async function workspaceStatus(context: Context, snapshot: Snapshot): Promise<Partial<StatusResult>> {
  const { record, view, changeset } = await collectWorkspace(context, snapshot, { store: false });
  const own = (await ownView(context))!;
  const { changes, violations, skipped } = own.disclose(changeset.manifest);
  const { picked } = await readPending(context.repo, snapshot.state, ({ manifest }) =>
    own.includes(manifest.viewId) ? [manifest.changesetId] : [],
  );
  return {
    openViews: view.state === "open" ? 1 : 0,
    pendingChangesets: picked.length,
    view: {
      ...(await viewReport(snapshot.state, view, record.path, context.now())),
      ...requestsField(record, view.contract.scope),
    },
    ...(await taskOfView(context, snapshot, view.contract)),
    changes,
    violations,
    skipped,
  };
}
