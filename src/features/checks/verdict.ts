// From the results of checks to what the authority and the controller are told.
import type { Candidate, Rehearsal } from "../../authority/rehearsal.js";
import { listSome } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { CheckPass, CheckResult } from "../../format/types.js";
import { knownVerdict, saveFailure, type Subject } from "./results.js";
import { runChecks } from "./run-checks.js";

export const passesOf = (results: readonly CheckResult[]): CheckPass[] =>
  results.map(({ name, checkHash, tree, outputHash }) => ({ name, checkHash, tree, outputHash }));

/** Finds out whether the commit under a candidate fails the same check, and keeps the answer as feedback. */
export async function explainFailure(
  context: Context,
  { objects }: Rehearsal,
  { parent, policy, checks, operation }: Candidate,
  { failure, since }: { failure: CheckResult; since: number },
): Promise<CheckResult> {
  const tree = await objects.treeOf(parent);
  const subject: Subject = {
    tree,
    policy,
    checks: checks.filter(({ name }) => name === failure.name),
    since,
  };
  const task = (names: string[]): void =>
    context.repo.onProgress({ task: `Running ${listSome(names)} on the trusted commit` });
  await runChecks(context, [subject], { objects, parent, jobs: 1, task });
  const explained = { ...failure, trustedFails: knownVerdict(context, subject)?.failure !== undefined };
  saveFailure(context, operation.changesetId, explained);
  return explained;
}
