import { command } from "../command.js";
import { checkoutProblem, findingLines, findingsFailure, id, pathLines } from "../render.js";
import { green, yellow } from "../text.js";

const audit = command({
  name: "db audit",
  summary: "Report whatever is not as the ledger says",
  details:
    "It checks the ledger, its mirrors, the protected branch, the work tree, the hooks, and every object of the trusted commit. It changes nothing and needs no key. It exits 1 on a finding.",
  options: "NoneOptions",
  examples: [["db audit --json", "List the findings, each with a code and the command that mends it"]],
  run: async ({ open }) => (await open()).audit(),
  render: ({ findings }) => (findings.length === 0 ? [green("No findings.")] : findingLines(findings)),
  failure: findingsFailure,
});

const checkout = command({
  name: "db checkout",
  summary: "Move your checkout up to the trusted commit",
  details: "It never overwrites a modified, staged, untracked or ignored file.",
  options: "DbCheckoutOptions",
  examples: [["db checkout --merge", "Keep your uncommitted edits on top of what has landed"]],
  run: async ({ open }, options) => (await open()).checkout(options),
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

export const commands = [audit, checkout];
