import { count, printable } from "../../../base/text.js";
import type { TaskReport, TaskShowResult, TaskStep } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import { Changes, Empty, Loaded, Sheet } from "../parts/blocks.js";
import { Age, Badge, HistoryLink, Id, Prose, Scope, Some, TaskLink, titleOf } from "../parts/text.js";
import { changesetRoute } from "../review/review.js";
import { StandingBadge } from "../review/standing.js";
import { useLive } from "../store/live.js";
import { addressOf, route } from "../store/route.js";

export function Tasks() {
  const { id } = route.value;
  const list = useLive("listTasks", !id && {});
  const task = useLive("showTask", !!id && { taskId: id });
  return (
    <Sheet name={`tasks ${id}`} title={task.result ? titleOf(task.result.goal) : "Tasks"}>
      {id ? (
        <Loaded live={task}>{(result) => <Task {...result} />}</Loaded>
      ) : (
        <Loaded live={list}>{({ tasks }) => <TaskList tasks={tasks} />}</Loaded>
      )}
    </Sheet>
  );
}

const TaskState = ({ state }: Pick<TaskReport, "state">) => (
  <Badge tone={state === "open" ? "good" : "plain"}>{state}</Badge>
);

function TaskList({ tasks }: { tasks: TaskReport[] }) {
  if (tasks.length === 0) return <Empty title="There is no task" advice={hints.firstTask()} />;
  const openFirst = tasks
    .toReversed()
    .sort((left, right) => Number(right.state === "open") - Number(left.state === "open"));
  return (
    <Some name="tasks" of={openFirst} most={100}>
      {(task) => (
        <div class="card row" key={task.taskId}>
          <TaskLink {...task} />
          <TaskState {...task} />
          <span class="muted push">
            {count(task.steps, "step")}, opened <Age of={task.openedAt} />
          </span>
        </div>
      )}
    </Some>
  );
}

function Task({ taskId, goal, state, openedAt, note, steps, citations, links, linkedFrom }: TaskShowResult) {
  return (
    <>
      <div class="facts muted">
        <TaskState state={state} />
        <Id of={taskId} />
        <span>
          opened <Age of={openedAt} />
        </span>
        <a href={addressOf({ section: "ledger", params: { task: taskId } })}>Its entries in the ledger</a>
      </div>
      {goal.includes("\n") && <Prose text={goal} />}
      {note && <Prose text={`Closed with the note: ${note}`} />}
      <h2>{count(steps.length, "step")}</h2>
      {steps.map((step) => (
        <Step key={step.viewId} {...step} />
      ))}
      {citations.length > 0 && <h2>It draws on</h2>}
      {citations.map(({ path, status }) => (
        <div class="row">
          <HistoryLink path={path} />
          {status !== "current" && <Badge tone="warn">{status} since</Badge>}
        </div>
      ))}
      {links.length + linkedFrom.length > 0 && <h2>Linked tasks</h2>}
      {[...links, ...linkedFrom].map((task) => (
        <div class="row">
          <TaskLink {...task} />
          <TaskState {...task} />
        </div>
      ))}
    </>
  );
}

function Step({ step, status, viewId, scope, changesets }: TaskStep) {
  return (
    <div class="card">
      <div class="row">
        {step && <strong>{printable(step)}</strong>}
        <Id of={viewId} />
        <Badge tone={status === "landed" ? "good" : status === "open" ? "plain" : "warn"}>{status}</Badge>
      </div>
      <div class="facts muted">
        <Scope viewId={viewId} scope={scope} />
      </div>
      {changesets.map(({ changesetId, state, message, branch, changes }) => (
        <div key={changesetId}>
          <div class="row">
            <a href={addressOf(changesetRoute(changesetId))}>{titleOf(message)}</a>
            <StandingBadge state={state} />
            {branch && <span class="muted">on {printable(branch)}</span>}
          </div>
          <Changes name={`${changesetId} step`} of={changes} most={3} />
        </div>
      ))}
    </div>
  );
}
