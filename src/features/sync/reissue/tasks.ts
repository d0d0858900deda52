// The tasks of an archived fork. They keep their ids.
import { allFinished, getOrCreate } from "../../../base/collections.js";
import { shortId } from "../../../base/ids.js";
import { listSome } from "../../../base/text.js";
import type { Task } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import type { Head } from "../../../ledger/entry.js";
import { requireTask } from "../../../ledger/tasks.js";
import { entriesFor, leave, type Requeue } from "./work.js";

export async function reopenTasks(work: Requeue): Promise<void> {
  const opening = new Map<string, Promise<void>>();
  for (const { operation } of entriesFor(work, "tasks")) {
    const { taskId, goal, links } = operation;
    const open = async (): Promise<void> => {
      await Promise.all(links.map(async (link) => opening.get(link)));
      if (!(await work.taken.state.blobOf("tasks", taskId)))
        await work.submit("task-open", { taskId, goal, links });
      work.report.tasks.push(taskId);
    };
    opening.set(taskId, open());
  }
  await allFinished([...opening.values()]);
}

export async function citeInTasks(work: Requeue): Promise<void> {
  const { state } = await work.ledger.read();
  await allFinished(
    entriesFor(work, "citations").map(async ({ head, operation: { taskId, citations } }) => {
      if (!(await cite(work, head, await requireTask(state, taskId), citations)))
        work.unfinishedTasks.add(taskId);
    }),
  );
}

/** Call it last, because a closed task takes no more steps or citations. */
export async function closeTasks(work: Requeue): Promise<void> {
  const { state } = await work.ledger.read();
  await allFinished(
    entriesFor(work, "closings").map(async ({ head, operation: { taskId, note } }) => {
      const task = await requireTask(state, taskId);
      if (task.closedBy) {
        if (note === undefined || note === task.note) return;
        const reason = `the other side closed task ${shortId(taskId)} too; this shows the local note`;
        leave(work, head, reason, `git show --no-patch ${head.commit}`);
      } else if (work.unfinishedTasks.has(taskId)) {
        const command = hints.closeTaskCommand(taskId, note);
        leave(work, head, `task ${shortId(taskId)} stays open for its citations`, command);
      } else await work.submit("task-close", { taskId, note });
    }),
  );
}

/** Returns whether the task has them all now. */
async function cite(work: Requeue, head: Head, task: Task, citations: Task["citations"]): Promise<boolean> {
  const { ledger, taken, submit } = work;
  const { taskId } = task;
  const known = new Set(task.citations.map(({ commit, path }) => commit + path));
  const missing = new Map<string, string[]>();
  for (const { commit, path } of citations)
    if (!known.has(commit + path)) getOrCreate(missing, commit, () => []).push(path);
  let whole = true;
  for (const [commit, paths] of missing) {
    if (task.closedBy) {
      const reason = `the other side closed task ${shortId(taskId)}; cite ${listSome(paths)} in one that continues it`;
      leave(work, head, reason, hints.continueTaskCommand(taskId));
    } else if (await ledger.repo.isAncestor(commit, taken.head.entry.trustedCommit)) {
      await submit("task-cite", { taskId, paths, commit });
      continue;
    } else {
      const command = hints.citeCommand(work.ledger.repo.top, taskId, paths);
      leave(work, head, "it cites work that is pending again; apply that first", command);
    }
    whole = false;
  }
  return whole;
}
