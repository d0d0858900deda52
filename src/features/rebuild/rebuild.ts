import { dirname } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { requireController } from "../../context/access.js";
import { closeContext, openContext, type Context } from "../../context/context.js";
import { latestSnapshot } from "../../context/newest-entry.js";
import {
  isUnfinished,
  readRebuild,
  setAsideBy,
  unfinishedFile,
  type Rebuild,
} from "../../context/rebuild-places.js";
import { authorityState, signedFields, submit } from "../../context/signing.js";
import type { DbCleanRebuildOptions, DbCleanRebuildResult, Outcome } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { remove } from "../../system/files.js";
import { ensureHooks } from "../hooks/install.js";
import { planRebuild } from "./plan.js";
import { handOver, putInPlace, replaceDirectory } from "./swap.js";

export async function rebuildDirectory(
  context: Context,
  options: DbCleanRebuildOptions,
): Promise<DbCleanRebuildResult> {
  const { repo, ledger, home, workspace } = context;
  const report = (
    { live, backup, record }: Rebuild,
    outcome: Outcome,
    resumed = false,
  ): DbCleanRebuildResult => ({
    directory: live,
    backup,
    carried: record.carried,
    outsideBranch: record.outsideBranch,
    detachedBranch: record.detachedBranch,
    resumed,
    ...signedFields(outcome, options),
  });
  const top = dirname(repo.commonDir);
  const earlier = setAsideBy(top) ?? readRebuild(top, unfinishedFile);
  if (earlier && isUnfinished(earlier) && !workspace && !options.dryRun) {
    putInPlace(earlier);
    return report(earlier, await finish(context, earlier), true);
  }

  // Whatever would stop the entry must stop the rebuild before it starts.
  requireController(context);
  const snapshot = await latestSnapshot(context, options);
  const trial = await submit(context, "rebuild", {}, { ...options, dryRun: true });
  if (trial.replayed) {
    const nothing = { backup: null, carried: [], outsideBranch: null, detachedBranch: null, resumed: false };
    return { directory: top, ...nothing, ...signedFields(trial, options) };
  }
  const terms = { home, time: context.now(), operationId: options.operationId };
  if (options.dryRun) return report(await planRebuild(ledger, snapshot, terms), trial);
  if ((await authorityState(context, snapshot)) !== "ready") {
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      "A rebuild is recorded in the ledger, and nothing can be signed here.",
      hints.askDoctorAboutKey(),
    );
  }
  const rebuild = await replaceDirectory(ledger, terms);
  return report(rebuild, await finish(context, rebuild));
}

/** The caller may have opened the old directory, so the rest is done in a context of the new one. */
async function finish({ repo, home, controllerToken, now }: Context, rebuild: Rebuild): Promise<Outcome> {
  const { env, onProgress } = repo;
  const context = await openContext(rebuild.live, {
    env,
    onProgress,
    home,
    controllerToken,
    clock: () => new Date(now()),
  });
  try {
    handOver(context.ledger, await context.ledger.head(), rebuild, home);
    const outcome = await submit(context, "rebuild", {}, { operationId: rebuild.record.operationId });
    const warnings = await context.repo.writeLock.hold(() => ensureHooks(context.repo, home));
    remove(unfinishedFile(rebuild.live));
    return { ...outcome, replayed: false, warnings: [...outcome.warnings, ...warnings] };
  } catch (error) {
    if (!(error instanceof AwbsError)) throw error;
    throw new AwbsError(
      error.code,
      `The clean directory is in place, but that is not recorded yet. ${error.message}`,
      hints.finishRebuild(error.hint),
    );
  } finally {
    await closeContext(context);
  }
}
