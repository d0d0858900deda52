// The course of a run: open a view, execute the command in it, collect its work, and settle what becomes of that.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import type { Context } from "../../context/context.js";
import { checkoutFields } from "../../context/signing.js";
import type { RunOptions, RunResult, ViewCreateResult } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { landedCommit } from "../../ledger/entry.js";
import { requireView } from "../../ledger/views.js";
import type { Attachment, Started } from "../../sandbox/launch.js";
import { openingsOf } from "../../sandbox/profiles.js";
import { applyTerms } from "../land/apply.js";
import { checkNetworkOptions, namespaceFor } from "./network.js";
import { openRun, type OpenRun } from "./open.js";
import { newLog, saveRun } from "./saved-run.js";
import { collectRun, settleRun } from "./settle.js";
import { withStage } from "./stage.js";

export async function runInView(
  context: Context,
  options: RunOptions,
  attachment: Attachment,
): Promise<RunResult> {
  checkCombination(context, options);
  return withStage(context, async (stage) => {
    if (!options.dryRun) namespaceFor(context, options, stage);
    const { view, run } = await openRun(context, options, stage);
    const report = blankReport(view, options, run?.record.mounted ?? false);
    if (!run) return view.replayed ? earlierRun(context, report) : report;
    try {
      const ran = await executeRun(context, run, report, attachment);
      return await settleRun(context, run.saved, await collectRun(context, run, ran), ran);
    } finally {
      release(context, run);
    }
  });
}

async function executeRun(
  context: Context,
  { saved, execute }: OpenRun,
  report: RunResult,
  attachment: Attachment,
): Promise<RunResult> {
  const log = newLog(context, saved.runId, saved.options.command);
  const onStart = (started: Started): void => {
    const { published } = started;
    if (published.length > 0)
      saveRun(context, { ...saved, network: { published, reached: [], refused: [] } });
    attachment.onStart?.(started);
  };
  const { run, interrupted, network, warnings } = await execute(log, { ...attachment, onStart });
  saved.network = network;
  saved.ended = { at: context.now(), run, interrupted };
  const unsaved = await warningsOf(async () => saveRun(context, saved));
  return {
    ...report,
    run,
    interrupted,
    log,
    ...(network && { network }),
    warnings: [...report.warnings, ...warnings, ...unsaved],
  };
}

/** A workspace that outlives its run is no longer this process's. */
function release({ registry }: Context, { record: { path } }: OpenRun): void {
  const filed = registry.filedAt(path);
  if (!filed?.runner) return;
  const { runner: _, ...record } = filed;
  registry.save(record);
}

/** Whatever can be refused is refused before the command has done any work. */
function checkCombination(context: Context, options: RunOptions): void {
  const { noSandbox, files, out, map, apply } = options;
  const refuse = (message: string): never => {
    throw new AwbsError("E_USAGE", message, "See `git awbs run --help`.");
  };
  checkNetworkOptions(options);
  if (files === "mount" && (noSandbox || out !== undefined))
    refuse("A view is mounted only in the sandbox, and not with --out.");
  if (map?.length && !apply) refuse("--map says where the work lands, so it needs --apply.");
  applyTerms(context, { map });
  openingsOf(context.repo.env, options);
}

function blankReport(view: ViewCreateResult, options: RunOptions, mounted: boolean): RunResult {
  const { viewId, baseCommit, trustedCommit, replayed, dryRun, warnings } = view;
  const { label, message } = options;
  return {
    viewId,
    baseCommit,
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
    trash: null,
    replayed,
    dryRun,
    warnings,
  };
}

/** An operation id runs its command once. Only a run that landed has an answer to repeat. */
async function earlierRun(context: Context, report: RunResult): Promise<RunResult> {
  const { state, receipt } = await requireView((await context.ledger.read()).state, report.viewId);
  if (state === "applied") {
    const { changesetId = null, entryHash } = receipt;
    return { ...report, changesetId, entryHash, commit: landedCommit(receipt) };
  }
  throw new AwbsError(
    "E_OPERATION_ID_CONFLICT",
    `That operation id has already started a run, in view ${shortId(report.viewId)}, which has not landed.`,
    "`git awbs changeset list` and `git awbs view list` show what it left. To run again, give another id.",
    { viewId: report.viewId },
  );
}
