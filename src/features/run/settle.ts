// What follows the command: its work becomes a changeset and lands if it should, and the run is kept or removed.
import { toAwbsError, type AwbsError } from "../../base/errors.js";
import { saveChangeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { submit } from "../../context/signing.js";
import type { RunResult, SavedRun } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { scopeViolation } from "../../rules/contract.js";
import { applyCollected } from "../land/apply.js";
import { landingStateOf } from "../prospects/prospects.js";
import { holdsConversation } from "../run-record/home.js";
import { saveRun } from "../run-record/saved-run.js";
import { collectWorkspace, type Collected } from "../view/collect.js";
import { removeWorkspace } from "../view/remove.js";
import type { OpenRun } from "./open.js";

/** A shell's exit statuses for a command that could not be started. */
const NOT_STARTED = [126, 127];

export async function collectRun(
  context: Context,
  { saved, record }: OpenRun,
  { run }: RunResult,
): Promise<Collected> {
  const { message, meta: metadata } = saved.options;
  const terms = { workspace: record.path, message, metadata, run: run!, store: true };
  return collectWorkspace(context, await context.ledger.read(), terms);
}

/** It fills in `result` as it goes, so that the result is also right when a refusal is thrown. */
export async function settleRun(
  context: Context,
  saved: SavedRun,
  collected: Collected,
  result: RunResult,
): Promise<void> {
  const { viewId, changesetId, status, changes, violations, skipped } = collected.changeset.manifest;
  Object.assign(result, { viewId, status, changes, violations, skipped });
  let refusal: AwbsError | undefined;
  try {
    await landOrSave(context, saved, collected, result);
  } catch (error) {
    refusal = toAwbsError(error);
  }
  const isHeld = result.commit !== null || !!(await context.repo.refs.read(PENDING_REFS + changesetId));
  if (isHeld && changes.length > 0) result.changesetId = changesetId;
  const mayGo = !refusal || isHeld || changes.length === 0;
  const tidy = async (): Promise<void> => {
    if (mayGo && !isWorthKeeping(context, saved, collected, result))
      return removeRun(context, saved, collected, result);
    if (result.changesetId && !result.commit) saveRun(context, { ...saved, changesetId });
  };
  result.warnings.push(...(await warningsOf(tidy)));
  if (refusal) throw refusal;
  // The way on depends on whether the run is kept, so this comes last.
  const foresee = async (): Promise<void> => {
    const pending = { changesetId, viewId, commit: collected.changeset.commit };
    result.landing = await landingStateOf(context, await context.ledger.read(), pending, undefined);
  };
  if (result.changesetId && !result.commit) result.warnings.push(...(await warningsOf(foresee)));
}

async function landOrSave(
  context: Context,
  { options }: SavedRun,
  collected: Collected,
  result: RunResult,
): Promise<void> {
  const { message, map, merge, skipChecks, jobs, resume, operationId } = options;
  const { status, changes, violations } = collected.changeset.manifest;
  const lands = options.apply && result.run!.exitStatus === 0 && !result.interrupted;
  const hasWork = changes.length > 0;
  if (lands && !hasWork && status === "invalid") throw scopeViolation(violations);
  // A --map of something that the command did not make is refused by the landing.
  if (!lands || !(hasWork || map?.length)) {
    if (hasWork) await saveChangeset(context.repo, collected.batch, collected.changeset);
    return;
  }
  const landing = await applyCollected(context, await context.ledger.read(), collected, {
    message,
    map,
    merge,
    skipChecks,
    jobs,
    // --expect named this commit when the run started. A name such as `main` may mean another commit by now.
    expect: options.expect && result.trustedCommit,
    // The operation id of a new run has made its view.
    operationId: resume === undefined ? undefined : operationId,
  });
  const { commit, checkout, checkoutPaths, checkoutReason, entryHash, trustedCommit } = landing;
  Object.assign(result, { commit, checkout, checkoutPaths, checkoutReason, entryHash, trustedCommit });
  if (landing.hint !== undefined) Object.assign(result, { branch: landing.branch, hint: landing.hint });
  const { checks, skippedChecks } = landing;
  Object.assign(result, checks && { checks }, skippedChecks && { skippedChecks });
  result.changes = landing.changes;
  result.warnings.push(...landing.warnings);
}

/** A run is kept unless it has landed, or has left nothing that a second round could use. */
function isWorthKeeping(
  context: Context,
  { runId, options }: SavedRun,
  { record }: Collected,
  result: RunResult,
): boolean {
  const { commit, changes, violations, run, interrupted } = result;
  if (options.discard || options.keep || commit) return !options.discard && !!options.keep;
  const hasFailed = interrupted !== null || (run!.exitStatus !== 0 && !NOT_STARTED.includes(run!.exitStatus));
  const isResumed = options.resume !== undefined && !(options.apply && run!.exitStatus === 0);
  const findings = changes.length + violations.length + (record.requests?.length ?? 0);
  return findings > 0 || hasFailed || isResumed || holdsConversation(context, runId);
}

async function removeRun(
  context: Context,
  saved: SavedRun,
  collected: Collected,
  result: RunResult,
): Promise<void> {
  const { viewId, changesetId } = result;
  const snapshot = await context.ledger.read();
  const terms = { collected, force: true, discard: saved.options.discard, isHeld: true, dropsHome: true };
  result.trash = (await removeWorkspace(context, snapshot, collected.record, terms)).trash;
  result.kept = null;
  const { changesetId: ofEarlierRound, ...landed } = saved;
  if (changesetId && !result.commit) saveRun(context, { ...saved, changesetId });
  else if (result.commit && ofEarlierRound) saveRun(context, landed);
  // A view stays open only for a changeset that waits to land.
  if (!changesetId && !saved.changesetId && (await snapshot.state.blobOf("open-views", viewId)))
    await submit(context, "view-revoke", { viewId, reason: "The run changed nothing" }, {});
}
