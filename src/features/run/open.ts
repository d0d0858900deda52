// The first step of a run: a new view, its workspace and the saved record.
import type { Context } from "../../context/context.js";
import type { SavedRun, ViewCreateResult, WorkspaceRecord } from "../../format/types.js";
import { processName } from "../../system/process-identity.js";
import { agentTerms } from "../clients/choose.js";
import { giveDownloads } from "../job/downloads.js";
import { planJob, type Execute } from "../job/execute.js";
import { chooseMount, fillWorkspace, stageLease } from "../job/files.js";
import type { JobOptions } from "../job-plan/job.js";
import type { Stage } from "../job-plan/stage.js";
import { privateHomeOf, removeHome } from "../run-record/home.js";
import { saveRun } from "../run-record/saved-run.js";
import type { SetupLayer } from "../setup/layer.js";
import { setUpView } from "../setup/views.js";
import { makeView, type Fill, type PlannedView } from "../view/create.js";
import { viewOptionsOf } from "./options.js";

/** A run whose workspace this process holds, and whose command is ready to start. */
export interface OpenRun {
  saved: SavedRun;
  record: WorkspaceRecord;
  execute: Execute;
  /** What the user is told before the command starts. */
  notices?: string[];
}

/** There is no `run` after a dry run, or when an earlier request with the same operation id made the view. */
export async function openRun(
  context: Context,
  options: JobOptions,
  stage: Stage,
  signal: AbortSignal | undefined,
): Promise<{ view: ViewCreateResult; run?: OpenRun }> {
  const { registry, prefix } = context;
  let opened: Omit<OpenRun, "record"> | undefined;
  let layer: SetupLayer | undefined;
  const setUp = async (planned: PlannedView): Promise<void> => {
    const atOwnPath = !options.noSandbox && process.platform === "linux";
    const terms = { lease: stageLease(context, stage), options, signal, atOwnPath };
    layer = await setUpView(context, planned, terms);
  };
  const fill: Fill = async (_, filling) => {
    const { manifest } = filling;
    const runId = manifest.viewId;
    const mounted = await chooseMount(context, options, filling, stage);
    const record: WorkspaceRecord = { ...filling.record, runId, runner: processName() };
    if (mounted) record.mounted = true;
    if (options.message) record.described = { viewId: runId, message: options.message };
    registry.save(record);
    const files = await fillWorkspace(context, { ...filling, record }, stage, options);
    await filling.edit?.(record);
    const home = privateHomeOf(context, runId);
    // No view is made if anything is refused from here on.
    stage.defer(() => registry.filedAt(record.path)?.runId === runId || removeHome(context, runId));
    if (layer && !options.noSandbox) await giveDownloads(layer.directory, home, record);
    const execute = await planJob(context, { kind: "run", options, record, manifest, prefix, home, stage });
    opened = { execute, saved: { formatVersion: 1, runId, startedAt: context.now(), prefix, options } };
    saveRun(context, opened.saved);
    return files;
  };
  const sandboxTerms = options.noSandbox ? {} : { standalone: true };
  const view = await makeView(
    context,
    { ...viewOptionsOf(options), ...sandboxTerms, ...agentTerms(context, options) },
    { fill, setUp },
  );
  if (!opened || view.replayed) return { view };
  return { view, run: { ...opened, record: registry.require(view.workspace!) } };
}
