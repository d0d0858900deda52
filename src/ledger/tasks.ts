import { AwbsError } from "../base/errors.js";
import { matchPrefix, notFound, shortId } from "../base/ids.js";
import type { Contract, Task } from "../format/types.js";
import type { OperationOf } from "./entry.js";
import type { LedgerState } from "./state.js";

export async function requireTask(state: LedgerState, taskId: string): Promise<Task> {
  const task = await state.get("tasks", taskId);
  if (!task) throw notFound("task", taskId, "task list --all");
  return task;
}

export async function resolveTaskId(state: LedgerState, prefix: string): Promise<string> {
  return matchPrefix(
    prefix,
    (await state.blobs("tasks", prefix.toLowerCase())).keys(),
    "task",
    "task list --all",
  );
}

async function requireOpenTask(state: LedgerState, taskId: string): Promise<Task> {
  const task = await requireTask(state, taskId);
  if (task.closedAt === undefined) return task;
  const id = shortId(taskId);
  throw new AwbsError(
    "E_USAGE",
    `Task ${id} is closed.`,
    `Continue it with \`git awbs task open GOAL --link ${id}\`.`,
  );
}

/** The task once `operation` has been applied to it. */
export async function taskAfter(
  state: LedgerState,
  operation: OperationOf<"task-open" | "task-cite" | "task-close">,
  time: string,
): Promise<Task> {
  if (operation.type === "task-open") {
    const { taskId, goal, links } = operation;
    if (await state.get("tasks", taskId))
      throw new AwbsError("E_USAGE", `Task ${taskId} exists.`, "Use a new id.");
    await Promise.all(links.map((link) => requireTask(state, link)));
    return { taskId, goal, links, openedAt: time, steps: [], citations: [] };
  }
  const task = await requireOpenTask(state, operation.taskId);
  if (operation.type === "task-close") return { ...task, closedAt: time };
  const citations = new Map(
    [...task.citations, ...operation.citations].map((cited) => [cited.commit + cited.path, cited]),
  );
  return { ...task, citations: [...citations.values()] };
}

/** The task of a new view, with that view as its latest step. */
export async function taskWithStep(
  state: LedgerState,
  viewId: string,
  { taskId, step }: NonNullable<Contract["task"]>,
): Promise<Task> {
  const task = await requireOpenTask(state, taskId);
  return { ...task, steps: [...task.steps, { viewId, ...(step !== undefined && { step }) }] };
}
