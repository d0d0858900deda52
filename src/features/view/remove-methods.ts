import { readPending } from "../../changeset/pending.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { earlierReceipt, signedFields, submit, unsigned } from "../../context/signing.js";
import type { Outcome, ViewRemoveOptions, ViewRemoveResult } from "../../format/types.js";
import { warningsOf } from "../../ledger/commit-point.js";
import type { LedgerState } from "../../ledger/state.js";
import { requireOpen } from "../../ledger/views.js";
import { realPath } from "../../system/files.js";
import { findView } from "./collect.js";

const REASON = "Removed";

export const removeView = method({
  summary: "Delete a view's workspace without losing work",
  options: "ViewRemoveOptions",
  result: "ViewRemoveResult",
  access: "signs",
  tool: {
    name: "view_remove",
    effect: "destroys",
    advice: "It refuses while there is uncollected work.",
    without: ["discard"],
  },
  async run(context, options) {
    const { removeWorkspace } = await import("./remove.js");
    const earlier = await earlierReceipt((await context.ledger.read()).state, options);
    if (earlier?.viewId) return repeatRemoval(context, earlier.viewId, options);
    const found = await findView(context, await context.ledger.read(), options);
    const snapshot = await context.ledger.read();
    const { head, state } = snapshot;
    const revoke = (viewId: string, dryRun = options.dryRun): Promise<Outcome> =>
      submit(context, "view-revoke", { viewId, reason: REASON }, { ...options, dryRun });
    // A wrong --expect or --operation-id must stop the command before anything is deleted.
    const isGuarded = options.expect !== undefined || options.operationId !== undefined;
    if (isGuarded && (await state.blobOf("open-views", found.viewId))) await revoke(found.viewId, true);

    const removal = found.record
      ? await removeWorkspace(context, snapshot, found.record, options)
      : { viewId: found.viewId, workspace: null, leftovers: [], trash: null, changesetId: null };
    const { viewId, changesetId } = removal;
    const isOpen = (await state.blobOf("open-views", viewId)) !== undefined;
    const pending = isOpen
      ? [...new Set([...(await pendingOf(context, state, viewId)), ...(changesetId ? [changesetId] : [])])]
      : [];
    let outcome = unsigned(head.entry.trustedCommit);
    let revoked = false;
    const close = async (): Promise<void> => {
      outcome = await revoke(viewId);
      revoked = true;
    };
    if (isOpen && pending.length === 0) {
      // Once the workspace is gone, the result must name the trash even if nothing can be signed.
      const warnings = found.record ? await warningsOf(close) : await close().then(() => []);
      outcome.warnings.push(...warnings);
    }
    // The workspace of a view that was replaced lives on, under its successor.
    const view = await state.view(viewId);
    if (view?.state === "refreshed") outcome.warnings.push(...(await warningsOf(() => requireOpen(view))));
    return { ...removal, pending, revoked, ...signedFields(outcome, options) };
  },
});

/** The workspace is gone, so only the receipt can say which view its path named. */
async function repeatRemoval(
  context: Context,
  removed: string,
  options: ViewRemoveOptions,
): Promise<ViewRemoveResult> {
  const isGone = options.workspace !== undefined && !context.registry.find(realPath(options.workspace));
  const { viewId } = isGone
    ? { viewId: removed }
    : await findView(context, await context.ledger.read(), options);
  const outcome = await submit(context, "view-revoke", { viewId, reason: REASON }, options);
  const nothing = { workspace: null, leftovers: [], trash: null, changesetId: null, pending: [] };
  return { viewId, ...nothing, revoked: true, ...signedFields(outcome, options) };
}

async function pendingOf({ repo }: Context, state: LedgerState, viewId: string): Promise<string[]> {
  const { picked } = await readPending(repo, state, ({ manifest }) =>
    manifest.viewId === viewId && manifest.changes.length > 0 ? [manifest.changesetId] : [],
  );
  return picked;
}

/** Clears away the workspaces and changesets of closed and expired views. It signs nothing. */
export const pruneViews = method({
  summary: "Clear away the workspaces and changesets of closed and expired views",
  options: "ViewPruneOptions",
  result: "ViewPruneResult",
  access: "controls",
  async run(context, options) {
    return (await import("./prune.js")).prune(context, options);
  },
});
