import { AwbsError } from "../../base/errors.js";
import { asFlags } from "../../base/flags.js";
import { shellWord } from "../../base/text.js";
import type { CheckListResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { didOrWould } from "../render.js";
import { dim, green, hint, red, table, type Lines } from "../text.js";

export const checkLines = (checks: CheckListResult["checks"], indent = ""): Lines =>
  table(
    checks.map(({ name, command: words, ...terms }) => {
      const flags = asFlags(terms);
      return [name, [flags && dim(`${flags} -- `), words.map(shellWord).join(" ")]];
    }),
    indent,
  );

const add = command({
  name: "check add",
  method: "addCheck",
  details:
    "It runs in the sandbox, at the top of the tree, with the changes staged. It replaces any check that has the same name.",
  positionals: { name: "NAME", command: "COMMAND" },
  examples: [
    ["check add test -- npm test", "Land only what passes the tests"],
    [
      "check add types --paths '*.ts' --preset node -- npx tsc",
      "Check types after that preset's setup, when TypeScript changes",
    ],
  ],
  render: (result) => [
    result.changed || result.replayed
      ? [didOrWould(result, "require", "required"), ` the check ${result.name}`]
      : "The policy already has that check.",
    result.changed && !result.dryRun && hint(hints.tryNewCheck()),
  ],
});

const list = command({
  name: "check list",
  method: "listChecks",
  examples: [["check list", "See what a landing must pass"]],
  render: ({ checks }) => (checks.length === 0 ? ["No checks."] : checkLines(checks)),
});

const remove = command({
  name: "check remove",
  method: "removeCheck",
  positionals: { name: "NAME" },
  examples: [["check remove test", "Stop requiring the check called test"]],
  render: (result) => [[didOrWould(result, "remove", "removed"), ` the check ${result.name}`]],
});

const run = command({
  name: "check run",
  method: "runChecks",
  details: "Nothing lands. A later apply of the same tree reuses the passes.",
  positionals: { changesetId: "CHANGESET" },
  examples: [
    ["check run", "Try every check on the trusted commit"],
    ["check run 9c1e --merge", "Try the checks on a changeset, merged with what has landed"],
  ],
  render: ({ checks }) => [
    checks.length === 0 && "No check applies.",
    ...table(
      checks.map(({ name, passed, reused }) => [
        name,
        [passed ? green("passed") : red("failed"), reused ? dim(" earlier") : ""],
      ]),
    ),
  ],
  failure: ({ failure }) =>
    !!failure && new AwbsError("E_CHECK_FAILED", failure.message, failure.hint, failure.details),
});

export const commands = [add, list, remove, run];
