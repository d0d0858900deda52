// The checks of one tree, outside the queue.
import type { Candidate, Rehearsal } from "../../authority/rehearsal.js";
import { listSome } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { CheckRunResult } from "../../format/types.js";
import { runtimesOf } from "../../sandbox/runtimes.js";
import { checkFailed, editedCheckWarnings } from "../prospects/check-failure.js";
import { forgetFailure, knownResult, knownVerdict } from "../prospects/check-results.js";
import { jobsOf, runUnknownChecks } from "./run-checks.js";
import { explainFailure } from "./verdict.js";

/** A candidate, or the trusted commit as its own parent. */
type Trial = Candidate | Pick<Candidate, "parent" | "tree" | "policy" | "checks">;

export async function tryChecks(
  context: Context,
  rehearsal: Rehearsal,
  trial: Trial,
  jobs: number | undefined,
): Promise<Omit<CheckRunResult, "changesetId">> {
  const subject = {
    ...trial,
    parent: "operation" in trial ? trial.parent : undefined,
    runtimes: runtimesOf(context.repo.env),
    since: Date.now(),
  };
  const reused = trial.checks.filter((check) => knownResult(context, subject, check));
  const task = (names: string[]): void => context.repo.onProgress({ task: `Running ${listSome(names)}` });
  await runUnknownChecks(context, [subject], {
    objects: rehearsal.objects,
    parent: trial.parent,
    jobs: jobsOf({ jobs }),
    all: true,
    task,
  });
  const checks = trial.checks.map((check) => {
    const { name, passed, exitStatus, timedOut, outputHash, log } = knownResult(context, subject, check)!;
    return {
      name,
      passed,
      reused: reused.includes(check),
      exitStatus,
      timedOut: timedOut !== undefined,
      outputHash,
      log,
    };
  });
  const { failure } = knownVerdict(context, subject)!;
  const report = { tree: trial.tree, passed: !failure, checks };
  if (!("operation" in trial))
    return {
      ...report,
      failure: failure ? checkFailed({ ...failure, trustedFails: true }).toJSON() : null,
      warnings: [],
    };
  const { operation, policy } = trial;
  if (!failure) forgetFailure(context, operation.changesetId);
  const explained =
    failure && (await explainFailure(context, rehearsal, trial, { failure, since: subject.since }));
  return {
    ...report,
    failure: explained ? checkFailed(explained, operation).toJSON() : null,
    warnings: editedCheckWarnings(policy, operation.changes).map((warning) => warning.toJSON()),
  };
}
