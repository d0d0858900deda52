// Which checks a landing needs, and whether its entry shows that they passed.
import { hashJson } from "../base/hash.js";
import type { Check, CheckPass, LandingRecord, Policy } from "../format/types.js";
import { Patterns } from "../scope/patterns.js";

export interface NamedCheck extends Check {
  name: string;
}

export const checksOf = ({ checks = {} }: Policy): NamedCheck[] =>
  Object.entries(checks).map(([name, check]) => ({ ...check, name }));

/** The checks that a landing of `changes` must pass. */
export const checksFor = (policy: Policy, changes: readonly { path: string }[]): NamedCheck[] =>
  checksOf(policy).filter(({ paths }) => {
    const patterns = paths && new Patterns(paths);
    return changes.some(({ path }) => patterns?.matches(path) ?? true);
  });

/** Binds a pass to the check as the policy had it. */
export const checkHashOf = ({ name: _name, ...check }: NamedCheck): string => hashJson(check);

export const isPassOf = (check: NamedCheck, tree: string, pass: CheckPass): boolean =>
  pass.name === check.name && pass.checkHash === checkHashOf(check) && pass.tree === tree;

/** The names of the checks for which a landing that makes `tree` has no pass. */
export function missingChecks(
  policy: Policy,
  {
    changes,
    checks = [],
    skippedChecks,
    batchTree,
  }: LandingRecord & { changes: readonly { path: string }[] },
  tree: string,
): string[] {
  if (skippedChecks !== undefined) return [];
  return checksFor(policy, changes)
    .filter((check) => !checks.some((pass) => isPassOf(check, batchTree ?? tree, pass)))
    .map(({ name }) => name);
}
