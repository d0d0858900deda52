import type { Context } from "../../context/context.js";
import type { Contract, ViewTask } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireTask } from "../../ledger/tasks.js";
import { fromContractPath, Scope } from "../../scope/scope.js";
import { citationReports } from "./reports.js";

/** What an agent is told of the task that its view belongs to, if it has one. */
export async function taskOfView(
  context: Context,
  snapshot: Snapshot,
  { task: link, scope: rules }: Contract,
): Promise<{ task?: ViewTask }> {
  if (!link) return {};
  const task = await requireTask(snapshot.state, link.taskId);
  const scope = new Scope(rules, await snapshot.state.file("policy"));
  const shown = task.citations.filter(({ path }) => scope.shows(fromContractPath(path)));
  const citations = await citationReports(context, snapshot, { ...task, citations: shown });
  return { task: { taskId: link.taskId, goal: task.goal, step: link.step ?? null, citations } };
}
