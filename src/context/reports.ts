import type { ApplyResult, LedgerAcceptResult, Outcome, ViewReport } from "../format/types.js";
import { diffCommits } from "../git/tree-walk.js";
import { isLanding, landedCommit, landedOn, type Head } from "../ledger/entry.js";
import type { LedgerState, ViewRecord } from "../ledger/state.js";
import { viewState } from "../ledger/views.js";
import { describeChanges } from "../rules/changes.js";
import { checksFor } from "../rules/checks.js";
import { branchFields, landingBranchFields } from "./branch-fields.js";
import type { Context } from "./context.js";
import { checkoutFields, signedFields, type SigningOptions } from "./signing.js";

export async function viewReport(
  state: LedgerState,
  view: ViewRecord,
  workspace: string | undefined,
  now: string,
): Promise<ViewReport> {
  const {
    viewId,
    label = null,
    baseCommit,
    scope,
    mode,
    isolation,
    createdAt,
    expiresAt = null,
  } = view.contract;
  return {
    viewId,
    state: viewState(view, now),
    label,
    baseCommit,
    ...(await branchFields(state, view.contract)),
    scope,
    mode,
    isolation,
    createdAt,
    expiresAt,
    workspace: workspace ?? null,
  };
}

/** The result of any method that lands a changeset. */
export async function landingReport(
  { repo, ledger }: Context,
  changesetId: string,
  outcome: Outcome,
  options: SigningOptions,
): Promise<ApplyResult> {
  const { receipt, operation } = outcome;
  const commit = receipt && landedCommit(receipt);
  const planned = operation && isLanding(operation) ? operation : undefined;
  const isHere = !planned && commit && (await repo.objects.sizeOf(commit)) !== undefined;
  const changes =
    planned?.changes ?? (isHere ? await diffCommits(repo.objects, landedOn(receipt), commit) : []);
  const { state } = await ledger.read();
  const due = planned && options.dryRun && options.skipChecks === undefined;
  const checks = due ? checksFor(await state.file("policy"), changes) : planned?.checks;
  return {
    changesetId,
    viewId: receipt?.viewId ?? (planned?.type === "apply" ? planned.viewId : null),
    commit,
    changes: describeChanges(changes),
    dropped: outcome.dropped ?? [],
    skipped: [],
    ...(checks?.length && { checks: checks.map(({ name }) => name) }),
    ...(planned?.skippedChecks && { skippedChecks: planned.skippedChecks }),
    ...(planned && "proposed" in planned && { merged: true }),
    ...(await landingBranchFields(repo, state, outcome)),
    ...checkoutFields(outcome.checkout),
    ...signedFields(outcome, options),
  };
}

export function chainReport({ chainId, hash, entry }: Head): LedgerAcceptResult {
  return { chainId, entries: entry.sequence + 1, entryHash: hash, trustedCommit: entry.trustedCommit };
}
