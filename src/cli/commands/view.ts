import { shortId } from "../../base/ids.js";
import { count, firstLine, listSome } from "../../base/text.js";
import type { ViewReport } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { publishedText } from "../../sandbox/network/hosts.js";
import { formatBytes } from "../bytes.js";
import { command } from "../command.js";
import { age, didOrWould, id, scopeFields, viewLines } from "../render.js";
import { dim, fields, green, hint, red, table, yellow, type Text } from "../text.js";
import { commands as widening, requestLines } from "./view-grant.js";
import { commands as upkeep } from "./view-upkeep.js";

const create = command({
  name: "view create",
  method: "createView",
  details:
    "Paths are literal, and relative to the current directory. The deeper path wins, so `--write B --read B/ro` keeps B/ro read-only. Patterns start at the top of the repository.",
  examples: [
    ["view create --out ../ws --read docs --write src", "Show docs and src; only src may change"],
    ["view create --read . --write src --hide '*.pem' --ttl 2h", "Show all but the keys, for two hours"],
    [
      "view create --preset app --provide node_modules",
      "Use a preset of the policy, with what a build needs",
    ],
  ],
  render: (result) => [
    [
      didOrWould(result, "create", "created"),
      " view ",
      result.dryRun && !result.replayed ? "" : [id(result.viewId), " "],
      `with ${count(result.files, "file")}`,
    ],
    ...fields({
      workspace: result.workspace,
      base: [id(result.baseCommit), ` of ${result.baseBranch}`],
      "lands on": result.branch,
      ...scopeFields(result.scope),
      added: result.added.join(", "),
    }),
    result.workspace !== null && hint(hints.applyWhenDone(result.workspace)),
  ],
});

const RUN_STATES = { going: green("going"), ended: "ended", died: red("died") };

function workText({ uncollected, changesetId, rejected }: ViewReport): Text {
  if (uncollected) return [changesetId ? [id(changesetId), " + "] : "", yellow("uncollected")];
  if (rejected) return red("rejected");
  if (changesetId) return id(changesetId);
  return uncollected === false ? "clean" : "-";
}

function viewRow(view: ViewReport): Text[] {
  const { viewId, state, run, createdAt, bytes, scope, label, message, task } = view;
  return [
    id(viewId),
    state,
    run ? [RUN_STATES[run.state], run.exitStatus ? red(` (${run.exitStatus})`) : ""] : "-",
    age(createdAt),
    typeof bytes === "number" ? formatBytes(bytes) : "-",
    workText(view),
    listSome([...scope.write, ...scope.writeGlob], 3) || "-",
    [
      label ?? firstLine(message ?? "-"),
      task ? dim(` (task ${shortId(task.taskId)}${task.step ? `: ${task.step}` : ""})`) : "",
    ],
    view.workspace ?? "-",
  ];
}

const list = command({
  name: "view list",
  method: "listViews",
  examples: [["view list --all", "Include those that were applied or revoked"]],
  render: ({ views, closedWorkspaces }, { all }) => [
    views.length === 0 && (all ? "No views." : "No open views."),
    ...table([
      views.length > 0 &&
        ["VIEW", "STATE", "RUN", "AGE", "SIZE", "WORK", "WRITES", "PURPOSE", "WORKSPACE"].map(dim),
      ...views.map(viewRow),
    ]),
    ...views.flatMap(({ viewId, published = [] }) =>
      published.map((port) => [id(viewId), ` publishes ${publishedText(port)}`]),
    ),
    ...views.flatMap(({ viewId, requests }) => requestLines(viewId, requests, { canGrant: true })),
    closedWorkspaces > 0 && hint(hints.pruneClosed(closedWorkspaces)),
  ],
});

const inspect = command({
  name: "view inspect",
  method: "inspectView",
  positionals: { viewId: "VIEW" },
  examples: [["view inspect 3f2a", "Show the view whose id starts with 3f2a"]],
  render: ({ contract, closedBy, ...view }) => [
    ...viewLines(view),
    contract.maxFiles !== undefined && `It may change ${count(contract.maxFiles, "file")}.`,
    contract.maxBytes !== undefined && `It may write ${count(contract.maxBytes, "byte")}.`,
    closedBy && `Closed by entry ${closedBy.sequence} (${closedBy.type}).`,
  ],
});

const revoke = command({
  name: "view revoke",
  method: "revokeView",
  details: "Its workspace and changesets stay where they are.",
  positionals: { viewId: "VIEW" },
  examples: [['view revoke 3f2a --reason "wrong task"', "Revoke a view and record why"]],
  render: (result) => [[didOrWould(result, "revoke", "revoked"), " view ", id(result.viewId)]],
});

export const commands = [create, list, inspect, revoke, ...widening, ...upkeep];
