import { shortId } from "../../base/ids.js";
import { count, listSome } from "../../base/text.js";
import { command } from "../command.js";
import { checkoutProblem, findingLines, findingsFailure, id, pathLines } from "../render.js";
import { green, hint, red, table, yellow } from "../text.js";

const audit = command({
  name: "db audit",
  method: "audit",
  details:
    "It checks the ledger, its mirrors, the protected branch, the work tree, the hooks, and every object of the trusted commit. It changes nothing and needs no key. It exits 1 on a finding.",
  examples: [["db audit --json", "List the findings, each with a code and the command that mends it"]],
  render: ({ findings, notes = [], upstream }) => [
    upstream &&
      `${upstream.source} has brought ${count(upstream.commits, "commit")}: ${upstream.agentWork.length} with the work of agents, ${upstream.commits - upstream.agentWork.length} of its own.`,
    ...table(
      upstream?.agentWork.map(({ commit, changesetIds }) => [
        id(commit),
        `changeset ${listSome(changesetIds.map(shortId))}`,
      ]) ?? [],
      "  ",
    ),
    ...(findings.length === 0 ? [green("No findings.")] : findingLines(findings)),
    ...notes.map(({ message }) => `note: ${message}`),
  ],
  failure: findingsFailure,
});

const checkout = command({
  name: "db checkout",
  method: "checkout",
  details: "It never overwrites a modified, staged, untracked or ignored file.",
  examples: [["db checkout --merge", "Keep your uncommitted edits on top of what has landed"]],
  render: (result) => [
    !checkoutProblem(result) && [green("The branch is at "), id(result.trustedCommit)],
    ...(result.checkoutPaths.length > 0 ? ["In the way:", ...pathLines(result.checkoutPaths)] : []),
    ...(result.merged.length > 0 ? ["Merged with your edits:", ...pathLines(result.merged)] : []),
    ...(result.conflicts.length > 0
      ? [yellow("To resolve by hand (`git diff` shows them):"), ...pathLines(result.conflicts)]
      : []),
    result.backup && `Your earlier versions are in ${result.backup}`,
  ],
  failure: checkoutProblem,
});

const MARKS = { ok: green("ok"), note: yellow("note"), problem: red("problem") };

const doctor = command({
  name: "doctor",
  method: "doctor",
  details:
    "It looks at versions, ledger, key, hooks, sandbox, index and stale locks. It exits 1 on a problem.",
  examples: [["doctor", "List each check, and the fix for any that fails"]],
  render: ({ checks }) =>
    table(
      checks.flatMap((check) => [
        [MARKS[check.state], check.name, check.message],
        check.hint !== null && ["", "", hint(check.hint)],
      ]),
    ),
  failure: findingsFailure,
});

export const commands = [doctor, audit, checkout];
