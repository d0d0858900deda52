import { AwbsError, hasCode } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { findChangeset, requireChangeset, saveChangeset } from "../../changeset/store.js";
import type { ApplyOptions, ApplyRequest, ApplyResult, Change } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { directoryIdentity } from "../../system/files.js";
import type { Collected } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { landingReport } from "../../context/reports.js";
import { earlierReceipt, submit } from "../../context/signing.js";
import { parsePathMap } from "../../context/user-paths.js";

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
    return await landingReport(context, changesetId, outcome, options);
  } catch (error) {
    if (!(error instanceof AwbsError)) throw error;
    const needsRefresh =
      error.code === "E_CONFLICT" ||
      (error.code === "E_VIEW_APPLIED" && (await context.repo.refs.read(PENDING_REFS + changesetId)));
    if (!needsRefresh || (await canRefresh(context, changesetId))) throw error;
    throw new AwbsError(error.code, error.message, mergeByHand(changesetId), error.details);
  }
}

/** The authority cannot know that. A changeset that was imported, requeued or left by a run has no workspace here. */
async function canRefresh({ repo, registry }: Context, changesetId: string): Promise<boolean> {
  const { viewId } = (await requireChangeset(repo, changesetId)).manifest;
  return registry
    .all()
    .some((record) => record.viewId === viewId && !record.mounted && directoryIdentity(record.path));
}

const mergeByHand = (changesetId: string): string =>
  `The work is kept, and has no workspace here. Merge it into your checkout with \`git cherry-pick --no-commit ${PENDING_REFS}${changesetId}\`. ` +
  `Review what that stages, land it with \`git awbs commit -m MSG\`, then run \`git awbs changeset reject ${shortId(changesetId)}\`.`;

/** The changeset gets a ref only if it outlives this call: when it is refused, or lands in part. */
export async function applyCollected(
  context: Context,
  snapshot: Snapshot,
  { changeset, batch, view }: Collected,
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
