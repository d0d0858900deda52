import { constants } from "node:os";
import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { AwbsError } from "../../base/errors.js";
import { count, firstLine, printable, printableLines } from "../../base/text.js";
import type { ErrorReport, RunResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { scopeViolation } from "../../rules/contract.js";
import type { Started } from "../../sandbox/launch.js";
import { command } from "../command.js";
import { changeLines, id, landingLines, reasonLines } from "../render.js";
import { dim, hint, red, yellow, type Lines } from "../text.js";

/** An interrupted command has not succeeded, even if it exits with 0. */
const exitStatusOf = ({ run, interrupted }: RunResult): number =>
  run?.exitStatus || (interrupted ? 128 + constants.signals[interrupted as NodeJS.Signals] : 0);

function runLines(result: RunResult): Lines {
  const { runId, changesetId, status, changes, violations, skipped, commit, kept, trash } = result;
  if (result.dryRun && !result.replayed)
    return [["Would run the command in a view of ", id(result.baseCommit)]];
  if (result.replayed) return [["Already landed as commit ", id(commit!)]];
  if (!result.run) return [["Discarded run ", id(runId)]];
  const restLines = [
    trash !== null && dim(`What is in no changeset went to ${trash}`),
    kept &&
      dim(`The run is kept in ${kept.workspace} until ${kept.expiresAt.slice(0, 10)}, then in the trash.`),
  ];
  const resumeLine = kept && !failureOf(result) && hint(hints.goOnWithRun(runId));
  if (commit)
    return [
      ...landingLines({ ...result, changesetId: changesetId!, dropped: violations }),
      ...restLines,
      resumeLine,
    ];
  return [
    changes.length === 0
      ? `The command changed nothing${violations.length > 0 ? " that can land" : ""}.`
      : changesetId
        ? [`Kept ${count(changes.length, "change")} as changeset `, id(changesetId)]
        : "The work is still that of a changeset which has been rejected or has landed.",
    ...changeLines(changes),
    ...reasonLines(status === "valid" ? yellow("Dropped:") : red("Violations:"), violations),
    ...reasonLines("Skipped:", skipped),
    ...restLines,
    ...(changesetId !== null && status !== "invalid"
      ? nextLines(result, changesetId, resumeLine)
      : [resumeLine]),
  ];
}

function nextLines(result: RunResult, changesetId: string, resumeLine: Lines[number]): Lines {
  const { landing, status } = result;
  if (exitStatusOf(result) !== 0) return [hint(hints.readUnfinished(changesetId))];
  if (landing && landing.state !== "ready" && landing.code !== "E_REVIEW_REQUIRED")
    return [[yellow("It cannot land as it is. "), landing.reason ?? ""], hint(landing.hint)];
  return [hint(hints.applyChangeset(changesetId, status === "review")), resumeLine];
}

function failureOf(result: RunResult): AwbsError | false {
  const { runId, run, interrupted, log, status, violations, kept } = result;
  if (exitStatusOf(result) !== 0) {
    const how = interrupted ? `was interrupted by ${interrupted}` : `exited with status ${run!.exitStatus}`;
    // Runs in parallel share one terminal, so the error names this one.
    const name = result.label ?? firstLine(result.message ?? "");
    return new AwbsError(
      "E_COMMAND_FAILED",
      `The command ${name && `of "${printable(name)}" `}${how}, so nothing landed.`,
      `Its output is in ${log}.${kept ? ` ${hints.goOnWithRun(runId)}` : ""}`,
    );
  }
  if (status !== "invalid") return false;
  const refusal = scopeViolation(violations);
  return new AwbsError(refusal.code, refusal.message, result.hint!);
}

const warningLines = (warnings: readonly ErrorReport[]): Lines =>
  warnings.flatMap((warning) => [[yellow("warning: "), warning.message], hint(warning.hint)]);

const run = command({
  name: "run",
  method: "run",
  details:
    "Put -- before the command. Its exit status is ours, and a run that does not land is kept for --resume. It cannot reach the database, your keys or your home directory, and the rest of the machine is read-only. On the network it reaches other machines, but not this one.",
  positionals: { command: "COMMAND" },
  examples: [
    ['run --read . --write src --apply -m "Format" -- make format', "Land what make changes in src"],
    ["run --read . --write src -- claude", "Let an agent work, and review it afterwards"],
    [
      "run --write src --allow-host localhost:5432 --publish 3000 -- npm start",
      "Let it use your database, and show you its server",
    ],
    ["run --resume 3f2a9c1e --apply -- claude --continue", "Let it go on where it stopped"],
    ["run --resume 3f2a9c1e --discard", "Delete a kept run, except for its changesets"],
  ],
  async run({ open, terminal, json }, options) {
    const { stdout, stderr } = process;
    let shownWarnings: readonly ErrorReport[] = [];
    const onStart = ({ notices, warnings }: Started): void => {
      terminal.stopProgress();
      terminal.print([...notices.map(dim), ...warningLines(warnings)], stderr);
      shownWarnings = warnings;
    };
    const notShown = (warnings: readonly ErrorReport[]): ErrorReport[] =>
      warnings.filter((each) => !shownWarnings.includes(each));
    const db = await open();
    const running = db.run({
      ...options,
      stdout: json ? stderr : stdout,
      stderr,
      foreground: true,
      onStart,
    });
    const result = await running.catch((error: AwbsError) => {
      // A refused host may be the very reason why the work cannot land.
      if (!json)
        terminal.print(warningLines(notShown((error.details?.warnings ?? []) as ErrorReport[])), stderr);
      throw error;
    });
    if (exitStatusOf(result) !== 0) process.exitCode = exitStatusOf(result);
    // Standard output is the command's.
    if (!json) terminal.print(runLines(result), stderr);
    return json ? result : { ...result, warnings: notShown(result.warnings) };
  },
  render: () => [],
  failure: failureOf,
});

const runLog = command({
  name: "run-log",
  method: "runLog",
  details: "On a terminal, colours and other control codes are left out.",
  positionals: { run: "RUN" },
  letters: { follow: "f" },
  examples: [["run-log fix-login --follow", "Watch the run that has this label"]],
  async run({ open, terminal, json }, options) {
    const db = await open();
    if (json) return db.runLog(options);
    const decoder = new StringDecoder();
    const shown = (chunk: Buffer): Buffer | string =>
      process.stdout.isTTY
        ? printableLines(stripVTControlCharacters(decoder.write(chunk)).replace(/\r+\n?/g, "\n"))
        : chunk;
    const stdout = new Writable({
      write: (chunk: Buffer, _, done) =>
        void terminal
          .write(shown(chunk))
          .then((isRead) => done(isRead ? null : new Error("The reader has left."))),
    });
    terminal.stopProgress();
    await db.runLog({ ...options, stdout: stdout.on("error", () => undefined) });
    await finished(stdout.end()).catch(() => undefined);
    return null;
  },
  render: () => [],
});

export const commands = [run, runLog];
