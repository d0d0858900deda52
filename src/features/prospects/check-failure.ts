// How a failed check is told to the controller, and to the agent that is to mend it.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { CheckResult, Contract, Policy } from "../../format/types.js";
import { listFiles } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import type { Landing } from "../../ledger/operation-types.js";
import { checksOf } from "../../rules/checks.js";
import { escapePattern } from "../../scope/patterns.js";
import { Scope } from "../../scope/scope.js";
import { endOfLog } from "../run-record/log-tail.js";
import { lastFailure } from "./check-results.js";

const LINES_IN_ERROR = 20;
const LINES_IN_FEEDBACK = 200;

export const failureText = ({ name, timedOut, exitStatus }: CheckResult): string =>
  `The check "${printable(name)}" ${timedOut ? `did not end within ${timedOut}` : `failed with exit status ${exitStatus}`}`;

/** What the changes land on, in a sentence. */
export const baseName = (branch: string | undefined): string =>
  branch === undefined ? "the trusted commit" : `branch ${printable(branch)}`;

const NEXT_STEPS: Record<Landing["type"], string> = {
  apply: "The work is kept. Mend it in its workspace and apply it again.",
  commit: "Your changes are still staged. Mend them and commit again.",
  adopt: "Mend that on the branch, then adopt it again.",
  revert: hints.undoWithCheckMended(),
};

/** `landing` is absent when the trusted commit alone was checked. */
export function checkFailed(
  failure: CheckResult,
  landing?: Pick<Landing, "type" | "changesetId">,
): AwbsError {
  const { name: check, log, exitStatus, timedOut, branch, trustedFails = false } = failure;
  const output = endOfLog(log, LINES_IN_ERROR);
  const subject = trustedFails
    ? `on ${baseName(branch)} itself${landing ? `, and changeset ${shortId(landing.changesetId)} does not mend that` : ""}`
    : `on the tree that would ${branch === undefined ? "become trusted" : `land on ${baseName(branch)}`}`;
  const next = trustedFails ? hints.mendBaseOrCheck(baseName(branch)) : NEXT_STEPS[landing!.type];
  return new AwbsError(
    "E_CHECK_FAILED",
    [
      `${failureText(failure)} ${subject}.`,
      output.replace(/^/gm, "  ").trimEnd(),
      `The whole output is in ${printable(log)}.`,
    ]
      .filter(Boolean)
      .join("\n"),
    next,
    {
      check,
      exitStatus,
      timedOut: timedOut !== undefined,
      output,
      log,
      trustedFails,
      changesetId: landing?.changesetId,
    },
  );
}

/**
 * What the agent of a view is told of the check that refused a changeset, if one did. A check can print any file
 * that it saw, so the output is withheld unless the view shows them all. `provided` is what the view was lent.
 */
export async function checkFeedback(
  context: Context,
  changesetId: string,
  contract: Pick<Contract, "scope">,
  provided: readonly string[] = [],
): Promise<string | undefined> {
  const failure = lastFailure(context, changesetId);
  if (!failure) return undefined;
  const headline = `${failureText(failure)}${failure.trustedFails ? ". It fails without your changes too" : " on your changes, together with what had landed by then"}.`;
  const scope = new Scope(contract.scope);
  const seen = new Scope({ read: ["."], write: [], readGlob: [], writeGlob: [], hide: failure.hidden });
  const { objects } = context.repo;
  const files =
    (await objects.sizeOf(failure.tree)) === undefined ? undefined : await listFiles(objects, failure.tree);
  const sawNoMore =
    files?.every(({ path }) => scope.shows(path) || !seen.shows(path)) &&
    failure.provided.every((path) => provided.includes(path));
  if (!sawNoMore)
    return `${headline} Its output is withheld, because the check read files that this view does not show.`;
  return `${headline} Its output ends:\n\n${endOfLog(failure.log, LINES_IN_FEEDBACK).replace(/^/gm, "    ")}`;
}

/** A changeset that edits a check's own script could pass by weakening it. */
export function editedCheckWarnings(
  policy: Policy,
  changes: readonly { path: string; from?: string }[],
): AwbsError[] {
  const changed = new Set(changes.flatMap(({ path, from = path }) => [path, from]));
  return checksOf(policy).flatMap(({ name, command }) => {
    const words = command.flatMap((word) => [word, ...word.split(/[\s;&|()<>'"=]+/)]);
    const edited = [...new Set(words.map((word) => word.replace(/^(\.\/)+/, "")))].filter((word) =>
      changed.has(word),
    );
    return edited.map(
      (path) =>
        new AwbsError(
          "E_CHECK_EDITED",
          `The changeset edits ${printable(path)}, which the check "${printable(name)}" names, so the check runs the edited file.`,
          hints.protectCheckFile(`/${escapePattern(path)}`),
        ),
    );
  });
}
