// A refresh is prepared outside the workspace, then signed, then carried out. The signature decides: without it
// the workspace is untouched, and with it whichever command next opens the workspace finishes the job.
import { randomUUID } from "node:crypto";
import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { printable } from "../../base/text.js";
import type { Outcome, ViewRefreshOptions, ViewRefreshResult, WorkspaceRecord } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireRefreshable, successorScope } from "../../ledger/views.js";
import { conflictViolation, unresolved } from "../../workspace/conflicts.js";
import { readManifest, replaceManifest } from "../../workspace/manifest.js";
import { commandUnderWay } from "../../workspace/own-branch.js";
import { findWorkspace } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { finishSignedRefresh, releaseRefresh } from "./journal.js";
import { prepareRefresh } from "./prepare.js";
import { earlierReceipt, signedFields, submit, unsigned } from "../../context/signing.js";
import { manifestOf } from "../view/create.js";
import { branchAfter } from "../../authority/target.js";
import { baseFor } from "../branch/base.js";
import { takeFetched } from "../follow/upstream.js";

interface Options extends Pick<ViewRefreshOptions, "merge" | "operationId" | "expect" | "dryRun"> {
  /** The caller is the run that holds the workspace, and its command has not started. */
  isHeld?: boolean;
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
  const baseCommit = await baseFor(context, snapshot, branchAfter(view), options);
  const { hidden: policyHidden } = await state.file("policy");
  const viewId = randomUUID();
  const sign = (predecessor: string, dryRun = options.dryRun): Promise<Outcome> =>
    submit(
      context,
      "view-refresh",
      { predecessor, viewId, baseCommit, policyHidden },
      { ...options, dryRun },
    );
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
  const scope = successorScope(contract, policyHidden);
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
  if (!options.isHeld) await context.registry.requireNoRunner(record);
  requireIdleCopy(record);

  const { journal, entries, changes, merged } = await prepareRefresh(
    context,
    snapshot,
    { record, view },
    { viewId, baseCommit, scope },
    options,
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
      { ...outcome, warnings: [...upstreamWarnings, ...outcome.warnings, ...warnings] },
      options,
    ),
  };
}

function requireIdleCopy({ path, mounted }: WorkspaceRecord): void {
  if (mounted) {
    throw new AwbsError(
      "E_WORKSPACE",
      `${printable(path)} was mounted by \`run\`, and holds only the changed files.`,
      "Collect or apply it as it is, with `--workspace DIR`.",
    );
  }
  const command = commandUnderWay(path);
  if (!command) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `A ${command} is under way in ${printable(path)}.`,
    `Finish it there, or run \`git ${command} --abort\`; then refresh again.`,
  );
}
