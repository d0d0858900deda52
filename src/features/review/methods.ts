import { allFinished, mapInChunks } from "../../base/collections.js";
import { AwbsError, rethrowBug } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { limitError, LIMITS } from "../../base/limits.js";
import { changesetReport, fromLedger, propose } from "../../changeset/locate.js";
import { readPending } from "../../changeset/pending.js";
import { findChangeset, resolveChangesetId } from "../../changeset/store.js";
import { method } from "../../context/method.js";
import { signedFields, submit } from "../../context/signing.js";
import type { ChangesetInspectResult, Outcome } from "../../format/types.js";
import { streamPatch } from "../../git/patch.js";
import * as hints from "../../hints/index.js";
import { viewState } from "../../ledger/views.js";
import { landingStates, withLanding } from "../prospects/landing.js";
import { collectWorkspace } from "../view/collect.js";
import { locate } from "../view/locate-changeset.js";
import { rememberMessage } from "../view/messages.js";
import { ownView } from "../view/own-view.js";
import { commentsFor, sidesOf } from "./content.js";

/** Records a workspace's edits as a changeset. It needs no key, and an invalid changeset is a result, not an error. */
export const collect = method({
  summary: "Record a workspace's edits as a changeset",
  options: "ChangesetCollectOptions",
  result: "ChangesetCollectResult",
  access: "view",
  tool: { name: "changeset_collect", effect: "adds", advice: "It lands nothing." },
  async run(context, { workspace, message, meta }) {
    const snapshot = await context.ledger.read();
    const { changeset, batch, record } = await collectWorkspace(context, snapshot, {
      workspace,
      message,
      metadata: meta,
      store: true,
    });
    const report = await withLanding(context, await propose(context.repo, snapshot.state, batch, changeset));
    await rememberMessage(context, record, message);
    return (await ownView(context))?.disclose(report) ?? report;
  },
});

export const listChangesets = method({
  summary: "List the pending changesets",
  options: "ChangesetListOptions",
  result: "ChangesetListResult",
  access: "view",
  tool: { name: "changeset_list", effect: "reads" },
  async run(context, { all }) {
    const { repo, ledger } = context;
    const { state } = await ledger.read();
    const own = await ownView(context);
    const landingOf = await landingStates(context);
    const listed = async (report: ChangesetInspectResult, time: string) => {
      const { changesetId, viewId, status, changes, message, run } = report;
      const view = viewId === null ? undefined : await state.view(viewId);
      return {
        changesetId,
        viewId,
        label: view?.contract.label ?? null,
        viewState: view ? viewState(view, context.now()) : null,
        state: report.state,
        status,
        landing: own && !own.includes(viewId) ? null : await landingOf(report),
        files: changes.length,
        ...(report.pruned && { pruned: true }),
        message,
        ...(run && { run }),
        time,
      };
    };
    const { picked, damaged } = await readPending(repo, state, async (changeset) => [
      await listed(changesetReport(changeset, undefined), changeset.manifest.collectedAt),
    ]);
    const settled = await mapInChunks(all ? await state.all("changesets") : [], async (record) => {
      const id = record.receipt.changesetId!;
      const kept = record.state === "rejected" && (await findChangeset(repo, id).catch(rethrowBug));
      return listed(
        kept ? changesetReport(kept, record) : (await fromLedger(repo, id, record)).report,
        record.receipt.time,
      );
    });
    return {
      changesets: [...picked, ...settled]
        .filter(({ viewId }) => !own || own.includes(viewId))
        .sort((left, right) => Date.parse(left.time) - Date.parse(right.time)),
      damaged: own ? [] : damaged.map((error) => error.toJSON()),
    };
  },
});

export const inspectChangeset = method({
  summary: "Show what a changeset changes, and what is wrong with it",
  options: "ChangesetInspectOptions",
  result: "ChangesetInspectResult",
  access: "view",
  tool: { name: "changeset_inspect", effect: "reads" },
  async run(context, { changesetId }) {
    const { report } = await locate(context, changesetId);
    return {
      ...(await withLanding(context, report)),
      comments: await commentsFor(context, report.changesetId),
    };
  },
});

export const streamChangesetDiff = method({
  summary: "Give a changeset as the bytes of a patch for `git apply`, of any size",
  options: "ChangesetDiffOptions",
  access: "view",
  async run(context, options): Promise<{ changesetId: string; patch: AsyncIterable<Uint8Array> }> {
    const { changesetId, range } = await sidesOf(context, options);
    return { changesetId, patch: streamPatch(context.repo, ...range, options.stat) };
  },
});

export const diffChangeset = method({
  summary: "Print a changeset as a patch",
  options: "ChangesetDiffOptions",
  result: "ChangesetDiffResult",
  access: "view",
  async run(context, options) {
    const { changesetId, patch } = await streamChangesetDiff(context, options);
    const parts: Uint8Array[] = [];
    let size = 0;
    for await (const part of patch) {
      if ((size += part.length) > LIMITS.recordBytes)
        throw limitError(
          "The size in bytes of the diff",
          LIMITS.recordBytes,
          "Leave --json off to stream it, or use --stat.",
        );
      parts.push(part);
    }
    return { changesetId, diff: Buffer.concat(parts).toString() };
  },
});

/** Refuses a changeset for good. Its view stays open for another. */
export const rejectChangeset = method({
  summary: "Refuse changesets for good",
  options: "ChangesetRejectOptions",
  result: "ChangesetRejectResult",
  access: "signs",
  tool: { name: "changeset_reject", effect: "destroys", advice: "Its view stays open for another." },
  async run(context, { changesetId, changesetIds: more = [], reason, ...terms }) {
    const { state } = await context.ledger.read();
    const named = [...(changesetId === undefined ? [] : [changesetId]), ...more];
    const changesetIds = [
      ...new Set(await mapInChunks(named, (id) => resolveChangesetId(context.repo, state, id))),
    ];
    if (changesetIds.length === 0)
      throw new AwbsError("E_USAGE", "No changeset is named.", hints.listChangesetIds());
    const rejectAll = (dryRun: boolean | undefined): Promise<Outcome[]> =>
      allFinished(
        changesetIds.map((id, at) => {
          // Each entry needs an operation id of its own.
          const operationId =
            at > 0 && terms.operationId ? sha256(`${terms.operationId} ${at}`) : terms.operationId;
          return submit(context, "reject", { changesetId: id, reason }, { ...terms, operationId, dryRun });
        }),
      );
    // A rejection is for good, so one wrong id stops them all.
    if (changesetIds.length > 1) await rejectAll(true);
    const outcomes = await rejectAll(terms.dryRun);
    const warnings = outcomes.flatMap((outcome) => outcome.warnings);
    return {
      changesetId: changesetIds[0]!,
      changesetIds,
      ...signedFields({ ...outcomes.at(-1)!, warnings }, terms),
    };
  },
});
