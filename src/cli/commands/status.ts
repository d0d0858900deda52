import { count } from "../../base/text.js";
import type { StatusResult } from "../../format/types.js";
import { command } from "../command.js";
import { changeLines, id, reasonLines, viewLines } from "../render.js";
import { bold, fields, green, red, yellow, type Lines } from "../text.js";

const BRANCH_STATES: Record<StatusResult["branch"], string> = {
  current: "",
  behind: ": behind; run `git awbs db checkout`",
  missing: ": missing; run `git awbs db checkout`",
  diverged: ": holds commits from outside the chain; run `git awbs db audit`",
};

export function statusLines(result: StatusResult): Lines {
  const { view, changes = [], violations, skipped } = result;
  if (view) {
    return [
      ...viewLines(view),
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
      authority: result.authority === "ready" ? green("ready") : yellow(result.authority),
      work: `${count(result.openViews, "open view")}, ${count(result.pendingChangesets, "pending changeset")}`,
    }),
  ];
}

const status = command({
  name: "status",
  summary: "Show where the database, or this workspace, stands",
  options: "NoneOptions",
  examples: [["status", "In a workspace, list the changes and any that break the contract"]],
  run: async ({ open }) => (await open()).status(),
  render: statusLines,
});

export const commands = [status];
