import { AwbsError } from "../base/errors.js";
import { matchPrefix, notFound, shortId } from "../base/ids.js";
import type { Task } from "../format/types.js";
import * as hints from "../hints/index.js";
import type { LedgerState } from "./state.js";

export async function requireTask(state: LedgerState, taskId: string): Promise<Task> {
  const task = await state.get("tasks", taskId);
  if (!task) throw notFound("task", taskId, hints.list("tasks"));
  return task;
}

export async function resolveTaskId(state: LedgerState, prefix: string): Promise<string> {
  return matchPrefix(
    prefix,
    (await state.blobs("tasks", prefix.toLowerCase())).keys(),
    "task",
    hints.list("tasks"),
  );
}

export const continueHint = (taskId: string): string => hints.continueTask(taskId);

export async function requireOpenTask(state: LedgerState, taskId: string): Promise<Task> {
  const task = await requireTask(state, taskId);
  if (!task.closedBy) return task;
  throw new AwbsError("E_USAGE", `Task ${shortId(taskId)} is closed.`, continueHint(taskId));
}
