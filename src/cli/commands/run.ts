import { constants } from "node:os";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { count, firstLine, printable } from "../../base/text.js";
import { scopeViolation } from "../../rules/contract.js";
import type { ErrorReport, RunResult } from "../../format/types.js";
import type { Started } from "../../sandbox/launch.js";
import { command } from "../command.js";
import { changeLines, id, landingLines, reasonLines } from "../render.js";
import { dim, hint, red, yellow, type Lines } from "../text.js";

/** An interrupted command has not succeeded, even if it says so. */
const exitStatusOf = ({ run, interrupted }: RunResult): number =>
  run?.exitStatus || (interrupted ? 128 + constants.signals[interrupted as NodeJS.Signals] : 0);

function runLines(result: RunResult): Lines {
  const { changesetId, status, changes, violations, skipped, commit, trash } = result;
  if (result.dryRun && !result.replayed)
    return [["Would run the command in a view of ", id(result.baseCommit)]];
  const trashLine = trash !== null && dim(`What is in no changeset went to ${trash}`);
  if (commit && result.replayed) return [["Already landed as commit ", id(commit)]];
  if (commit)
    return [...landingLines({ ...result, changesetId: changesetId!, dropped: violations }), trashLine];
  return [
    changes.length === 0
      ? `The command changed nothing${violations.length > 0 ? " that can land" : ""}.`
      : [`Kept ${count(changes.length, "change")} as changeset `, id(changesetId!)],
    ...changeLines(changes),
    ...reasonLines(status === "valid" ? yellow("Dropped:") : red("Violations:"), violations),
    ...reasonLines("Skipped:", skipped),
    trashLine,
    changes.length > 0 &&
      status !== "invalid" &&
      hint(
        exitStatusOf(result) === 0
          ? `Land it with \`git awbs apply ${shortId(changesetId!)}${status === "review" ? " --approve" : ""}\`.`
          : `It may be unfinished: see \`git awbs changeset diff ${shortId(changesetId!)}\`.`,
      ),
  ];
}

function failureOf(result: RunResult): AwbsError | false {
  const { run, interrupted, log, status, violations, changesetId, changes } = result;
  if (exitStatusOf(result) !== 0) {
    const how = interrupted ? `was interrupted by ${interrupted}` : `exited with status ${run!.exitStatus}`;
    // Runs in parallel share one terminal.
    const name = result.label ?? firstLine(result.message ?? "");
    return new AwbsError(
      "E_COMMAND_FAILED",
      `The command ${name && `of "${printable(name)}" `}${how}, so nothing landed.`,
      `Its output is in ${log}.`,
    );
  }
  if (status !== "invalid") return false;
  const { code, message } = scopeViolation(violations);
  const see = changes.length > 0 ? `See \`git awbs changeset diff ${shortId(changesetId!)}\`. ` : "";
  return new AwbsError(
    code,
    message,
    `${see}A run with --mode lenient drops such changes and keeps the rest.`,
  );
}

const run = command({
  name: "run",
  method: "run",
  details:
    "Put -- before the command. Its exit status is ours, and the work of one that fails is kept as a changeset. It cannot reach the database, your keys or your home directory, and the rest of the machine is read-only.",
  positionals: { command: "COMMAND" },
  examples: [
    ['run --read . --write src --apply -m "Format" -- make format', "Land what make changes in src"],
    ["run --read . --write src -- claude", "Let an agent work, and review it afterwards"],
  ],
  async run({ open, terminal, json }, options) {
    const { stdout, stderr } = process;
    let shownWarnings: readonly ErrorReport[] = [];
    const onStart = ({ notices, warnings }: Started): void => {
      terminal.stopProgress();
      const warningLines = warnings.flatMap((warning) => [
        [yellow("warning: "), warning.message],
        hint(warning.hint),
      ]);
      terminal.print([...notices.map(dim), ...warningLines], stderr);
      shownWarnings = warnings;
    };
    const db = await open();
    const result = await db.run({
      ...options,
      stdout: json ? stderr : stdout,
      stderr,
      foreground: true,
      onStart,
    });
    if (exitStatusOf(result) !== 0) process.exitCode = exitStatusOf(result);
    // Standard output is the command's.
    if (!json) terminal.print(runLines(result), stderr);
    return json
      ? result
      : { ...result, warnings: result.warnings.filter((each) => !shownWarnings.includes(each)) };
  },
  render: () => [],
  failure: failureOf,
});

export const commands = [run];
