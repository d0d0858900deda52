import { AwbsError, hasCode, rethrowBug } from "../../base/errors.js";
import { findChangeset, saveChangeset, type Changeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { landingReport } from "../../context/reports.js";
import { earlierReceipt, submit } from "../../context/signing.js";
import { parsePathMap } from "../../context/user-paths.js";
import type {
  ApplyOptions,
  ApplyRequest,
  ApplyResult,
  Change,
  ErrorReport,
  Outcome,
} from "../../format/types.js";
import { storeObjects } from "../../git/pack.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { LedgerState } from "../../ledger/state.js";
import { tidyBranch } from "../branch/base.js";
import { editedCheckWarnings } from "../prospects/check-failure.js";
import { proposalOf, supersededWarnings, withWayOn, type Proposal } from "../prospects/prospects.js";
import { hasRuns } from "../run-record/saved-run.js";
import type { Collected } from "../view/collect.js";
import { rememberMessage } from "../view/messages.js";
import { submitLanding } from "./submit.js";

export const applyTerms = (
  context: Context,
  { message, approve, merge, map, branch }: ApplyOptions,
  changes?: readonly Change[],
): Omit<ApplyRequest, "changesetId" | "commit"> => ({
  message,
  author: context.repo.user,
  approve: approve || undefined,
  merge: merge || undefined,
  branch: tidyBranch(branch),
  map: map?.length ? parsePathMap(context, map, changes) : undefined,
});

/** A changeset that edits what a check runs could pass by weakening the check. */
async function checkWarnings(state: LedgerState, { operation }: Outcome): Promise<ErrorReport[]> {
  if (operation?.type !== "apply") return [];
  const policy = await state.file("policy");
  return editedCheckWarnings(policy, operation.changes).map((warning) => warning.toJSON());
}

/** The authority says what is wrong with a changeset that is missing or damaged. */
export const readableChangeset = ({ repo }: Context, changesetId: string): Promise<Changeset | void> =>
  findChangeset(repo, changesetId).catch(rethrowBug);

/** The result for a changeset that was pending. Its run, if it has one, ends with it. */
export async function reportStored(
  context: Context,
  state: LedgerState,
  changesetId: string,
  proposal: Proposal | void,
  outcome: Outcome,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const result = await landingReport(context, changesetId, outcome, options);
  const superseded = proposal && outcome.operation ? await supersededWarnings(context, proposal) : [];
  const warnings = [
    ...result.warnings,
    ...superseded.map((warning) => warning.toJSON()),
    ...(await checkWarnings(state, outcome)),
  ];
  if (!options.dryRun && hasRuns(context))
    warnings.push(...(await (await import("../kept-runs/kept.js")).endRunThatLanded(context, result)));
  return { ...result, warnings };
}

export async function applyStored(
  context: Context,
  { state }: Snapshot,
  changesetId: string,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const changeset = await readableChangeset(context, changesetId);
  const params = {
    ...applyTerms(context, options, changeset?.manifest.changes),
    changesetId,
    commit: changeset?.commit,
  };
  try {
    const outcome = await submitLanding(context, state, "apply", params, options);
    return await reportStored(
      context,
      state,
      changesetId,
      changeset && proposalOf(changeset),
      outcome,
      options,
    );
  } catch (error) {
    throw error instanceof AwbsError && changeset
      ? await withWayOn(context, error, changeset.manifest.viewId, params)
      : error;
  }
}

/** The changeset gets a ref only if it outlives this call: when it is refused, waits for checks, or lands in part. */
export async function applyCollected(
  context: Context,
  { state }: Snapshot,
  { changeset, batch, view, record }: Collected,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const { repo } = context;
  const { dryRun } = options;
  const terms = applyTerms(context, options, changeset.manifest.changes);
  const { changesetId, viewId, status, violations, skipped } = changeset.manifest;
  // The first try of `apply --refresh` has left a successor with no changes, so a repeat asks about what that try landed.
  const first = await earlierReceipt(state, options);
  if (
    first?.changesetId &&
    first.viewId === view.contract.predecessor &&
    changeset.manifest.changes.length === 0
  ) {
    const repeated = await submit(context, "apply", { ...terms, changesetId: first.changesetId }, options);
    return landingReport(context, first.changesetId, repeated, options);
  }
  let kept = dryRun || (await state.blobOf("changesets", changesetId)) !== undefined;
  const keep = async (): Promise<void> => {
    if (!kept) await saveChangeset(repo, batch, changeset);
    if (!kept) await rememberMessage(context, record, options.message);
    kept = true;
  };
  if (status !== "invalid" && violations.length > 0) await keep();
  const params = { ...terms, changesetId, commit: changeset.commit };
  try {
    const outcome = await submitLanding(context, state, "apply", params, options, { batch, keep });
    const result = await landingReport(context, changesetId, outcome, options);
    return {
      ...result,
      viewId,
      skipped,
      warnings: [...result.warnings, ...(await checkWarnings(state, outcome))],
    };
  } catch (error) {
    if (!(error instanceof AwbsError) || hasCode(error, "E_USAGE", "E_LOCKED", "E_IO")) throw error;
    await keep();
    if (dryRun) await storeObjects(repo, batch);
    const { code, message, hint, details } = await withWayOn(context, error, viewId, params);
    throw new AwbsError(
      code,
      message,
      dryRun && details?.mergeable
        ? "It merges cleanly with what has landed, so `--merge` would land it."
        : hint,
      { ...details, changesetId },
    );
  }
}
