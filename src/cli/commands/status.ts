import { count } from "../../base/text.js";
import type { Database } from "../../database/database.js";
import type { ErrorReport, StatusResult, ViewTask } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command, type Invocation } from "../command.js";
import { age, changeLines, id, reasonLines, viewLines } from "../render.js";
import { bold, dim, fields, green, hint, red, table, yellow, type Lines } from "../text.js";
import { printUntilStopped } from "../until-stopped.js";
import { requestLines } from "./view-grant.js";

const BRANCH_STATES: Record<StatusResult["branch"], string> = {
  current: "",
  behind: `: behind; ${hints.inStatus("checkout")}`,
  missing: `: missing; ${hints.inStatus("checkout")}`,
  diverged: `: holds commits from outside the chain; ${hints.inStatus("audit")}`,
};

const taskLines = ({ taskId, goal, step, citations }: ViewTask): Lines => [
  [bold("Task "), id(taskId), step === null ? "" : `, step "${step}"`],
  ...goal.split("\n").map((line) => `  ${line}`),
  ...citations.map(
    ({ path, status }) => `  cites ${path}${status === "current" ? "" : ` (${status} since)`}`,
  ),
];

function statusLines(result: StatusResult): Lines {
  const { view, changes = [], violations, queue = [], skipped } = result;
  if (view) {
    return [
      ...viewLines(view),
      ...(result.task ? taskLines(result.task) : []),
      ...requestLines(view.viewId, view.requests, { canGrant: false }),
      changes.length === 0 ? "No changes." : "Changes:",
      ...changeLines(changes),
      ...reasonLines(red("Violations:"), violations),
      ...reasonLines("Skipped:", skipped),
    ];
  }
  return [
    [bold("Chain "), result.chainId],
    ...fields({
      ledger: count(result.entries, "entry", "entries"),
      trusted: id(result.trustedCommit),
      branch: [result.protectedBranch, yellow(BRANCH_STATES[result.branch])],
      follows: result.follow && [
        result.follow,
        yellow(
          result.upstreamRewritten
            ? `: rewritten; to follow it all the same, ${hints.inStatus("rewrite")}`
            : "",
        ),
      ],
      authority: result.authority === "ready" ? green("ready") : yellow(result.authority),
      hooks: ["installed", "off"].includes(result.hooks)
        ? result.hooks
        : yellow(`${result.hooks}; ${hints.inStatus("hooks")}`),
      work: `${count(result.openViews, "open view")}, ${count(result.pendingChangesets, "pending changeset")}`,
      queue: queue.length > 0 ? count(queue.length, "landing") : undefined,
    }),
    ...table(
      queue.map(({ operation, changesetId, pid, since, activity }, index) => [
        [operation, changesetId ? [" ", id(changesetId)] : ""],
        dim(`process ${pid}, for ${age(since)}`),
        (index === 0 && activity) || "",
      ]),
      "    ",
    ),
    ...(result.requests ?? []).flatMap(({ viewId, requests }) =>
      requestLines(viewId, requests, { canGrant: true }),
    ),
  ];
}

function followStatus(db: Database, { terminal, json }: Invocation): Promise<null> {
  const onError = (error: ErrorReport): void =>
    json
      ? terminal.printJson({ ok: false, error }, 0)
      : terminal.print([[red("error: "), error.message], hint(error.hint)], process.stderr);
  return printUntilStopped<StatusResult>(
    (onStatus) => db.watchStatus({ onStatus, onError }),
    (result) =>
      json
        ? terminal.printJson({ ok: true, ...result }, 0)
        : terminal.print([dim(new Date().toTimeString().slice(0, 8)), ...statusLines(result), ""]),
  );
}

const status = command({
  name: "status",
  method: "status",
  flags: {
    watch: { type: "boolean", description: "Show it again whenever it changes; with --json, one line each" },
  },
  examples: [
    ["status", "In a workspace, list the changes and any that break the contract"],
    ["status --watch", "See an out-of-scope edit as it happens"],
  ],
  async run(invocation) {
    const db = await invocation.open();
    return invocation.flags.watch ? followStatus(db, invocation) : db.status();
  },
  render: statusLines,
});

export const commands = [status];
