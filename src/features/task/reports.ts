// A task holds only pointers. These follow them.
import { getOrCreate, mapInChunks } from "../../base/collections.js";
import { sha256 } from "../../base/hash.js";
import { fromLedger } from "../../changeset/locate.js";
import { readPending } from "../../changeset/pending.js";
import type { Context } from "../../context/context.js";
import type { Task, TaskReport, TaskShowResult, TaskStep } from "../../format/types.js";
import { sameEntry } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireView, viewState } from "../../ledger/views.js";
import { ownChangesetId } from "../../rules/own.js";
import { fromContractPath } from "../../scope/scope.js";
import { findMerges } from "../follow/merged.js";

type StepChangeset = TaskStep["changesets"][number];

export function taskReport({ taskId, goal, openedAt, closedBy, steps }: Task): TaskReport {
  const state = closedBy ? "closed" : "open";
  return { taskId, goal, state, openedAt, closedAt: closedBy?.time ?? null, steps: steps.length };
}

/** The changesets that wait for a decision, by view. */
export async function pendingByView(
  { repo }: Context,
  { state }: Snapshot,
): Promise<Map<string, StepChangeset[]>> {
  const byView = new Map<string, StepChangeset[]>();
  const { picked } = await readPending(repo, state, ({ manifest }) => [manifest]);
  for (const { changesetId, viewId, message, changes, run } of picked) {
    const changeset = { changesetId, commit: null, message, changes, ...(run && { run }) };
    getOrCreate(byView, viewId, () => []).push({ ...changeset, state: "pending" });
  }
  return byView;
}

/** A revert's id follows from the id that it undoes, and a revert can be reverted in turn. */
async function isReverted(snapshot: Snapshot, changesetId: string): Promise<boolean> {
  let latest: string | undefined;
  let next = ownChangesetId(snapshot.head.chainId, "revert", changesetId);
  for (; await snapshot.state.blobOf("changesets", next); next = sha256(next)) latest = next;
  return latest !== undefined && !(await isReverted(snapshot, latest));
}

export async function stepReports(
  { repo, now }: Context,
  snapshot: Snapshot,
  task: Task,
  pending?: ReadonlyMap<string, StepChangeset[]>,
): Promise<TaskStep[]> {
  const { state } = snapshot;
  const merges = await findMerges(repo, snapshot);
  const settledReport = async (id: string): Promise<StepChangeset> => {
    const settled = (await state.get("changesets", id))!;
    const { commit, message, changes, run } = (await fromLedger(repo, id, settled)).report;
    const { branch } = settled.receipt;
    const said = settled.reason ?? message;
    return {
      changesetId: id,
      state: settled.state,
      commit,
      message: said,
      changes,
      ...(run && { run }),
      ...(branch && { branch: branch.name, upstreamCommit: merges.get(id) }),
    };
  };
  return mapInChunks(task.steps, async ({ viewId, step, rejected = [] }): Promise<TaskStep> => {
    const view = await requireView(state, viewId);
    const { label, baseCommit, scope } = view.contract;
    const standing = viewState(view, now());
    const landed = view.state === "applied" ? [view.receipt.changesetId!] : [];
    const unlanded = task.closedBy || standing === "refreshed" ? "unfinished" : standing;
    const settled = await mapInChunks([...rejected, ...landed], settledReport);
    const isUndone = landed.length > 0 && (await isReverted(snapshot, landed[0]!));
    return {
      step: step ?? label ?? null,
      status: isUndone ? "reverted" : landed.length > 0 ? "landed" : (unlanded as TaskStep["status"]),
      viewId,
      baseCommit,
      scope,
      changesets: [...settled, ...(landed.length > 0 ? [] : (pending?.get(viewId) ?? []))],
    };
  });
}

export function citationReports(
  { repo: { objects } }: Context,
  { head }: Snapshot,
  task: Task,
): Promise<TaskShowResult["citations"]> {
  return mapInChunks(task.citations, async ({ path, commit }) => {
    const [then, now] = await mapInChunks([commit, head.entry.trustedCommit], async (oid) =>
      entryAt(objects, await objects.treeOf(oid), fromContractPath(path)),
    );
    return { path, commit, status: !now ? "removed" : sameEntry(then, now) ? "current" : "changed" };
  });
}
