import { AwbsError, hasCode } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { requireChangeset, resolveChangesetId, saveChangeset } from "../../changeset/store.js";
import type { ApplyOptions, ApplyRequest, ApplyResult } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { collectWorkspace } from "../collecting.js";
import type { Context } from "../context.js";
import { method } from "../method.js";
import { landingReport } from "../reports.js";
import { prepareToSign, submit } from "../signing.js";
import { parsePathMap } from "../user-paths.js";
import { refreshView } from "./refresh-view.js";

type Terms = Omit<ApplyRequest, "changesetId" | "commit">;

/** Lands a changeset, or what a workspace holds, on the trusted commit, and moves the checkout after it. */
export const apply = method("ApplyOptions", async (context, options): Promise<ApplyResult> => {
  prepareToSign(context);
  const result = await land(context, options);
  return options.refresh && !options.dryRun ? withRefresh(context, result, options) : result;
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

async function land(context: Context, options: ApplyOptions): Promise<ApplyResult> {
  const { repo, ledger } = context;
  if ((options.changesetId === undefined) === (options.workspace === undefined)) {
    throw new AwbsError(
      "E_USAGE",
      "Name either a changeset or a workspace.",
      "Run `git awbs apply CHANGESET` or `git awbs apply --workspace DIR`.",
    );
  }
  const { message, approve, map } = options;
  const terms: Terms = {
    message,
    author: repo.user,
    approve: approve || undefined,
    map: map?.length ? parsePathMap(context, map) : undefined,
  };
  if (options.changesetId === undefined) return applyWorkspace(context, terms, options);
  if (options.meta)
    throw new AwbsError(
      "E_USAGE",
      "--meta belongs to collecting.",
      "Give it to `git awbs changeset collect`, or with --workspace.",
    );
  const changesetId = await resolveChangesetId(repo, (await ledger.read()).state, options.changesetId);
  return landingReport(
    context,
    changesetId,
    await submit(context, "apply", { ...terms, changesetId }, options),
    options,
  );
}

/** The changeset gets a ref only if it outlives this call: when it is refused, or lands in part. */
async function applyWorkspace(context: Context, terms: Terms, options: ApplyOptions): Promise<ApplyResult> {
  const { repo, ledger } = context;
  const { workspace, message, meta: metadata, dryRun } = options;
  const snapshot = await ledger.read();
  const { changeset, batch, view } = await collectWorkspace(context, snapshot, {
    workspace,
    message,
    metadata,
    store: true,
  });
  const { changesetId, viewId, status, violations, skipped } = changeset.manifest;
  // The first try of `apply --refresh` has left a successor with no changes, so a repeat asks about what that try landed.
  const { operationId } = options;
  const first =
    operationId === undefined
      ? undefined
      : (await snapshot.state.get("operations", sha256(operationId)))?.receipt;
  if (
    first?.changesetId &&
    first.viewId === view.contract.predecessor &&
    changeset.manifest.changes.length === 0
  ) {
    const repeated = await submit(context, "apply", { ...terms, changesetId: first.changesetId }, options);
    return landingReport(context, first.changesetId, repeated, options);
  }
  let kept = dryRun || (await snapshot.state.blobOf("changesets", changesetId)) !== undefined;
  const keep = async (): Promise<void> => {
    if (!kept) await saveChangeset(repo, batch, changeset);
    kept = true;
  };
  if (status !== "invalid" && violations.length > 0) await keep();
  try {
    const outcome = await submit(
      context,
      "apply",
      { ...terms, changesetId, commit: changeset.commit },
      options,
      batch,
    );
    return { ...(await landingReport(context, changesetId, outcome, options)), viewId, skipped };
  } catch (error) {
    if (!(error instanceof AwbsError) || hasCode(error, "E_USAGE", "E_LOCKED", "E_IO")) throw error;
    await keep();
    throw new AwbsError(error.code, error.message, error.hint, { ...error.details, changesetId });
  }
}
