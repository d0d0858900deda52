import { count, firstLine } from "../../base/text.js";
import type { JoinResult, RequeueReport, SyncResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command, type Command } from "../command.js";
import { checkoutProblem, id, pathLines } from "../render.js";
import { bold, dim, fields, green, hint, red, yellow, type Lines } from "../text.js";
import { chainFields } from "./ledger.js";

function checkoutLines(result: SyncResult | JoinResult): Lines {
  const problem = checkoutProblem(result);
  if (!problem) return [];
  const isRequeue = "requeued" in result && result.checkout === "behind";
  const remedy = isRequeue ? "Move or stash those files first." : problem.hint;
  return [yellow(problem.message), ...pathLines(result.checkoutPaths), hint(remedy)];
}

function requeueLines({ archive, changesets, views, tasks, summaries, left }: RequeueReport): Lines {
  return [
    ["This clone's side of the fork is kept as ", bold(archive), "."],
    views.length > 0 && `Opened ${count(views.length, "view")} again.`,
    tasks.length > 0 && `Carried over ${count(tasks.length, "task")}.`,
    summaries > 0 && `Carried over ${count(summaries, "summary", "summaries")}.`,
    changesets.length > 0 && "Pending again:",
    ...changesets.map(({ changesetId, status, message }) => [
      "  ",
      id(changesetId),
      status === "valid" ? " " : red(` (${status}) `),
      firstLine(message ?? ""),
    ]),
    left.length > 0 &&
      yellow("Not reissued. Once the changesets have landed, run those that are still wanted:"),
    ...left.flatMap((item): Lines => [
      [`  entry ${item.sequence}, ${item.type}`, dim(`: ${item.reason}`)],
      ["    ", bold(item.command)],
    ]),
    changesets.length > 0 && hint(hints.landRequeued()),
  ];
}

function moved(entries: number, changesets: readonly string[]): string {
  const parts = [
    entries > 0 && count(entries, "entry", "entries"),
    changesets.length > 0 && count(changesets.length, "pending changeset"),
  ];
  return parts.filter(Boolean).join(" and ");
}

const sync = command({
  name: "sync",
  method: "sync",
  details:
    "Takes the remote's new entries once they verify, then pushes the ledger, the protected branch and LFS content. " +
    "The first sync sets awbs.remote, after which every write goes through that remote. " +
    "Where the policy follows a host's branch, it fetches and records that branch, never pushes it, and shares the ledger only with a REMOTE that you name.",
  positionals: { remote: "REMOTE" },
  examples: [
    ["sync", "Publish the chain, or catch up with it"],
    ["sync --changesets", "Let another clone review what was collected here"],
    ["sync --requeue", "Recover from a fork"],
  ],
  render: (result) => [
    green(`In step with ${result.remote}.`),
    ...fields({
      upstream:
        result.upstream && `${count(result.upstream.commits, "new commit")} of ${result.upstream.source}`,
      "earlier history": result.upstream?.keptAs,
      received: moved(result.received, result.changesetsReceived),
      sent: moved(result.sent, result.changesetsSent),
      head: result.entryHash,
      trusted: id(result.trustedCommit),
    }),
    ...(result.requeued ? requeueLines(result.requeued) : []),
    ...checkoutLines(result),
  ],
});

const join = command({
  name: "join",
  method: "join",
  details:
    "Fetches the ledger, verifies it from genesis, pins it, sets awbs.remote and installs the hooks. It is safe to repeat.",
  positionals: { remote: "REMOTE" },
  examples: [["join --trust CHAIN_ID", "Join the chain that its owner named"]],
  render: (result) => [
    green(`Joined the database of ${result.remote}.`),
    ...chainFields(result),
    result.firstUse && yellow(hints.compareChainId()),
    ...checkoutLines(result),
    ...(result.keyAddCommand
      ? [
          "This clone can read and verify. To let it write, a key holder runs:",
          ["  ", bold(result.keyAddCommand)],
        ]
      : []),
  ],
});

export const commands: Command[] = [join, sync];
