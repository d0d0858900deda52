// What follows the command: its work becomes a changeset, lands if it should, and the workspace goes.
import { AwbsError, toAwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable, shellWord } from "../../base/text.js";
import { scopeViolation } from "../../rules/contract.js";
import { saveChangeset } from "../../changeset/store.js";
import type { RunResult, SavedRun } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { applyCollected } from "../land/apply.js";
import { collectWorkspace, type Collected } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { removeWorkspace } from "../view/remove.js";
import { submit } from "../../context/signing.js";
import type { OpenRun } from "./open.js";

export async function collectRun(
  context: Context,
  { saved, record }: OpenRun,
  ran: RunResult,
): Promise<Collected> {
  const { message, meta: metadata } = saved.options;
  const workspace = record.path;
  try {
    const terms = { workspace, message, metadata, run: ran.run!, store: true };
    return await collectWorkspace(context, await context.ledger.read(), terms);
  } catch (thrown) {
    const error = toAwbsError(thrown);
    const hint = `${error.hint} The work is still there: \`git awbs changeset collect --workspace ${printable(shellWord(workspace))}\`.`;
    throw new AwbsError(error.code, error.message, hint, { ...ran, ...error.details, workspace });
  }
}

export async function settleRun(
  context: Context,
  { options }: SavedRun,
  collected: Collected,
  ran: RunResult,
): Promise<RunResult> {
  const { message, map } = options;
  const { runner: _, ...record } = collected.record;
  const snapshot = await context.ledger.read();
  const { changesetId, status, changes, violations, skipped } = collected.changeset.manifest;
  const lands = options.apply && ran.run!.exitStatus === 0 && !ran.interrupted;
  const hasWork = changes.length > 0;
  const result = {
    ...ran,
    changesetId: hasWork ? changesetId : null,
    status,
    changes,
    violations,
    skipped,
  };
  let refusal: AwbsError | undefined;
  if (lands && !hasWork && status === "invalid") refusal = scopeViolation(violations);
  // A --map of something that the command did not make is refused there.
  else if (lands && (hasWork || map?.length)) {
    try {
      const landing = await applyCollected(context, snapshot, collected, { message, map });
      const { commit, checkout, checkoutPaths, checkoutReason, entryHash, trustedCommit } = landing;
      Object.assign(result, { commit, checkout, checkoutPaths, checkoutReason, entryHash, trustedCommit });
      result.changes = landing.changes;
      result.warnings.push(...landing.warnings);
    } catch (error) {
      refusal = toAwbsError(error);
    }
  } else if (hasWork) await saveChangeset(context.repo, collected.batch, collected.changeset);

  const cleanUp = async (): Promise<void> => {
    const after = await context.ledger.read();
    const terms = { collected, force: true, discard: options.discard };
    result.trash = (await removeWorkspace(context, after, record, terms)).trash;
    // A view stays open only for a changeset that waits to land.
    if (!hasWork && (await after.state.blobOf("open-views", ran.viewId)))
      await submit(context, "view-revoke", { viewId: ran.viewId, reason: "The run changed nothing" }, {});
  };
  result.warnings.push(...(await warningsOf(cleanUp)));
  if (refusal)
    throw new AwbsError(refusal.code, refusal.message, hintAfter(refusal, result), {
      ...refusal.details,
      ...result,
    });
  return result;
}

/** The usual hints speak of a workspace, and this one is gone. */
function hintAfter({ code, hint }: AwbsError, { changesetId, changes, trash }: RunResult): string {
  if (changes.length === 0) return trash ? `What the command made is in ${printable(trash)}.` : hint;
  const id = shortId(changesetId!);
  const isFinal = /^E_(CONFLICT|SCOPE_VIOLATION|BUDGET_EXCEEDED|VIEW_)/.test(code);
  const next = isFinal
    ? `Run the command again, or take the work into your checkout with \`git awbs changeset diff ${id} | git apply --3way\`.`
    : hint;
  return `The work is kept as changeset ${id}. ${next}`;
}
