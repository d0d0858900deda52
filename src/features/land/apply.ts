import { AwbsError, hasCode } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { findChangeset, saveChangeset } from "../../changeset/store.js";
import type { ApplyOptions, ApplyRequest, ApplyResult, Change } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { directoryIdentity } from "../../system/files.js";
import type { Collected } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { landingReport } from "../../context/reports.js";
import { earlierReceipt, submit } from "../../context/signing.js";
import { parsePathMap } from "../../context/user-paths.js";
import { isUnexpectedCommit, resumeHint } from "../run/hints.js";
import { hasRuns } from "../run/saved-run.js";
import { rememberMessage } from "../view/messages.js";

export const applyTerms = (
  context: Context,
  { message, approve, map }: ApplyOptions,
  changes?: readonly Change[],
): Omit<ApplyRequest, "changesetId" | "commit"> => ({
  message,
  author: context.repo.user,
  approve: approve || undefined,
  map: map?.length ? parsePathMap(context, map, changes) : undefined,
});

export async function applyStored(
  context: Context,
  changesetId: string,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const mapped = options.map?.length ? await findChangeset(context.repo, changesetId) : undefined;
  const terms = applyTerms(context, options, mapped?.manifest.changes);
  try {
    const outcome = await submit(context, "apply", { ...terms, changesetId }, options);
    const result = await landingReport(context, changesetId, outcome, options);
    if (!options.dryRun && hasRuns(context))
      result.warnings.push(...(await (await import("../run/kept.js")).endRunThatLanded(context, result)));
    return result;
  } catch (error) {
    throw error instanceof AwbsError ? await withWayOn(context, changesetId, error) : error;
  }
}

/** The authority cannot know whether the work has a run to resume, a workspace to refresh, or neither. */
export async function withWayOn(context: Context, changesetId: string, error: AwbsError): Promise<AwbsError> {
  const { repo, registry } = context;
  const { code, message, details } = error;
  const needsRefresh =
    (code === "E_CONFLICT" && !isUnexpectedCommit(error)) ||
    (code === "E_VIEW_APPLIED" && (await repo.refs.read(PENDING_REFS + changesetId)));
  if (!needsRefresh && !/^E_(SCOPE_VIOLATION|CHECK_FAILED|CHANGESET_REJECTED)$/.test(code)) return error;
  const viewId = (await findChangeset(repo, changesetId))?.manifest.viewId;
  const record = registry.all().find((each) => each.viewId === viewId && directoryIdentity(each.path));
  if (record?.runId)
    return new AwbsError(code, message, resumeHint(record.runId, record.viewId, error), details);
  return needsRefresh && !record
    ? new AwbsError(code, message, withoutWorkspace(changesetId), details)
    : error;
}

const withoutWorkspace = (changesetId: string): string =>
  `The work is kept, and has no workspace here. To go on with it on the trusted commit, give \`git awbs run\` or \`git awbs view create\` a scope and \`--from ${shortId(changesetId)}\`.`;

/** The changeset gets a ref only if it outlives this call: when it is refused, or lands in part. */
export async function applyCollected(
  context: Context,
  snapshot: Snapshot,
  { changeset, batch, view, record }: Collected,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const { repo } = context;
  const { dryRun } = options;
  const terms = applyTerms(context, options, changeset.manifest.changes);
  const { changesetId, viewId, status, violations, skipped } = changeset.manifest;
  // The first try of `apply --refresh` has left a successor with no changes, so a repeat asks about what that try landed.
  const first = await earlierReceipt(snapshot.state, options);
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
    if (!kept) await rememberMessage(context, record, options.message);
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
