import { asFlags } from "../../base/flags.js";
import { shellWord } from "../../base/text.js";
import type { Policy } from "../../format/types.js";
import { checksOf } from "../../rules/checks.js";
import { command } from "../command.js";
import { checkoutProblem, didOrWould } from "../render.js";
import { usageError } from "../syntax.js";
import { bold, dim, fields, hint, table, yellow, type Lines } from "../text.js";
import { checkLines } from "./check.js";

function policyLines(policy: Policy): Lines {
  const presets = Object.entries(policy.presets);
  return [
    ...fields({
      "protected branch": policy.protectedBranch,
      ...(policy.follow !== undefined && { follows: policy.follow }),
      "other branches": policy.guardAllBranches ? "guarded too" : "free",
      "read-only": policy.readOnly.join(", ") || dim("none"),
      hidden: policy.hidden.join(", ") || dim("none"),
      "default mode": policy.defaultMode,
      "default isolation": policy.defaultIsolation,
      ...(policy.defaultPreset !== undefined && { "default preset": policy.defaultPreset }),
    }),
    policy.checks && bold("Checks"),
    ...checkLines(checksOf(policy), "  "),
    presets.length > 0 && bold("Presets"),
    ...table(
      presets.map(([name, preset]) => [name, asFlags({ ...preset })]),
      "  ",
    ),
  ];
}

const show = command({
  name: "policy show",
  method: "showPolicy",
  examples: [["policy show --json | jq .policy > policy.json", "Save them in the form that --from reads"]],
  render: ({ policy }) => [bold("Policy"), ...policyLines(policy)],
});

const set = command({
  name: "policy set",
  method: "setPolicy",
  details: "What is not named stays as it is. Patterns start at the top of the repository.",
  flags: { noGuardAllBranches: { type: "boolean", description: "Allow commits on other branches again" } },
  examples: [
    [
      "policy set --hidden '*.pem' --read-only /.github/",
      "Keep keys from every view, and CI from being changed",
    ],
    ["policy set --clear hidden --hidden /secrets/", "Replace the hidden list"],
    ["policy set --preset docs --read . --write docs", "Then `view create --preset docs` works"],
    [
      "policy set --preset dev --read . --setup 'npm ci' --default-preset dev",
      "Give every view and check its dependencies",
    ],
    ["policy set --from policy.json", "Take the fields that a file has"],
  ],
  async run({ open, flags }, options) {
    if (flags.noGuardAllBranches && options.guardAllBranches)
      throw usageError("--guard-all-branches and its opposite are both given.", "policy set");
    const change = flags.noGuardAllBranches ? { ...options, guardAllBranches: false } : options;
    if (Object.keys(change).length === 0) throw usageError("Say what to change.", "policy set");
    return (await open()).setPolicy(change);
  },
  render(result) {
    const { policy, changed, replayed, dryRun } = result;
    const renamed = changed.includes("protectedBranch") && !dryRun;
    const problem = renamed && checkoutProblem(result);
    return [
      changed.length > 0 || replayed
        ? [didOrWould(result, "change", "changed"), " the policy"]
        : "The policy is already so.",
      ...policyLines(policy),
      ...(problem ? [yellow(problem.message), hint(problem.hint)] : []),
      renamed &&
        result.checkout === "none" &&
        hint(
          `Run \`git switch ${shellWord(policy.protectedBranch)}\`. The old branch is an ordinary one now.`,
        ),
    ];
  },
});

export const commands = [show, set];
