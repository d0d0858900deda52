// Takes a kept run up again: the same workspace and home, and the same options unless new ones are given.
import { isDeepStrictEqual } from "node:util";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { count, listSome, printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { manifestOf } from "../../context/manifest.js";
import { optionsSchemas } from "../../format/generated/options.js";
import type { Contract, ErrorReport, RunOptions, SavedRun, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { requireRefreshable } from "../../ledger/views.js";
import { planJob } from "../job/execute.js";
import { stageLease } from "../job/files.js";
import type { JobOptions } from "../job-plan/job.js";
import type { Stage } from "../job-plan/stage.js";
import type { FoundRun } from "../kept-runs/find.js";
import { refreshWorkspace } from "../refresh/refresh.js";
import { privateHomeOf } from "../run-record/home.js";
import { saveRun } from "../run-record/saved-run.js";
import { renewSetupOfRun, renewSources } from "../setup/renew.js";
import { findWorkspace } from "../view/collect.js";
import { rememberMessage } from "../view/messages.js";
import { buildDirectories } from "./build-directories.js";
import type { OpenRun } from "./open.js";
import { flagOf, openedBy, withAbsolutePaths } from "./options.js";

/** These say what one round does, so the next round does not inherit them. */
const OF_ONE_ROUND =
  "resume refresh merge message apply skipChecks jobs discard operationId expect dryRun".split(" ");

/** Whether the option made the workspace or its contract, so that it cannot change. */
const isFixed = (name: string): boolean =>
  (name === "files" || Object.hasOwn(optionsSchemas.ViewCreateOptions.properties, name)) &&
  !OF_ONE_ROUND.includes(name);

export function resumedOptions(
  { prefix }: Context,
  { saved, record }: FoundRun,
  given: RunOptions,
): JobOptions {
  const id = shortId(saved.runId);
  const earlier: Record<string, unknown> = { ...saved.options };
  const fresh = Object.entries(withAbsolutePaths(given)).filter(([, value]) => value !== undefined);
  for (const [name, value] of fresh) {
    if (!isFixed(name) || isDeepStrictEqual(value, earlier[name])) continue;
    throw new AwbsError(
      "E_USAGE",
      `A resumed run keeps its view and its workspace, so ${flagOf(name)} cannot change.`,
      name === "read" || name === "write"
        ? hints.grantBeforeResume(record!.viewId, { [name]: value as string[] })
        : hints.leaveOptionOut(saved.changesetId),
    );
  }
  for (const name of OF_ONE_ROUND) delete earlier[name];
  // Each of these takes the place of the other.
  if (given.noNetwork) delete earlier.hostNetwork;
  if (given.noSandbox) delete earlier.lock;
  if (given.hostNetwork) for (const name of ["noNetwork", "allowHost", "publish"]) delete earlier[name];
  const options = { ...earlier, ...Object.fromEntries(fresh) } as unknown as JobOptions;
  if (options.map?.length && prefix !== saved.prefix) {
    throw new AwbsError(
      "E_USAGE",
      `The paths of --map start in the directory in which run ${id} was started.`,
      `Resume it from there: ${printable(saved.prefix || "the top of the work tree")}.`,
    );
  }
  if (!options.noSandbox || !record!.mounted) return options;
  throw new AwbsError(
    "E_USAGE",
    `The view of run ${id} is mounted, which needs the sandbox.`,
    "Leave --no-sandbox out.",
  );
}

export function requireKept({ saved, record }: FoundRun): WorkspaceRecord {
  if (record) return record;
  const { runId, changesetId } = saved;
  throw new AwbsError(
    "E_NOT_FOUND",
    `Run ${shortId(runId)} is no longer kept: it landed, changed nothing, expired or was removed.`,
    changesetId
      ? hints.runAgainFrom(changesetId)
      : "Start a new run. With --keep, a run can be resumed even after it has landed.",
  );
}

/** Refuses a run whose view can no longer land, before its agent does any more work. */
export async function requireResumable(context: Context, { path }: WorkspaceRecord): Promise<Contract> {
  const { view } = await findWorkspace(context, await context.ledger.read(), path);
  return requireRefreshable(view, context.now());
}

/** The caller holds the run. */
export async function reopenRun(
  context: Context,
  earlier: SavedRun,
  workspace: string,
  options: JobOptions,
  stage: Stage,
  signal: AbortSignal | undefined,
): Promise<OpenRun & { warnings: ErrorReport[] }> {
  const { runId, startedAt, prefix, changesetId } = earlier;
  const notices = [`Resuming run ${shortId(runId)}.`];
  const opened = openedBy(options);
  if (opened.length > 0) notices.push(`Its sandbox is opened by ${printable(opened.join(" "))}`);

  const snapshot = await context.ledger.read();
  const hasLanded = (await findWorkspace(context, snapshot, workspace)).view.state === "applied";
  const refreshed =
    options.refresh || hasLanded ? await refresh(context, runId, workspace, options) : undefined;
  notices.push(...(refreshed?.notices ?? []));

  const { record: found, view } = await findWorkspace(context, await context.ledger.read(), workspace);
  const home = privateHomeOf(context, runId);
  const atOwnPath = !options.noSandbox && process.platform === "linux";
  const terms = { lease: stageLease(context, stage), options, signal, atOwnPath, home };
  const { record, notices: ofSetup } = await renewSetupOfRun(context, found, view.contract, terms);
  notices.push(...ofSetup);
  // Other runs may have built there since this one's files were written.
  if (buildDirectories(context, options).length > 0) await renewSources(context, record, view.contract);
  const manifest = manifestOf(context, view.contract);
  const execute = await planJob(context, { kind: "run", options, record, manifest, prefix, home, stage });
  const saved: SavedRun = { formatVersion: 1, runId, startedAt, resumedAt: context.now(), prefix, options };
  if (earlier.network) saved.network = earlier.network;
  if (changesetId && !hasLanded) saved.changesetId = changesetId;
  saveRun(context, saved);
  await rememberMessage(context, record, options.message);
  return { saved, record, execute, notices, warnings: refreshed?.warnings ?? [] };
}

async function refresh(
  context: Context,
  runId: string,
  workspace: string,
  { merge = false }: RunOptions,
): Promise<{ notices: string[]; warnings: ErrorReport[] }> {
  const snapshot = await context.ledger.read();
  try {
    const result = await refreshWorkspace(context, snapshot, workspace, { merge, isHeld: true });
    const { predecessor, baseCommit, conflicts, warnings } = result;
    const paths = conflicts.map(({ path }) => path);
    const notices = [
      ...(predecessor ? [`It now stands on commit ${shortId(baseCommit)}.`] : []),
      ...(paths.length > 0
        ? [`The command has ${count(paths.length, "conflict")} to resolve: ${listSome(paths)}.`]
        : []),
    ];
    return { notices, warnings };
  } catch (error) {
    if (!(error instanceof AwbsError) || error.code !== "E_CONFLICT" || merge) throw error;
    const hint = hints.resolveInRun(runId);
    throw new AwbsError(error.code, error.message, hint, error.details);
  }
}
