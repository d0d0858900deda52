import { text } from "node:stream/consumers";
import type { HooksStatusResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { findingLines, findingsFailure } from "../render.js";
import { dim, green, red, table, type Lines } from "../text.js";

function hookLines({ state, directory, hooks, findings }: HooksStatusResult): Lines {
  if (state === "off") return [`This clone does without hooks. ${hints.addHooks()}`];
  if (state === "missing") return findingLines(findings);
  const rows = hooks.map(({ name, installed, alsoRuns }) => [
    name,
    [installed ? green("installed") : red("not run"), installed && alsoRuns ? dim(`, then ${alsoRuns}`) : ""],
  ]);
  return [`Hooks in ${directory}`, ...table(rows, "  "), ...findingLines(findings)];
}

const install = command({
  name: "hooks install",
  method: "installHooks",
  details: "Hooks that are already there keep running, after ours. It is safe to repeat.",
  examples: [
    ["hooks install", "Guard the protected branch again after another tool replaced a hook"],
    [
      "hooks install --server --trust ID",
      "In a bare repository, accept only pushes that the ledger explains",
    ],
  ],
  render: hookLines,
  failure: findingsFailure,
});

const uninstall = command({
  name: "hooks uninstall",
  method: "uninstallHooks",
  examples: [["hooks uninstall", "Leave the hooks as they were before `init`"]],
  render: () => [`Removed the hooks. ${hints.auditWithoutHooks()}`],
});

const status = command({
  name: "hooks status",
  method: "hooksStatus",
  details: "It exits 1 if the hooks are missing, displaced or out of date.",
  examples: [["hooks status", "See which other hooks run after ours"]],
  render: hookLines,
  failure: findingsFailure,
});

const check = command({
  name: "hooks check",
  method: "checkHook",
  details: "The installed hooks run this. A CI job can too, where the server's hooks are not yours.",
  positionals: { hook: "HOOK", arguments: "ARGUMENT" },
  examples: [["hooks check pre-receive --trust ID < updates", "Judge a push, given as lines of OLD NEW REF"]],
  async run({ open }, options) {
    const takesUpdates = /^(reference-transaction|pre-push|pre-receive)$/.test(options.hook);
    const update =
      options.update ?? (takesUpdates ? (await text(process.stdin)).split(/\r?\n/).filter(Boolean) : []);
    return (await open()).checkHook({ ...options, update });
  },
  render: () => [],
});

export const commands = [install, uninstall, status, check];
