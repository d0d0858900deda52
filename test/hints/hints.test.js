import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { COMMANDS } from "../../dist/cli/commands/index.js";
import { parse } from "../../dist/cli/parse.js";
import * as hints from "../../dist/hints/index.js";
import { PROJECT } from "../support/programs.js";
import { sourceFiles } from "../support/source.js";
import { test } from "../support/suite.js";

/** A shell would split this word or expand it, if a hint did not quote it. It is no longer than a short id. */
const AWKWARD = "it's $HOME *";

const LISTINGS = "backups changesets earlierChains entries keys openViews policy problems tasks views".split(
  " ",
);

/** The calls of each hint whose facts are not all free text. Any other gets AWKWARD for each parameter. */
const CALLS = {
  applyWithMerge: [[AWKWARD, { map: [`${AWKWARD}=b`], approve: true, branch: AWKWARD }, "/top"]],
  checkAgain: [[AWKWARD, true]],
  continueFrom: [[AWKWARD], [AWKWARD, AWKWARD]],
  createViewForAgent: [["claude"]],
  grantBeforeResume: [[AWKWARD, { write: ["-dash", AWKWARD] }]],
  grantOrUndo: [[AWKWARD, AWKWARD, ["-dash", AWKWARD]]],
  grantRequest: [[AWKWARD, { read: [], write: [AWKWARD] }]],
  help: [[], ["policy set"]],
  inStatus: [["checkout"], ["audit"], ["hooks"], ["rewrite"]],
  joinOrStart: [[true], [false]],
  list: LISTINGS.map((what) => [what]),
  onlyForController: [["ui"]],
  raiseBudget: [[AWKWARD, { maxFiles: 2, maxBytes: 9, branch: AWKWARD }, true]],
  refreshAfterLanding: [[], [AWKWARD]],
  refreshAndApply: [[], [AWKWARD]],
  removeNestedRepositories: [[AWKWARD, [AWKWARD]]],
  resumeCommand: [[AWKWARD, { refresh: true, merge: true }]],
  staysOpenFor: [[[AWKWARD]]],
  testCheckCommand: [[["npm", "test"]]],
  addCheckCommand: [["/top", AWKWARD, { paths: ["/docs/"] }, ["make", AWKWARD]]],
  setPolicyCommand: [["/top", { readOnly: [AWKWARD] }]],
  createViewCommand: [["/top", { write: [AWKWARD] }]],
  citeCommand: [["/top", AWKWARD, [AWKWARD]]],
};

const textsOf = (name, hint) =>
  (CALLS[name] ?? [Array(hint.length).fill(AWKWARD)]).map((facts) => hint(...facts));

/** The words after `awbs` of each command in `text`, which is a sentence or a whole command line. */
function commandsIn(text) {
  const lines = text.startsWith("git ") ? [text] : [...text.matchAll(/`([^`]*)`/g)].map(([, line]) => line);
  return lines
    .flatMap((line) => line.split(" && "))
    .flatMap((line) => /^git (?:-C .*? )?awbs (.*)/.exec(line)?.[1] ?? []);
}

/** Each line as a real shell splits it. */
function splitByShell(lines) {
  const script = lines.map((line) => `printf '%s\\t' ${line}; echo`).join("\n");
  const output = execFileSync("sh", {
    input: script,
    cwd: PROJECT,
    encoding: "utf8",
    env: { ...process.env, HOME: "EXPANDED" },
  });
  return output.split("\n", lines.length).map((line) => line.split("\t").slice(0, -1));
}

test("every command in a hint is one that the command line takes, with its arguments intact", async () => {
  const commands = Object.entries(hints).flatMap(([name, hint]) =>
    textsOf(name, hint)
      .flatMap(commandsIn)
      .map((line) => ({ name, line })),
  );
  assert.ok(commands.length > 200, `only ${commands.length} commands were found`);
  const split = splitByShell(commands.map(({ line }) => line));
  for (const [at, { name, line }] of commands.entries()) {
    const words = split[at];
    for (const word of words.filter((word) => /it's|EXPANDED/.test(word)))
      assert.ok(word.includes(AWKWARD), `${name}: ${line}`);
    // A sentence may name a command without its arguments.
    if (COMMANDS.some((command) => command.name === line)) continue;
    await assert.doesNotReject(parse(words), `${name}: ${line}`);
  }
});

/** These lay out the help, which the test of the examples covers. */
const HELP = ["cli/parse.ts", "cli/syntax.ts", "cli/commands/index.ts", "cli/commands/completion.ts"];

const sourceOutsideHints = () => sourceFiles().filter(({ path }) => !path.startsWith("hints/"));

test("only src/hints words a command of git-awbs", () => {
  const offending = sourceOutsideHints()
    .filter(({ path }) => !HELP.includes(path))
    .flatMap(({ path, text }) =>
      text
        .split("\n")
        .filter((line) => line.includes("git awbs") && !/^\s*(\/\/|\/?\*)/.test(line))
        .map((line) => `${path}: ${line.trim()}`),
    );
  assert.deepEqual(offending, []);
});

test("every hint is used", () => {
  const source = sourceOutsideHints().map(({ text }) => text);
  const used = new Set(source.join("\n").match(/(?<=\bhints\.)\w+/g));
  assert.deepEqual(
    Object.keys(hints).filter((name) => !used.has(name)),
    [],
  );
});
