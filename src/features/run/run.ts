// The course of a run: make the view, run the command in it, and settle what it left.
import { join } from "node:path";
import { allFinished } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { optionsSchemas } from "../../format/generated/options.js";
import type { RunOptions, RunResult, ViewCreateOptions, ViewCreateResult } from "../../format/types.js";
import { landedCommit } from "../../ledger/entry.js";
import { requireView } from "../../ledger/views.js";
import { launch, type Attachment } from "../../sandbox/launch.js";
import { probeSandbox } from "../../sandbox/probe.js";
import { openingsOf } from "../../sandbox/profiles.js";
import { newRunLog } from "../../sandbox/run-log.js";
import { tryOnce } from "../../sandbox/trials.js";
import { makeDirectory } from "../../system/files.js";
import { processName } from "../../system/process-identity.js";
import { withScratchPath } from "../../system/scratch.js";
import { LayerLease, type Layer } from "../../workspace/layer-cache.js";
import { prepareMount, shouldMount } from "../../workspace/mounting.js";
import { probeOverlay } from "../../workspace/overlay.js";
import { writeAdditions } from "../../workspace/additions.js";
import { applyTerms } from "../land/apply.js";
import type { Context } from "../../context/context.js";
import { planStart, type PlannedStart } from "./start.js";
import { settleRun } from "./settle.js";
import { checkoutFields } from "../../context/signing.js";
import { copyIn, makeView, type Fill } from "../view/create.js";

export async function runInView(
  context: Context,
  options: RunOptions,
  attachment: Attachment,
): Promise<RunResult> {
  checkCombination(context, options);
  makeDirectory(context.home, 0o700);
  // An overlay's work directory must be on the file system of the workspaces.
  return withScratchPath(join(context.home, "tmp"), async (stage) => {
    makeDirectory(stage, 0o700);
    const lease = new LayerLease(context.repo);
    try {
      const { view, start, mounted } = await prepare(context, options, stage, lease);
      const report = blankReport(view, options, mounted);
      if (!start) return view.replayed ? await earlierRun(context, report) : report;
      const { repo, registry } = context;
      const workspace = view.workspace!;
      const { runner: _, ...record } = registry.require(workspace);
      try {
        const log = newRunLog(repo.localDirectory, view.viewId, options.command);
        const ended = await launch(
          { ...start, host: repo.env, stage, log, sandboxed: report.sandboxed },
          attachment,
        );
        report.warnings.push(...start.warnings);
        return await settleRun(context, record, options, { ...report, ...ended, log });
      } finally {
        // What could not be settled is now a workspace like any other.
        if (registry.filedAt(workspace)?.runner) registry.save(record);
      }
    } finally {
      lease.release();
    }
  });
}

/** Whatever can be refused is refused before the command has done any work. */
function checkCombination(context: Context, options: RunOptions): void {
  const { noSandbox, noNetwork, files, out, map, apply } = options;
  const refuse = (message: string): never => {
    throw new AwbsError("E_USAGE", message, "See `git awbs run --help`.");
  };
  if (noSandbox && noNetwork) refuse("--no-network needs the sandbox.");
  if (files === "mount" && (noSandbox || out !== undefined))
    refuse("A view is mounted only in the sandbox, and not with --out.");
  if (map?.length && !apply) refuse("--map says where the work lands, so it needs --apply.");
  applyTerms(context, { map });
}

/** There is no start where no workspace was made. */
async function prepare(
  context: Context,
  options: RunOptions,
  stage: string,
  lease: LayerLease,
): Promise<{ view: ViewCreateResult; start: PlannedStart | undefined; mounted: boolean }> {
  const { repo, registry } = context;
  const sandboxed = !options.noSandbox;
  const openings = openingsOf(repo.env, options);
  const mayMount =
    sandboxed && process.platform === "linux" && options.out === undefined && options.files !== "copy";
  let start: PlannedStart | undefined;
  let layers: Layer[] | undefined;
  const fill: Fill = async (_, filling) => {
    const { record, manifest, additions } = filling;
    const wanted = mayMount && (options.files === "mount" || (await shouldMount(repo, manifest)));
    const [noSandbox, noOverlay] = await allFinished([
      sandboxed && tryOnce(context.home, "sandbox", repo.env, () => probeSandbox(repo.env)),
      wanted &&
        tryOnce(context.home, "overlay", repo.env, () => probeOverlay(join(stage, "trial"), repo.env)),
    ]);
    if (noSandbox) throw noSandbox;
    if (noOverlay && options.files === "mount") throw noOverlay;
    const mounted = wanted && !noOverlay;
    registry.save({ ...record, runner: processName(), ...(mounted && { mounted }) });
    if (mounted) {
      layers = await prepareMount(repo, lease, record, manifest, context.now());
      await writeAdditions(record.path, additions);
    }
    const files = layers ? layers[0]!.files : await copyIn(context, filling);
    start = await planStart(context, { options, openings, record, manifest, layers, stage });
    return files;
  };
  const names = Object.keys(optionsSchemas.ViewCreateOptions.properties);
  const viewOptions: ViewCreateOptions = Object.fromEntries(
    Object.entries(options).filter(([name]) => names.includes(name)),
  );
  const view = await makeView(
    context,
    { ...viewOptions, ...(sandboxed && { standalone: true, mcp: false }) },
    fill,
  );
  return { view, start: view.replayed ? undefined : start, mounted: layers !== undefined };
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
