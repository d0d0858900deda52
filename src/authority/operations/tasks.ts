import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable, tidyMessage } from "../../base/text.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { requireOpenTask, requireTask } from "../../ledger/tasks.js";
import { fromContractPath } from "../../scope/scope.js";
import { defineOperation } from "../plan.js";

const open = defineOperation({
  schema: "TaskOpenRequest",
  incidental: ["taskId"],
  async plan(_, { taskId, goal, links }) {
    if (tidyMessage(goal) === "") throw new AwbsError("E_USAGE", "The goal is empty.", hints.giveGoal());
    return { operation: { type: "task-open", taskId, goal: tidyMessage(goal), links: [...new Set(links)] } };
  },
});

const cite = defineOperation({
  schema: "TaskCiteRequest",
  async plan({ repo, batch, state, trusted }, { taskId, paths, commit = trusted }) {
    const task = await requireOpenTask(state, taskId);
    // A commit outside the trusted history could be pruned, and no other clone would have it.
    if (!(await state.hasTrusted(commit)) && !(await repo.isAncestor(commit, trusted))) {
      throw new AwbsError(
        "E_NOT_FOUND",
        `Commit ${shortId(commit)} is not in the history of the trusted commit.`,
        hints.adoptBeforeClosing(),
      );
    }
    const tree = await batch.treeOf(commit);
    const known = new Set(task.citations.filter((cited) => cited.commit === commit).map(({ path }) => path));
    const fresh = [...new Set(paths)].filter((path) => !known.has(path));
    const citations = await mapInChunks(fresh, async (path) => {
      if (await entryAt(batch, tree, fromContractPath(path))) return { path, commit };
      throw new AwbsError(
        "E_NOT_FOUND",
        `"${printable(path)}" is not in commit ${shortId(commit)}.`,
        `Only what has landed can be cited: see \`git ls-tree -r ${shortId(commit)}\`.`,
      );
    });
    return citations.length > 0 ? { operation: { type: "task-cite", taskId, citations } } : {};
  },
});

const close = defineOperation({
  schema: "TaskCloseRequest",
  async plan({ state }, request) {
    const { taskId } = request;
    const note = tidyMessage(request.note ?? "") || undefined;
    const task = await requireTask(state, taskId);
    if (task.closedBy && (note === undefined || note === task.note)) return { replay: task.closedBy };
    await requireOpenTask(state, taskId);
    return { operation: { type: "task-close", taskId, ...(note && { note }) } };
  },
});

export const operations = { "task-open": open, "task-cite": cite, "task-close": close };
