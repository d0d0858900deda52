// What to say when a run's work has not landed: where all of it is, and the way on that fits the cause.
import type { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable, shellWord } from "../../base/text.js";
import type { PathReason, RunResult } from "../../format/types.js";

const MAX_NAMED_PATHS = 5;

const words = (list: readonly string[]): string => printable(list.map(shellWord).join(" "));

export const resumeCommand = (runId: string, ...more: string[]): string =>
  `\`git awbs run --resume ${words([shortId(runId), ...more])}\``;

export const fromCommand = (changesetId: string): string =>
  `\`git awbs run --from ${shortId(changesetId)} -- COMMAND\``;

/** Whether it is the refusal of `--expect`, and no conflict between files. */
export const isUnexpectedCommit = ({ code, message }: AwbsError): boolean =>
  code === "E_CONFLICT" && message.includes(" as expected");

/** Where the work of a run that has not landed is. */
export function whereabouts({ changesetId, kept, trash }: RunResult): string {
  const id = changesetId && shortId(changesetId);
  if (kept) {
    const place = `the run's workspace, ${printable(kept.workspace)}, until that goes to the trash on ${kept.expiresAt.slice(0, 10)}`;
    return id
      ? `The work is kept as changeset ${id}, and all that the command made is in ${place}.`
      : `The work is in ${place}.`;
  }
  const rest = trash ? `What is in no changeset went to the trash, ${printable(trash)}.` : "";
  return id ? `The work is kept as changeset ${id}. ${rest}`.trim() : rest || "Nothing of the run is kept.";
}

/** The next command after `refusal`. */
export function wayOn(refusal: AwbsError, result: RunResult): string {
  const { code, hint } = refusal;
  const { runId, changesetId, kept, viewId } = result;
  const isFinal = /^E_(CONFLICT|SCOPE_VIOLATION|BUDGET_EXCEEDED|VIEW_|CHANGESET_REJECTED|CHECK_FAILED)/.test(
    code,
  );
  if (isUnexpectedCommit(refusal) && changesetId)
    return `See what landed with \`git awbs log\`. To land the work all the same, run \`git awbs apply ${shortId(changesetId)}\`.`;
  if (!kept || /^E_(BUDGET_EXCEEDED|VIEW_(REVOKED|EXPIRED))/.test(code)) {
    if (!isFinal) return hint;
    return changesetId
      ? `To go on with it in a new view, run ${fromCommand(changesetId)}.`
      : "Run the command again in a new view that allows it.";
  }
  if (isFinal) return resumeHint(runId, viewId, refusal);
  if (changesetId && code !== "E_IO") return hint;
  const collect = `\`git awbs changeset collect --workspace ${words([kept.workspace])}\``;
  const remedy = /disk space/.test(hint)
    ? "Free some disk space"
    : hint.replace(/(, then run the command again)?\.$/, "");
  return changesetId
    ? `${remedy}, then land it with \`git awbs apply ${shortId(changesetId)}\`.`
    : `${remedy}. Then ${collect} makes a changeset of the work.`;
}

/** After a refusal that the run's agent can mend. */
export function resumeHint(runId: string, viewId: string, { code, hint, details }: AwbsError): string {
  if (code === "E_SCOPE_VIOLATION" && details?.violations)
    return afterViolations(runId, viewId, details.violations as PathReason[]);
  const offersMerge = /[^.]*`git awbs apply [^`]*--merge`[^.]*\./.exec(hint)?.[0].trim();
  const needsRefresh = /^E_(CONFLICT|CHECK_FAILED|VIEW_APPLIED)$/.test(code);
  const resume = needsRefresh
    ? `${resumeCommand(runId, "--refresh", "--merge")} moves the run to the trusted commit and repeats its command there`
    : `${resumeCommand(runId)} repeats the run's command on its work`;
  return `${offersMerge ? `${offersMerge} ` : ""}${resume}; add \`-- COMMAND\` to run another.`;
}

function afterViolations(runId: string, viewId: string, violations: readonly PathReason[]): string {
  const nested = violations
    .filter(({ reason }) => reason.includes("nested Git repository"))
    .map(({ path }) => path);
  if (nested.length > 0) {
    const removal = resumeCommand(
      runId,
      "--apply",
      "--",
      "rm",
      "-rf",
      "--",
      ...nested.slice(0, MAX_NAMED_PATHS),
    );
    return `To land the files of the nested repository as ordinary ones, run ${removal}.`;
  }
  const outside = violations.filter(({ reason }) => /^(outside the write scope|read-only)$/.test(reason));
  const undo = `${resumeCommand(runId, "--", "sh")} opens a shell in which to undo`;
  if (outside.length < violations.length || outside.length > MAX_NAMED_PATHS)
    return `${undo} what cannot land.`;
  const grant = words([shortId(viewId), ...outside.flatMap(({ path }) => ["--write", path])]);
  return `To allow those changes, run \`git awbs view grant ${grant}\` and ${resumeCommand(runId, "--apply", "--", "true")}. Otherwise ${undo} them.`;
}
