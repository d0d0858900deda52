// From the results of checks to what the authority and the controller are told.
import type { Candidate, Rehearsal } from "../../authority/rehearsal.js";
import { listSome } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { CheckPass, CheckResult } from "../../format/types.js";
import { runtimesOf } from "../../sandbox/runtimes.js";
import { baseName, checkFailed } from "../prospects/check-failure.js";
import { forgetFailure, knownVerdict, saveFailure, type Subject } from "../prospects/check-results.js";
import { jobsOf, runUnknownChecks } from "./run-checks.js";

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
    runtimes: runtimesOf(context.repo.env),
    since,
  };
  const branch = operation.type === "apply" ? operation.branch?.name : undefined;
  const task = (names: string[]): void =>
    context.repo.onProgress({ task: `Running ${listSome(names)} on ${baseName(branch)}` });
  await runUnknownChecks(context, [subject], { objects, parent, jobs: 1, task });
  const explained = {
    ...failure,
    ...(branch !== undefined && { branch }),
    trustedFails: knownVerdict(context, subject)?.failure !== undefined,
  };
  saveFailure(context, operation.changesetId, explained);
  return explained;
}

/** The passes of a candidate that does not go through the queue. Throws if one of its checks fails. */
export async function checkAlone(
  context: Context,
  rehearsal: Rehearsal,
  candidate: Candidate,
  jobs: number | undefined,
): Promise<CheckPass[]> {
  const { parent, operation } = candidate;
  const subject = { ...candidate, runtimes: runtimesOf(context.repo.env), since: Date.now() };
  const task = (names: string[]): void => context.repo.onProgress({ task: `Running ${listSome(names)}` });
  await runUnknownChecks(context, [subject], {
    objects: rehearsal.objects,
    parent,
    jobs: jobsOf({ jobs }),
    task,
  });
  const { failure, passes } = knownVerdict(context, subject)!;
  if (failure)
    throw checkFailed(
      await explainFailure(context, rehearsal, candidate, { failure, since: subject.since }),
      operation,
    );
  forgetFailure(context, operation.changesetId);
  return passesOf(passes);
}
