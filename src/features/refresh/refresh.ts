// A refresh is prepared outside the workspace, then signed, then carried out. The signature decides: without it
// the workspace is untouched, and with it whichever command next opens the workspace finishes the job.
import { randomUUID } from "node:crypto";
import { branchAfter } from "../../authority/target.js";
import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { manifestOf } from "../../context/manifest.js";
import { earlierReceipt, signedFields, submit, unsigned } from "../../context/signing.js";
import type { Outcome, ViewRefreshOptions, ViewRefreshResult, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";
import type { Snapshot } from "../../ledger/ledger.js";
import {
  requireRefreshable,
  requireView,
  successorScope,
  widenedScope,
  type Widening,
} from "../../ledger/views.js";
import { conflictViolation, unresolved } from "../../workspace/conflicts.js";
import { readManifest, replaceManifest } from "../../workspace/manifest.js";
import { agentCommandUnderWay } from "../../workspace/own-branch.js";
import { baseFor, staleBranchWarnings } from "../branch/base.js";
import { takeFetched } from "../follow/upstream.js";
import { finishSignedRefresh, releaseRefresh } from "../refresh-journal/journal.js";
import { liveFiles } from "../run-record/live-files.js";
import { findView, findWorkspace } from "../view/collect.js";
import { prepareRefresh } from "./prepare.js";

interface Options extends Pick<ViewRefreshOptions, "merge" | "operationId" | "expect" | "dryRun"> {
  /** The caller is the run that holds the workspace, and its command has not started. */
  isHeld?: boolean;
  /** Makes it a grant of these paths. An open view then keeps its base. */
  grant?: Widening;
}

/** The workspace of the view that the options name. */
export async function findRefreshable(
  context: Context,
  snapshot: Snapshot,
  options: ViewRefreshOptions,
): Promise<WorkspaceRecord> {
  const { state } = snapshot;
  let { viewId, record } = await findView(context, snapshot, options);
  if (!record) {
    // A repeated request names the view that the first one replaced.
    const successor = (await earlierReceipt(state, options))?.viewId;
    if (successor && (await state.view(successor))?.contract.predecessor === viewId)
      ({ viewId, record } = await findView(context, snapshot, { viewId: successor }));
  }
  if (record) return record;
  const view = await requireView(state, viewId);
  requireRefreshable(view);
  throw new AwbsError(
    "E_WORKSPACE",
    `View ${shortId(viewId)} has no workspace here: it was removed, or has been refreshed already.`,
    hints.nameWorkspace(),
  );
}

export async function refreshWorkspace(
  context: Context,
  known: Snapshot,
  workspace: string,
  options: Options,
): Promise<ViewRefreshResult> {
  const { snapshot, warnings: upstreamWarnings } = await takeFetched(context, known, options);
  const { head, state } = snapshot;
  const { record, view } = await findWorkspace(context, snapshot, workspace);
  const { contract } = view;
  const { grant } = options;
  const keepsBase = grant !== undefined && view.state === "open";
  const baseCommit = keepsBase
    ? contract.baseCommit
    : await baseFor(context, snapshot, branchAfter(view), options);
  const { hidden: policyHidden } = await state.file("policy");
  const viewId = randomUUID();
  const sign = (predecessor: string, dryRun = options.dryRun): Promise<Outcome> => {
    const request = { predecessor, viewId, baseCommit, policyHidden };
    return grant
      ? submit(context, "view-grant", { ...request, ...grant }, { ...options, dryRun })
      : submit(context, "view-refresh", request, { ...options, dryRun });
  };
  const unchanged = (outcome: Outcome, predecessor: string | null): ViewRefreshResult => ({
    viewId: contract.viewId,
    predecessor,
    workspace: record.path,
    baseCommit: contract.baseCommit,
    changes: [],
    merged: [],
    conflicts: unresolved(record.path, record.conflicts).map(conflictViolation),
    ...signedFields(outcome, options),
  });
  const used = await earlierReceipt(state, options);
  if (used) {
    const predecessor = (used.viewId === contract.viewId && contract.predecessor) || contract.viewId;
    return unchanged(await sign(predecessor), predecessor);
  }
  requireRefreshable(view, context.now());
  const inherited = successorScope(contract, policyHidden);
  const scope = grant ? widenedScope(inherited, grant) : inherited;
  if (
    view.state === "open" &&
    contract.baseCommit === baseCommit &&
    canonicalJson(scope) === canonicalJson(contract.scope)
  ) {
    const outcome =
      options.expect === undefined ? unsigned(head.entry.trustedCommit) : await sign(contract.viewId, true);
    if (!options.dryRun && !record.mounted && !readManifest(record.path))
      await context.repo.withScratch(async (scratch) =>
        replaceManifest(record.path, manifestOf(context, contract), scratch),
      );
    return unchanged(outcome, null);
  }
  if (!options.isHeld)
    await requireQuiet(
      context,
      record,
      keepsBase && canonicalJson(inherited) === canonicalJson(contract.scope),
    );
  requireNoGitCommand(record);

  const { journal, entries, changes, merged } = await prepareRefresh(
    context,
    snapshot,
    { record, view },
    { viewId, baseCommit, scope },
    { ...options, keepsBase },
  );
  const outcome = await sign(contract.viewId).catch(async (error: unknown) => {
    await warningsOf(() => releaseRefresh(context, record, journal));
    throw error;
  });
  let { conflicts } = journal;
  // It has happened now. What fails from here on is left to the next command that opens the workspace.
  const warnings = await warningsOf(async () => {
    if (!options.dryRun)
      conflicts = (await finishSignedRefresh(context, record, { viewId, entries })).conflicts ?? [];
  });
  return {
    viewId,
    predecessor: contract.viewId,
    workspace: record.path,
    baseCommit,
    changes,
    merged,
    conflicts: conflicts.map(conflictViolation),
    ...signedFields(
      {
        ...outcome,
        warnings: [
          ...upstreamWarnings,
          ...(await staleBranchWarnings(context, snapshot, branchAfter(view), baseCommit)),
          ...outcome.warnings,
          ...warnings,
        ],
      },
      options,
    ),
  };
}

/** A grant that only adds files can be made under a running command, if this process can reach its files. */
async function requireQuiet(context: Context, record: WorkspaceRecord, onlyAdds: boolean): Promise<void> {
  if (!onlyAdds || (record.mounted && !liveFiles(context, record)))
    await context.registry.requireNoRunner(record);
}

function requireNoGitCommand({ path }: WorkspaceRecord): void {
  const command = agentCommandUnderWay(path);
  if (!command) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `A ${command} is under way in ${printable(path)}.`,
    `Finish it there, or run \`git ${command} --abort\`; then run the command again.`,
  );
}
