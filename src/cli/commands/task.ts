import { formatDuration } from "../../base/duration.js";
import { shortId } from "../../base/ids.js";
import { count, firstLine } from "../../base/text.js";
import type { TaskReport, TaskShowResult, TaskStep } from "../../format/types.js";
import { command } from "../command.js";
import { age, changeLines, didOrWould, id, scopeFields } from "../render.js";
import { bold, dim, fields, green, hint, table, yellow, type Lines, type Text } from "../text.js";

const indented = (lines: readonly Text[]): Text[] => lines.map((line) => ["  ", line]);

const section = (heading: string, lines: readonly Text[]): Text[] =>
  lines.length === 0 ? [] : [bold(heading), ...indented(lines)];

const changesetLines = ({
  changesetId,
  state,
  commit,
  branch,
  upstreamCommit,
  message,
  changes,
  run,
}: TaskStep["changesets"][number]): Text[] => [
  [
    `${state} changeset `,
    id(changesetId),
    commit ? [" as commit ", id(commit)] : "",
    branch ? ` on ${branch}` : "",
    upstreamCommit ? [", upstream as ", id(upstreamCommit)] : "",
    message ? `: ${firstLine(message)}` : "",
    run ? dim(` (exit status ${run.exitStatus} after ${formatDuration(run.durationMs)})`) : "",
  ],
  ...changeLines(changes),
];

const stepLines = ({ step, status, viewId, baseCommit, scope, changesets }: TaskStep): Text[] => [
  [
    (status === "landed" ? green : yellow)(status),
    step ? ` ${step}` : "",
    dim(` (view ${shortId(viewId)} of ${shortId(baseCommit)})`),
  ],
  ...fields(scopeFields(scope)),
  ...indented(changesets.flatMap(changesetLines)),
];

const relatedLine = ({ taskId, state, goal }: TaskReport): Text => [
  id(taskId),
  ` ${firstLine(goal)}`,
  dim(` (${state})`),
];

function taskLines(task: TaskShowResult): Lines {
  const cited = task.citations.map(({ path, commit, status }) => [
    path,
    dim(` at ${shortId(commit)}`),
    status === "current" ? "" : yellow(` (${status} since)`),
  ]);
  return [
    [bold("Task "), yellow(task.taskId), ` (${task.state})`],
    ...fields({ opened: task.openedAt, closed: task.closedAt }),
    ...section("Goal", task.goal.split("\n")),
    ...section("Builds on", task.links.map(relatedLine)),
    ...section("Inputs", cited),
    ...section("Steps", task.steps.flatMap(stepLines)),
    ...section("Closing note", task.note?.split("\n") ?? []),
    ...section("Continued by", task.linkedFrom.map(relatedLine)),
  ];
}

const open = command({
  name: "task open",
  method: "openTask",
  positionals: { goal: "GOAL" },
  examples: [
    ['task open "Rewrite chapter 3"', "Then give its id to `view create` or `run` as --task"],
    ['task open "Finish chapter 3" --link 7b1c', "Continue a task that was closed"],
  ],
  render: (result) => [
    [didOrWould(result, "open", "opened"), " task ", result.entryHash ? id(result.taskId) : ""],
    result.entryHash &&
      hint(`Add \`--task ${shortId(result.taskId)} --step NAME\` to \`view create\` or \`run\`.`),
  ],
});

const list = command({
  name: "task list",
  method: "listTasks",
  details:
    "A search covers goals, notes, step names, cited paths, and the messages and paths of what landed.",
  positionals: { terms: "TERM" },
  examples: [["task list parser unicode", "Find the tasks that hold both words"]],
  render: ({ tasks }) =>
    tasks.length === 0
      ? ["No tasks."]
      : table([
          ["TASK", "STATE", "AGE", "STEPS", "GOAL"].map(dim),
          ...tasks.map(({ taskId, state, openedAt, steps, goal }) => [
            id(taskId),
            state,
            age(openedAt),
            String(steps),
            firstLine(goal),
          ]),
        ]),
});

const show = command({
  name: "task show",
  method: "showTask",
  positionals: { taskId: "TASK" },
  examples: [["task show 7b1c", "Show the task whose id starts with 7b1c"]],
  render: taskLines,
});

const cite = command({
  name: "task cite",
  method: "citeTask",
  positionals: { taskId: "TASK", paths: "PATH" },
  examples: [["task cite 7b1c outline.md notes/", "Cite them as they are in the trusted commit"]],
  render: (result) => [
    result.citations.length === 0
      ? "Already cited."
      : [
          didOrWould(result, "cite", "cited"),
          ` ${count(result.citations.length, "path")} in task `,
          id(result.taskId),
        ],
  ],
});

const close = command({
  name: "task close",
  method: "closeTask",
  details:
    "Steps that have landed nothing are marked unfinished. Their views and workspaces stay as they are.",
  positionals: { taskId: "TASK" },
  examples: [['task close 7b1c --note "The ending is still to do"', "Close a task and say what is left"]],
  render: (result) => [
    [didOrWould(result, "close", "closed"), " task ", id(result.taskId)],
    ...section("Left", result.unfinished.flatMap(stepLines)),
  ],
});

export const commands = [open, list, show, cite, close];
