// What each type of entry does to the state. The authority and `verify --deep` both run this, so it is part
// of the stored format: it must keep giving the same tree for every entry ever written.
import { mapInChunks } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { Contract, LandingRecord, Receipt, SettledChangeset, Summary, Task } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import * as hints from "../hints/index.js";
import { isLanding, receiptOf, stateParent, type Head } from "../ledger/entry.js";
import { keysAfter } from "../ledger/keys.js";
import { branchOf } from "../ledger/operation-types.js";
import { LedgerState, StateWrites } from "../ledger/state.js";
import { requireOpen, requireRefreshable, requireView } from "../ledger/views.js";
import { RULES } from "./formats.js";
import { noteText, upstreamNote } from "./note.js";
import { tasksAfter, tasksAfterReject, tasksAfterView } from "./tasks.js";

type NewEntry = Omit<Head, "commit" | "tree">;

interface Step {
  state: LedgerState;
  writes: StateWrites;
  receipt: Receipt;
}

/** The state tree after `next`. Throws if the state before it does not allow it. */
export async function nextState(
  batch: ObjectBatch,
  previous: Head | undefined,
  next: NewEntry,
): Promise<string> {
  const { operation, request } = next.entry;
  const parent = stateParent(next.entry, previous);
  const state = new LedgerState(batch, previous?.tree ?? (parent && (await batch.treeOf(parent))));
  const step = { state, writes: new StateWrites(batch), receipt: receiptOf(next) };
  await reduce(step, next);
  if (operation.type === "upstream") step.writes.setNote(operation.commit, upstreamNote(next, operation));
  if (isLanding(operation) && !branchOf(operation)) {
    const contract = operation.type === "apply" ? await state.get("open-views", operation.viewId) : undefined;
    step.writes.setNote(next.entry.trustedCommit, noteText(next, operation, contract));
  }
  if ("carried" in operation) await carrySummaries(step, operation.carried ?? []);
  if (request)
    step.writes.set("operations", sha256(request.operationId), {
      requestHash: request.hash,
      receipt: step.receipt,
    });
  return step.writes.applyTo(state.tree);
}

async function reduce(step: Step, { entry, chainId }: NewEntry): Promise<void> {
  const { state, writes, receipt } = step;
  const { operation } = entry;
  switch (operation.type) {
    case "genesis": {
      const startCommit = operation.predecessor
        ? (await state.file("chain")).startCommit
        : entry.trustedCommit;
      writes.setFile("chain", { chainId, startCommit });
      writes.setFile("keys", keysAfter([], entry));
      return writes.setFile("policy", operation.policy);
    }
    case "view-create":
      return openView(step, operation.contract);
    case "view-refresh":
    case "view-grant": {
      const predecessor = await requireView(state, operation.contract.predecessor ?? "");
      requireRefreshable(predecessor);
      if (predecessor.state === "applied") return openView(step, operation.contract);
      closeView(step, predecessor.contract, "refreshed");
      return openView(step, operation.contract, predecessor.contract.viewId);
    }
    case "view-revoke": {
      const view = await requireView(state, operation.viewId);
      if (view.state !== "applied" || !RULES[entry.formatVersion].revokesLandedViews)
        return closeView(step, requireOpen(view), "revoked");
      requireRefreshable(view);
      return writes.set("closed-views", operation.viewId, { ...view, revokedBy: receipt });
    }
    case "apply": {
      const { changesetId, viewId, map, metadata, run } = operation;
      closeView(step, requireOpen(await requireView(state, viewId), entry.time), "applied");
      return settle(step, changesetId, { state: "applied", receipt, map, metadata, run });
    }
    case "commit":
    case "adopt":
    case "revert":
      return settle(step, operation.changesetId, { state: "applied", receipt });
    case "reject":
      saveTasks(writes, await tasksAfterReject(state, operation));
      return settle(step, operation.changesetId, { state: "rejected", receipt, reason: operation.reason });
    case "policy":
      return writes.setFile("policy", operation.policy);
    case "summary":
      return operation.summaries.forEach((summary) => writes.set("summaries", sha256(summary.path), summary));
    case "task-open":
    case "task-cite":
    case "task-close":
      return saveTasks(writes, await tasksAfter(state, operation, receipt));
    case "key-add":
    case "key-rotate":
    case "key-revoke":
      return writes.setFile("keys", keysAfter(await state.file("keys"), entry));
    case "upstream":
    case "rebuild":
      return;
    default:
      return operation satisfies never;
  }
}

async function openView({ state, writes }: Step, contract: Contract, replaced?: string): Promise<void> {
  const { viewId, baseCommit } = contract;
  if (await state.view(viewId)) throw new AwbsError("E_USAGE", `View ${viewId} exists.`, "Use a new id.");
  if (contract.branch === undefined && !(await state.hasTrusted(baseCommit))) {
    throw new AwbsError("E_CONFLICT", `Commit ${baseCommit} was never trusted.`, "Run the command again.");
  }
  writes.set("open-views", viewId, contract);
  saveTasks(writes, await tasksAfterView(state, contract, replaced));
}

/** Files may take each other's names, so a path loses its summary only if it is not given another. */
async function carrySummaries(
  { state, writes }: Step,
  carried: NonNullable<LandingRecord["carried"]>,
): Promise<void> {
  const moved = new Map<string, Summary | null>(carried.map(({ from }) => [from, null]));
  const summaries = await mapInChunks(carried, async ({ from, to }) => {
    const summary = await state.get("summaries", sha256(from));
    if (!summary)
      throw new AwbsError(
        "E_CONFLICT",
        `${printable(from)} has no summary to carry.`,
        "Run the command again.",
      );
    return { ...summary, path: to };
  });
  for (const summary of summaries) moved.set(summary.path, summary);
  for (const [path, summary] of moved) writes.set("summaries", sha256(path), summary);
}

function saveTasks(writes: StateWrites, tasks: readonly Task[]): void {
  for (const task of tasks) writes.set("tasks", task.taskId, task);
}

function closeView(
  { writes, receipt }: Step,
  contract: Contract,
  state: "applied" | "revoked" | "refreshed",
): void {
  writes.set("open-views", contract.viewId, null);
  writes.set("closed-views", contract.viewId, { contract, state, receipt });
}

async function settle(
  { state, writes }: Step,
  changesetId: string,
  outcome: SettledChangeset,
): Promise<void> {
  const earlier = await state.get("changesets", changesetId);
  if (earlier) throw alreadySettled(changesetId, earlier);
  writes.set("changesets", changesetId, outcome);
}

export function alreadySettled(changesetId: string, { state, reason }: SettledChangeset): AwbsError {
  const id = shortId(changesetId);
  return state === "rejected"
    ? new AwbsError(
        "E_CHANGESET_REJECTED",
        `Changeset ${id} was rejected${reason ? `: ${reason}` : "."}`,
        hints.editAndCollectAgain(),
      )
    : new AwbsError("E_VIEW_APPLIED", `Changeset ${id} has already landed.`, hints.revert(changesetId));
}
