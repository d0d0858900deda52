// What a reviewer is about to sign. It comes from a rehearsal of `apply`, and starts no check.
import type { Candidate } from "../../authority/rehearsal.js";
import { AwbsError, rethrowBug, toAwbsError, problemOf } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import type { ApplyPreviewResult, CheckResult } from "../../format/types.js";
import { requireView } from "../../ledger/views.js";
import { describeChanges } from "../../rules/changes.js";
import { alreadySettled } from "../../rules/reduce.js";
import { runtimesOf } from "../../sandbox/runtimes.js";
import { editedCheckWarnings, failureText } from "../prospects/check-failure.js";
import { knownResult, lastFailure } from "../prospects/check-results.js";
import { rehearseLanding } from "../prospects/landing.js";
import { endOfLog } from "../run-record/log-tail.js";
import { locate } from "../view/locate-changeset.js";

const LINES_OF_OUTPUT = 200;

type CheckState = ApplyPreviewResult["checks"][number];

export async function preview(context: Context, prefix: string): Promise<ApplyPreviewResult> {
  const { changesetId, viewId } = (await locate(context, prefix)).report;
  const { state } = await context.ledger.read();
  const settled = await state.get("changesets", changesetId);
  if (settled) throw alreadySettled(changesetId, settled);
  const { contract } = await requireView(state, viewId!);
  const branch = contract.branch ?? (await state.file("policy")).protectedBranch;
  const nothing = {
    branch,
    merge: false,
    approve: false,
    changes: [],
    dropped: [],
    checks: [],
    warnings: [],
  };
  const rehearsed = await rehearseLanding(context, changesetId).catch((error: unknown) => {
    rethrowBug(error);
    return toAwbsError(error);
  });
  if (rehearsed instanceof AwbsError) {
    const { violations, conflicts } = rehearsed.details ?? {};
    const causes = (violations ?? conflicts ?? []) as { path: string; reason?: string }[];
    return {
      ...nothing,
      dropped: causes.map(({ path, reason = "conflicts with what has landed" }) => ({ path, reason })),
      refusal: { ...rehearsed.toJSON(), message: problemOf(rehearsed) },
    };
  }
  const { candidate, merge, approve } = rehearsed;
  if (!candidate) return { ...nothing, refusal: null };
  const { operation, policy, dropped = [] } = candidate;
  return {
    branch,
    merge,
    approve,
    changes: describeChanges(operation.changes),
    dropped,
    refusal: null,
    checks: checkStates(context, candidate),
    warnings: editedCheckWarnings(policy, operation.changes).map((warning) => warning.toJSON()),
  };
}

function checkStates(context: Context, candidate: Candidate): CheckState[] {
  const earlier = lastFailure(context, candidate.operation.changesetId);
  const subject = { ...candidate, runtimes: runtimesOf(context.repo.env), since: 0 };
  return candidate.checks.map((check) => {
    const result = knownResult(context, subject, check);
    if (result) return checkState(result.passed ? "passed" : "failed", result);
    if (earlier?.name === check.name) return checkState("failed-earlier", earlier);
    return { name: check.name, state: "untried", output: "" };
  });
}

const checkState = (state: CheckState["state"], result: CheckResult): CheckState => ({
  name: result.name,
  state,
  ...(!result.passed && { failure: `${failureText(result)}.` }),
  time: new Date(result.endedAt).toISOString(),
  log: result.log,
  output: endOfLog(result.log, LINES_OF_OUTPUT),
});
