// The authority does not run checks. It signs a landing only with passes for the very tree that becomes trusted.
import { AwbsError, NothingLanded } from "../base/errors.js";
import { listSome } from "../base/text.js";
import type { AuthorityRequest, Policy } from "../format/types.js";
import type { Landing } from "../ledger/operation-types.js";
import { checksFor, isPassOf, missingChecks } from "../rules/checks.js";

interface CheckEvidence extends Pick<AuthorityRequest, "passes" | "skipChecks"> {
  /** The tree at which the batch ends, for a landing that is not its last. */
  batchTree?: string | undefined;
}

export const checkRequired = (problem: string): AwbsError =>
  new NothingLanded(
    "E_CHECK_REQUIRED",
    problem,
    "Run the command again, so that the checks run on the new tree.",
  );

/** The landing, which makes `tree`, with what its entry says of checks. */
export function withChecks<L extends Landing>(
  policy: Policy,
  landing: L,
  tree: string,
  { passes = [], skipChecks, batchTree }: CheckEvidence,
): L {
  const required = checksFor(policy, landing.changes);
  const checks = required.flatMap(
    (check) => passes.find((pass) => isPassOf(check, batchTree ?? tree, pass)) ?? [],
  );
  const recorded = {
    ...landing,
    ...(checks.length > 0 && { checks }),
    ...(batchTree !== undefined && { batchTree }),
    ...(skipChecks !== undefined && checks.length < required.length && { skippedChecks: skipChecks }),
  };
  const missing = missingChecks(policy, recorded, tree);
  if (missing.length === 0) return recorded;
  throw checkRequired(`The tree that would land has not passed these checks: ${listSome(missing)}.`);
}
