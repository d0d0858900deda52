import { join } from "node:path";
import { catching, toAwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { commentsOn, forgetOrphanComments } from "../../changeset/comments.js";
import { writeChangesetFile } from "../../changeset/export.js";
import { readKept } from "../../changeset/pending.js";
import { releaseSettledContent, type Changeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { writeRecordFile } from "../../format/record-file.js";
import type { ViewPruneOptions, ViewPruneResult } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { viewState } from "../../ledger/views.js";
import { sweepScratch } from "../../system/scratch.js";
import { emptyOldTrash, newTrashDirectory } from "../../system/trash.js";
import { dropCaches } from "../../workspace/cache-shelves.js";
import { pruneBranches } from "../branch/prune.js";
import { expiryOf, readRun } from "../run-record/saved-run.js";
import { currentRecord } from "./collect.js";
import { isInPlace, removeWorkspace } from "./remove.js";

export async function prune(context: Context, options: ViewPruneOptions): Promise<ViewPruneResult> {
  const { repo, registry, ledger } = context;
  const { dryRun = false } = options;
  const result: ViewPruneResult = { removed: [], kept: [], changesets: [], trash: null, dryRun };
  for (const filed of registry.all()) {
    const keep = (reason: string): number =>
      result.kept.push({ viewId: filed.viewId, workspace: filed.path, reason });
    try {
      const record = await currentRecord(context, filed);
      const snapshot = await ledger.read();
      const run = record.runId && readRun(context, record.runId);
      const hasExpired = !!run && expiryOf(run) <= context.now();
      const isClosed = !(await canLand(context, snapshot, record.viewId));
      if (isClosed && run && run.options.keep && !hasExpired && !options.discard && !record.removing) {
        keep(`--keep keeps its run until ${expiryOf(run)}`);
      } else if (record.removing || isClosed || hasExpired) {
        const terms = { ...options, force: hasExpired };
        const { changesetId: _saved, ...removal } = await removeWorkspace(context, snapshot, record, terms);
        result.removed.push(removal);
      } else if (!isInPlace(context, record)) {
        // It may only have been moved, and the record is what recognises it.
        keep("its view is open, but the directory is gone or was moved");
      }
    } catch (error) {
      const { code, message } = toAwbsError(error);
      keep(code === "E_UNCOLLECTED_WORK" ? "it holds uncollected work" : message);
    }
  }
  const snapshot = await ledger.read();
  let stale = await staleChangesets(context, snapshot);
  if (!dryRun && !options.discard)
    ({ saved: stale, trash: result.trash } = await exportToTrash(context, snapshot, stale));
  result.changesets = [...new Set(stale.map(({ id }) => id))];
  if (options.caches) result.cacheBytes = await dropCaches(repo, dryRun);
  const branches = await pruneBranches(context, options);
  if (branches.length > 0) result.branches = branches;
  if (dryRun) return result;
  await repo.writeLock.hold(async (session) => {
    await repo.refs.update(
      session,
      stale.map(({ ref, commit }) => ({ ref, from: commit, to: null })),
    );
    await forgetOrphanComments(repo, session);
    await releaseSettledContent(repo);
    registry.forgetOrphans();
  });
  emptyOldTrash(repo.localDirectory);
  for (const directory of [repo.localDirectory, context.home]) sweepScratch(join(directory, "tmp"));
  return result;
}

async function canLand({ now }: Context, { state }: Snapshot, viewId: string): Promise<boolean> {
  const view = await state.view(viewId);
  return view !== undefined && viewState(view, now()) === "open";
}

interface Stale extends Changeset {
  ref: string;
  id: string;
}

/** A changeset that cannot be read, or whose view this ledger lacks so far, is left alone. */
async function staleChangesets(context: Context, snapshot: Snapshot): Promise<Stale[]> {
  const { repo } = context;
  const { state } = snapshot;
  return readKept(repo, async (changeset, ref) => {
    const { changesetId: id, viewId } = changeset.manifest;
    const isStale =
      (await state.view(viewId)) &&
      ((await state.blobOf("changesets", id)) || !(await canLand(context, snapshot, viewId)));
    return isStale ? [{ ...changeset, ref, id }] : [];
  });
}

/** One that cannot be exported keeps its ref. */
async function exportToTrash(
  { repo }: Context,
  { state }: Snapshot,
  stale: readonly Stale[],
): Promise<{ saved: Stale[]; trash: string | null }> {
  const saved = stale.filter(({ manifest }) => manifest.changes.length === 0);
  let trash: string | null = null;
  for (const changeset of stale.filter(({ manifest }) => manifest.changes.length > 0)) {
    trash ??= newTrashDirectory(repo.localDirectory, "changesets");
    const comments = await commentsOn(repo, changeset.id);
    if (comments.length > 0) writeRecordFile(join(trash, `${shortId(changeset.id)}.comments.json`), comments);
    const written = writeChangesetFile(repo, state, changeset, join(trash, `${shortId(changeset.id)}.awbs`));
    if (!(await catching(written, "E_CHANGESET_INVALID", "E_CORRUPT", "E_NOT_FOUND"))) saved.push(changeset);
  }
  return { saved, trash };
}
