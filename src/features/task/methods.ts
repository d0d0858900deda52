import { randomUUID } from "node:crypto";
import { mapInChunks } from "../../base/collections.js";
import { foldName } from "../../base/paths.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { signedFields, submit } from "../../context/signing.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { Task, TaskReport } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireTask, resolveTaskId } from "../../ledger/tasks.js";
import { fromContractPath, toContractPath } from "../../scope/scope.js";
import { notOfThisView, ownView, type OwnView } from "../view/own-view.js";
import { citationReports, pendingByView, stepReports, taskReport } from "./reports.js";

/** Starts the record of a piece of work. Views become its steps through their `task` option. */
export const openTask = method({
  summary: "Start the record of a piece of work",
  options: "TaskOpenOptions",
  result: "TaskOpenResult",
  access: "signs",
  tool: { name: "task_open", effect: "adds" },
  async run(context, options) {
    const { state } = await context.ledger.read();
    const links = await mapInChunks(options.link ?? [], (prefix) => resolveTaskId(state, prefix));
    const taskId = randomUUID();
    const outcome = await submit(context, "task-open", { taskId, goal: options.goal, links }, options);
    return { taskId: outcome.receipt?.taskId ?? taskId, ...signedFields(outcome, options) };
  },
});

/** The open tasks, oldest first. With terms, the open and closed ones that hold them all. */
export const listTasks = method({
  summary: "List the open tasks, or search all tasks",
  options: "TaskListOptions",
  result: "TaskListResult",
  access: "view",
  tool: { name: "task_list", effect: "reads" },
  async run(context, { terms = [], all }) {
    const snapshot = await context.ledger.read();
    const words = terms.flatMap((term) => foldName(term).match(/\S+/g) ?? []);
    const tasks: TaskReport[] = [];
    const own = await ownView(context);
    for (const whole of await snapshot.state.all("tasks")) {
      const task = asSeenBy(own, whole);
      if (!task) continue;
      const wanted =
        words.length > 0 ? await holdsWords(context, snapshot, task, words) : all || !task.closedBy;
      if (wanted) tasks.push(taskReport(task));
    }
    return { tasks: tasks.sort((left, right) => Date.parse(left.openedAt) - Date.parse(right.openedAt)) };
  },
});

/** A view knows only its own task: the goal, its own step, and the citations of files that it shows. */
function asSeenBy(own: OwnView | undefined, task: Task): Task | undefined {
  if (!own) return task;
  if (own.contract.task?.taskId !== task.taskId) return undefined;
  return {
    ...task,
    links: [],
    linkedFrom: [],
    steps: task.steps.filter(({ viewId }) => own.includes(viewId)),
    citations: task.citations.filter(({ path }) => own.shows(fromContractPath(path))),
  };
}

async function holdsWords(
  context: Context,
  snapshot: Snapshot,
  task: Task,
  words: readonly string[],
): Promise<boolean> {
  const own = foldName([task.goal, task.note, ...task.citations.map(({ path }) => path)].join("\n"));
  const missing = words.filter((word) => !own.includes(word));
  if (missing.length === 0 || context.workspace) return missing.length === 0;
  const ofSteps = (await stepReports(context, snapshot, task)).flatMap(({ step, changesets }) => [
    step,
    ...changesets.flatMap(({ message, changes }) => [message, ...changes.map(({ path }) => path)]),
  ]);
  const text = foldName(ofSteps.join("\n"));
  return missing.every((word) => text.includes(word));
}

export const showTask = method({
  summary: "Show what a task did, from which inputs, and what is left",
  options: "TaskShowOptions",
  result: "TaskShowResult",
  access: "view",
  tool: { name: "task_show", effect: "reads" },
  async run(context, { taskId }) {
    const snapshot = await context.ledger.read();
    const { state } = snapshot;
    const own = await ownView(context);
    const task = asSeenBy(own, await requireTask(state, await resolveTaskId(state, taskId)));
    if (!task) throw notOfThisView("task");
    const steps = await stepReports(context, snapshot, task, await pendingByView(context, snapshot));
    const related = (ids: readonly string[] = []): Promise<TaskReport[]> =>
      mapInChunks(ids, async (id) => taskReport(await requireTask(state, id)));
    return {
      ...taskReport(task),
      note: task.note ?? null,
      links: await related(task.links),
      linkedFrom: await related(task.linkedFrom),
      steps: own ? steps.map((step) => ({ ...step, changesets: [] })) : steps,
      citations: await citationReports(context, snapshot, task),
    };
  },
});

export const citeTask = method({
  summary: "Record the files that a task draws on",
  options: "TaskCiteOptions",
  result: "TaskCiteResult",
  access: "signs",
  tool: { name: "task_cite", effect: "adds" },
  async run(context, options) {
    const taskId = await resolveTaskId((await context.ledger.read()).state, options.taskId);
    const paths = options.paths.map((path) => toContractPath(repositoryPath(context, path)));
    const commit = options.commit && (await context.repo.resolveCommit(options.commit));
    const outcome = await submit(context, "task-cite", { taskId, paths, commit }, options);
    const citations = outcome.operation?.type === "task-cite" ? outcome.operation.citations : [];
    return { taskId, citations, ...signedFields(outcome, options) };
  },
});

/** Ends a task. Its steps that have landed nothing are unfinished; their views stay as they are. */
export const closeTask = method({
  summary: "End a task",
  options: "TaskCloseOptions",
  result: "TaskCloseResult",
  access: "signs",
  tool: {
    name: "task_close",
    effect: "destroys",
    advice: "Steps that landed nothing are marked unfinished.",
  },
  async run(context, options) {
    const taskId = await resolveTaskId((await context.ledger.read()).state, options.taskId);
    const outcome = await submit(context, "task-close", { taskId, note: options.note }, options);
    const { steps } = await showTask(context, { taskId });
    return {
      taskId,
      unfinished: steps.filter(({ status }) => status !== "landed"),
      ...signedFields(outcome, options),
    };
  },
});
