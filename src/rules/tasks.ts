// What entries do to tasks.
import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import type { Contract, Receipt, Task } from "../format/types.js";
import type { OperationOf } from "../ledger/operation-types.js";
import type { LedgerState } from "../ledger/state.js";
import { continueHint, requireOpenTask, requireTask } from "../ledger/tasks.js";

/** A task is one record, which each step and citation rewrites. */
const MOST_ITEMS = 10_000;

function withinLimit(task: Task): Task {
  if (Math.max(task.steps.length, task.citations.length) <= MOST_ITEMS) return task;
  throw limitError("The number of a task's steps or citations", MOST_ITEMS, continueHint(task.taskId));
}

/** The tasks that `operation` changes, as they are after it. */
export async function tasksAfter(
  state: LedgerState,
  operation: OperationOf<"task-open" | "task-cite" | "task-close">,
  receipt: Receipt,
): Promise<Task[]> {
  if (operation.type === "task-open") {
    const { taskId, goal, links } = operation;
    if (await state.get("tasks", taskId))
      throw new AwbsError("E_USAGE", `Task ${taskId} exists.`, "Use a new id.");
    const earlier = await Promise.all([...new Set(links)].map((link) => requireTask(state, link)));
    for (const task of earlier) task.linkedFrom = [...(task.linkedFrom ?? []), taskId];
    return [{ taskId, goal, links, openedAt: receipt.time, steps: [], citations: [] }, ...earlier];
  }
  const task = await requireOpenTask(state, operation.taskId);
  if (operation.type === "task-close") return [{ ...task, closedBy: receipt, note: operation.note }];
  return [withinLimit({ ...task, citations: [...task.citations, ...operation.citations] })];
}

/**
 * The task of a new view, with that view as a step. A view that takes the place of an open one, `replaced`, is
 * still the same step. Closing a task does not stop its workspaces from being refreshed.
 */
export async function tasksAfterView(
  state: LedgerState,
  { viewId, task: named, predecessor }: Contract,
  replaced?: string,
): Promise<Task[]> {
  if (!named) return [];
  const task = await (predecessor ? requireTask : requireOpenTask)(state, named.taskId);
  const same = task.steps.find((step) => step.viewId === replaced);
  if (same) same.viewId = viewId;
  else if (!task.closedBy) task.steps.push({ viewId, step: named.step });
  return [withinLimit(task)];
}

export async function tasksAfterReject(
  state: LedgerState,
  { viewId, changesetId }: OperationOf<"reject">,
): Promise<Task[]> {
  const taskId = (await state.view(viewId))?.contract.task?.taskId;
  const task = taskId === undefined ? undefined : await requireTask(state, taskId);
  const step = task?.steps.find((candidate) => candidate.viewId === viewId);
  if (!step) return [];
  step.rejected = [...(step.rejected ?? []), changesetId];
  return [task!];
}
