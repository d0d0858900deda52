import { AwbsError } from "../../base/errors.js";
import { requireNoPath } from "../../base/ids.js";
import { requireChangeset, resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { withScratchObjects } from "../../context/scratch-objects.js";
import type { ApplyOptions, ApplyResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { refreshView } from "../refresh/methods.js";
import { collectWorkspace } from "../view/collect.js";
import { applyCollected, applyStored } from "./apply.js";

export const apply = method({
  summary: "Land changesets that keep their contracts and pass the checks",
  options: "ApplyOptions",
  result: "ApplyResult",
  access: "signs",
  tool: {
    name: "apply",
    effect: "destroys",
    advice: "Give the id of the one that you reviewed.",
    without: ["skipChecks"],
  },
  async run(context, options) {
    if (options.all || options.changesetIds?.length)
      return (await import("./apply-many.js")).applyMany(context, options);
    const writesObjects = options.dryRun && options.workspace !== undefined;
    const result = await (writesObjects
      ? withScratchObjects(context, (scratch) => applyOne(scratch, options))
      : applyOne(context, options));
    return options.refresh && !options.dryRun ? withRefresh(context, result, options) : result;
  },
});

/** What has landed stays landed, so a refresh that fails is a warning. */
async function withRefresh(
  context: Context,
  result: ApplyResult,
  { workspace }: ApplyOptions,
): Promise<ApplyResult> {
  const warnings = await warningsOf(async () => {
    const viewId =
      result.viewId ?? (await requireChangeset(context.repo, result.changesetId)).manifest.viewId;
    const refreshed = await refreshView(context, workspace === undefined ? { viewId } : { workspace });
    const {
      entryHash: _entry,
      trustedCommit: _commit,
      replayed: _replayed,
      dryRun: _dry,
      warnings: late,
      ...report
    } = refreshed;
    result.refreshed = report;
    result.warnings.push(...late);
  });
  return { ...result, warnings: [...result.warnings, ...warnings] };
}

async function applyOne(context: Context, options: ApplyOptions): Promise<ApplyResult> {
  const { repo, ledger } = context;
  if ((options.changesetId === undefined) === (options.workspace === undefined)) {
    throw new AwbsError("E_USAGE", "Name either a changeset or a workspace.", hints.nameWhatToApply());
  }
  const snapshot = await ledger.read();
  if (options.changesetId === undefined) {
    const { workspace, message, meta: metadata } = options;
    const collected = await collectWorkspace(context, snapshot, {
      workspace,
      message,
      metadata,
      store: true,
    });
    return applyCollected(context, snapshot, collected, options);
  }
  if (options.meta) throw new AwbsError("E_USAGE", "--meta belongs to collecting.", hints.giveToCollect());
  requireNoPath(options.changesetId, "changeset");
  return applyStored(
    context,
    snapshot,
    await resolveChangesetId(repo, snapshot.state, options.changesetId),
    options,
  );
}
