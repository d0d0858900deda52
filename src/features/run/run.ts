// The course of a run: open a view, execute the command in it, collect its work, and settle what becomes of that.
import { operationIdConflict } from "../../authority/transaction.js";
import { AwbsError, toAwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { branchFields } from "../../context/branch-fields.js";
import type { Context } from "../../context/context.js";
import { checkoutFields, earlierReceipt } from "../../context/signing.js";
import type { Receipt, RunOptions, RunResult, ViewCreateResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { landedCommit } from "../../ledger/entry.js";
import { requireView } from "../../ledger/views.js";
import { scopeViolation } from "../../rules/contract.js";
import type { Attachment, Started } from "../../sandbox/launch.js";
import { namespaceFor } from "../job/network.js";
import { makePipes } from "../job/pipes.js";
import { withStage, type Stage } from "../job-plan/stage.js";
import { findRun, type FoundRun } from "../kept-runs/find.js";
import { holdRun, releaseRun, tidyRuns } from "../kept-runs/kept.js";
import { expiryOf, newLog, saveRun } from "../run-record/saved-run.js";
import { wayOn, whereabouts } from "../run-record/way-on.js";
import { removeView } from "../view/remove-methods.js";
import { buildDirectories, inTurn } from "./build-directories.js";
import { openRun, type OpenRun } from "./open.js";
import { checkCombination, usage, withAbsolutePaths, withPreset } from "./options.js";
import { reopenRun, requireKept, requireResumable, resumedOptions } from "./resume.js";
import { collectRun, settleRun } from "./settle.js";

export async function runInView(
  context: Context,
  given: RunOptions,
  attachment: Attachment,
): Promise<RunResult> {
  const { resume, command } = given;
  if (resume !== undefined) return resumeRun(context, await findRun(context, resume), given, attachment);
  if (!command) throw usage("COMMAND is missing.");
  const options = await withPreset(context, withAbsolutePaths({ ...given, command }));
  checkCombination(context, options);
  return withRound(context, options, attachment, async (stage) => {
    const { view, run } = await openRun(context, options, stage, attachment.signal);
    const report = blankReport(view.viewId, view, options, run?.record.mounted ?? false);
    if (!run) return view.replayed ? earlierRun(context, report) : report;
    try {
      return await finishRun(context, run, report, attachment);
    } finally {
      // On a full disk this fails too. The run is then free once this process has ended.
      await warningsOf(() => releaseRun(context, run.record));
    }
  });
}

function withRound<T>(
  context: Context,
  options: RunOptions,
  { signal }: Attachment,
  work: (stage: Stage) => Promise<T>,
): Promise<T> {
  const withHeadStart = (stage: Stage): Promise<T> => {
    // Other processes prepare these while this one fills the view.
    if (!options.dryRun) {
      namespaceFor(context, options, stage);
      void makePipes(context, stage);
    }
    return work(stage);
  };
  return inTurn(context, buildDirectories(context, options), signal, () => withStage(context, withHeadStart));
}

async function resumeRun(
  context: Context,
  found: FoundRun,
  given: RunOptions,
  attachment: Attachment,
): Promise<RunResult> {
  const { saved } = found;
  const { runId } = saved;
  const { head, state } = await context.ledger.read();
  const { trustedCommit } = head.entry;
  const reportOn = async (viewId: string, options: RunOptions): Promise<RunResult> => {
    const { state: now } = await context.ledger.read();
    const { contract } = await requireView(now, viewId);
    const view = {
      viewId,
      baseCommit: contract.baseCommit,
      ...(await branchFields(now, contract)),
      trustedCommit,
      replayed: false,
      dryRun: !!given.dryRun,
      warnings: [],
    };
    return blankReport(runId, view, options, found.record?.mounted ?? false);
  };
  const used = await earlierReceipt(state, given);
  if (used) {
    const isOwnLanding = used.changesetId !== undefined && saved.options.operationId === given.operationId;
    if (!isOwnLanding) throw operationIdConflict(given.operationId!, used);
    return replayed(await reportOn(used.viewId!, saved.options), used);
  }
  if (given.operationId !== undefined && given.operationId === saved.options.operationId)
    throw ranAlready(runId);
  const record = requireKept(found);
  const expected = given.expect && (await context.repo.resolveCommit(given.expect));
  if (expected && expected !== trustedCommit) throw notAsExpected(expected, trustedCommit);
  const { resume: _name, expect: _met, discard, dryRun = false, ...more } = given;
  if (discard && Object.values(more).every((value) => value === undefined)) {
    await removeView(context, { workspace: record.path, force: true, discard, dryRun });
    return reportOn(record.viewId, saved.options);
  }
  const options = resumedOptions(context, found, given);
  checkCombination(context, options);
  await requireResumable(context, record);
  if (options.dryRun) return reportOn(record.viewId, options);
  await holdRun(context, record);
  try {
    return await withRound(context, options, attachment, async (stage) => {
      const run = await reopenRun(context, saved, record.path, options, stage, attachment.signal);
      const report = await reportOn(run.record.viewId, options);
      return finishRun(context, run, { ...report, warnings: run.warnings }, attachment);
    });
  } finally {
    await warningsOf(() => releaseRun(context, record));
  }
}

async function executeRun(
  context: Context,
  { saved, record, execute, notices = [] }: OpenRun,
  result: RunResult,
  attachment: Attachment,
): Promise<void> {
  result.kept = { workspace: record.path, expiresAt: expiryOf(saved) };
  result.log = newLog(context, saved.runId, saved.options.command!);
  const reached = saved.network?.reached ?? [];
  const onStart = (started: Started): void => {
    const { published } = started;
    if (published.length > 0) saveRun(context, { ...saved, network: { published, reached, refused: [] } });
    attachment.onStart?.({
      ...started,
      notices: [...notices, ...started.notices],
      warnings: [...result.warnings, ...started.warnings],
    });
  };
  const { run, interrupted, network, warnings } = await execute(result.log, { ...attachment, onStart });
  saved.ended = { at: context.now(), run, interrupted };
  if (network) saved.network = { ...network, reached: [...new Set([...reached, ...network.reached])] };
  Object.assign(result, { run, interrupted }, network && { network });
  result.kept.expiresAt = expiryOf(saved);
  result.warnings.push(...warnings, ...(await warningsOf(() => saveRun(context, saved))));
}

/** Whatever goes wrong from here on, the error says where the work is. */
async function finishRun(
  context: Context,
  run: OpenRun,
  result: RunResult,
  attachment: Attachment,
): Promise<RunResult> {
  const { saved, record } = run;
  try {
    await executeRun(context, run, result, attachment);
    const collected = await collectRun(context, run, result);
    if (attachment.signal?.aborted) result.interrupted ??= "SIGTERM";
    await settleRun(context, saved, collected, result);
  } catch (thrown) {
    const error = toAwbsError(thrown);
    const hint = `${whereabouts(result)} ${wayOn(context, error, result)}`;
    const details = { ...error.details, ...result, ...(result.kept && { workspace: record.path }) };
    throw Object.assign(new AwbsError(error.code, error.message, hint, details), { cause: error.cause });
  }
  if (result.status === "invalid") result.hint = wayOn(context, scopeViolation(result.violations), result);
  result.warnings.push(...(await tidyRuns(context)));
  return result;
}

type Opening = Pick<
  ViewCreateResult,
  "viewId" | "baseCommit" | "baseBranch" | "branch" | "trustedCommit" | "replayed" | "dryRun" | "warnings"
>;

function blankReport(runId: string, view: Opening, options: RunOptions, mounted: boolean): RunResult {
  const { viewId, baseCommit, baseBranch, branch, trustedCommit, replayed, dryRun, warnings } = view;
  const { label, message } = options;
  return {
    runId,
    viewId,
    baseCommit,
    baseBranch,
    branch,
    ...(label !== undefined && { label }),
    ...(message !== undefined && { message }),
    sandboxed: !options.noSandbox,
    mounted,
    run: null,
    interrupted: null,
    log: null,
    changesetId: null,
    status: null,
    changes: [],
    violations: [],
    skipped: [],
    commit: null,
    ...checkoutFields(undefined),
    entryHash: null,
    trustedCommit,
    kept: null,
    trash: null,
    replayed,
    dryRun,
    warnings,
  };
}

function replayed(report: RunResult, receipt: Receipt): RunResult {
  const { changesetId = null, entryHash } = receipt;
  return { ...report, changesetId, entryHash, commit: landedCommit(receipt), replayed: true };
}

/** An operation id runs its command once. Only a run that landed has an answer to repeat. */
async function earlierRun(context: Context, report: RunResult): Promise<RunResult> {
  const { state, receipt } = await requireView((await context.ledger.read()).state, report.viewId);
  if (state === "applied") return replayed(report, receipt);
  throw ranAlready(report.viewId);
}

const ranAlready = (viewId: string): AwbsError =>
  new AwbsError(
    "E_OPERATION_ID_CONFLICT",
    `That operation id has already started run ${shortId(viewId)}, which did not land.`,
    hints.resumeOrUseAnotherId(viewId),
    { viewId },
  );

const notAsExpected = (expected: string, trustedCommit: string): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `The trusted commit is ${shortId(trustedCommit)}, not ${shortId(expected)} as expected, so the run was not resumed.`,
    hints.seeWhatLanded(),
    { trustedCommit },
  );
