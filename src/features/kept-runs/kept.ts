// A run that has not landed keeps its workspace and its home, until it lands, expires or is discarded.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import type { Context } from "../../context/context.js";
import type { ApplyResult, ErrorReport, SavedRun, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { takeBackLoans } from "../../sandbox/private-home.js";
import { pidOf, processName } from "../../system/process-identity.js";
import { privateHomeOf } from "../run-record/home.js";
import { expiryOf, readRun } from "../run-record/saved-run.js";
import { collectWorkspace } from "../view/collect.js";
import { removeWorkspace } from "../view/remove.js";
import { removeView } from "../view/remove-methods.js";

/** Makes the workspace this process's, so that nobody else resumes, refreshes or removes it. */
export function holdRun(context: Context, { path, runId }: WorkspaceRecord): Promise<WorkspaceRecord> {
  const { repo, registry } = context;
  return repo.writeLock.hold(async () => {
    const record = registry.filedAt(path);
    const id = shortId(runId!);
    if (!record || record.runId !== runId || record.removing)
      throw new AwbsError("E_NOT_FOUND", `Run ${id} has just been removed.`, hints.list("openViews"));
    if (await context.registry.isAtWork(record, "runner")) {
      throw new AwbsError(
        "E_LOCKED",
        `Run ${id} is still going, in process ${pidOf(record.runner!)}.`,
        hints.followRun(runId!),
      );
    }
    const held = { ...record, runner: processName() };
    registry.save(held);
    return held;
  });
}

export function releaseRun({ registry }: Context, { path }: WorkspaceRecord): void {
  const filed = registry.filedAt(path);
  if (filed?.runner !== processName()) return;
  const { runner: _, ...record } = filed;
  registry.save(record);
}

/** Moves expired runs to the trash, and takes from the home of a killed run what it was lent. */
export async function tidyRuns(context: Context): Promise<ErrorReport[]> {
  const warnings: ErrorReport[] = [];
  for (const record of context.registry.all()) {
    const tidy = async (): Promise<void> => {
      const saved = record.runId && readRun(context, record.runId);
      if (!saved || (await context.registry.isAtWork(record, "runner"))) return;
      if (expiryOf(saved) <= context.now())
        await removeView(context, { workspace: record.path, force: true });
      else if (record.runner) await takeBackAfterKill(context, record, saved);
    };
    // Another command may be doing the same, or resuming the run.
    const isRace = ({ code }: ErrorReport): boolean => /^E_(LOCKED|NOT_FOUND|WORKSPACE)$/.test(code);
    warnings.push(...(await warningsOf(tidy)).filter((warning) => !isRace(warning)));
  }
  return warnings;
}

async function takeBackAfterKill(
  context: Context,
  record: WorkspaceRecord,
  { runId }: SavedRun,
): Promise<void> {
  await holdRun(context, record);
  try {
    takeBackLoans(privateHomeOf(context, runId));
  } finally {
    releaseRun(context, record);
  }
}

/** A kept run ends when the last changeset that it made lands whole, unless it was started with `--keep`. */
export const endRunThatLanded = (
  context: Context,
  { viewId, changesetId, dropped }: ApplyResult,
): Promise<ErrorReport[]> =>
  warningsOf(() => viewId && dropped.length === 0 && endRun(context, viewId, changesetId));

async function endRun(context: Context, viewId: string, changesetId: string): Promise<void> {
  const record = context.registry.all().find((each) => each.viewId === viewId);
  const saved = record?.runId && readRun(context, record.runId);
  if (!saved || saved.options.keep || saved.changesetId !== changesetId || !saved.ended) return;
  if (await context.registry.isAtWork(record, "runner")) return;
  const snapshot = await context.ledger.read();
  const collected = await collectWorkspace(context, snapshot, { workspace: record.path, store: false });
  // Someone has edited the workspace since.
  if (collected.changeset.manifest.changesetId !== changesetId) return;
  await removeWorkspace(context, snapshot, record, { collected, dropsHome: true });
}
