import { AwbsError, hasCode } from "../../base/errors.js";
import { resolveChangesetId, saveChangeset } from "../../changeset/store.js";
import type { ApplyOptions, ApplyRequest, ApplyResult } from "../../format/types.js";
import { collectWorkspace } from "../collecting.js";
import type { Context } from "../context.js";
import { method } from "../method.js";
import { landingReport } from "../reports.js";
import { prepareToSign, submit } from "../signing.js";
import { parsePathMap } from "../user-paths.js";

type Terms = Omit<ApplyRequest, "changesetId" | "commit">;

/** Lands a changeset, or what a workspace holds, on the trusted commit, and moves the checkout after it. */
export const apply = method("ApplyOptions", async (context, options): Promise<ApplyResult> => {
  prepareToSign(context);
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
});

/** The changeset gets a ref only if it outlives this call: when it is refused, or lands in part. */
async function applyWorkspace(context: Context, terms: Terms, options: ApplyOptions): Promise<ApplyResult> {
  const { repo, ledger } = context;
  const { workspace, message, meta: metadata, dryRun } = options;
  const snapshot = await ledger.read();
  const { changeset, batch } = await collectWorkspace(context, snapshot, {
    workspace,
    message,
    metadata,
    store: true,
  });
  const { changesetId, viewId, status, violations, skipped } = changeset.manifest;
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
