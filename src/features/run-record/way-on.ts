// What to say when a run's work has not landed: where all of it is, and the way on that fits the cause.
import { posix } from "node:path";
import { ioRemedy, type AwbsError, type ErrorCode } from "../../base/errors.js";
import type { Flags } from "../../base/flags.js";
import { shortId } from "../../base/ids.js";
import { isWithin } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { PathReason, RunResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { NESTED_REPOSITORY, OUTSIDE_SCOPE, READ_ONLY } from "../../scope/reasons.js";
import { readRun } from "./saved-run.js";

const MAX_NAMED_PATHS = 5;

/** After these the view takes no more work. */
const VIEW_IS_SPENT: ErrorCode[] = ["E_VIEW_REVOKED", "E_VIEW_EXPIRED"];
/** These may pass once the work stands on the trusted commit. */
const NEEDS_REFRESH: ErrorCode[] = ["E_CONFLICT", "E_CHECK_FAILED", "E_VIEW_APPLIED"];
/** Applying the same changeset again would only be refused again. */
const FINAL: ErrorCode[] = [...VIEW_IS_SPENT, ...NEEDS_REFRESH, "E_SCOPE_VIOLATION", "E_CHANGESET_REJECTED"];

/** The `apply` that gets past a conflict by merging. */
export interface MergeOffer {
  changesetId: string;
  flags: Flags;
}

/** The top of the work tree, unless the caller is there. */
export const topIfBelow = ({ prefix, repo }: Context): string | undefined =>
  prefix === "" ? undefined : (repo.workTree ?? undefined);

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
export function wayOn(
  context: Context,
  refusal: AwbsError,
  { runId, changesetId, kept, viewId }: RunResult,
): string {
  const { code, hint, details } = refusal;
  if (details?.expectedCommit && changesetId) return hints.landDespiteExpect(changesetId);
  if (FINAL.includes(code)) {
    if (kept && !VIEW_IS_SPENT.includes(code)) return resumeHint(context, runId, viewId, refusal);
    return changesetId
      ? hints.goOnInNewView(changesetId)
      : "Run the command again in a new view that allows it.";
  }
  if (!kept) return hint;
  if (code === "E_BUDGET_EXCEEDED") return `${hint} ${hints.undoInShell(runId)}`;
  if (code !== "E_IO") return changesetId ? hint : `${hint} ${hints.collectKeptRun(kept.workspace)}`;
  const remedy = ioRemedy(!!details?.outOfSpace);
  return changesetId
    ? hints.landAfter(remedy, changesetId)
    : `${remedy}. ${hints.collectKeptRun(kept.workspace)}`;
}

/** After a refusal that the run's agent can mend. */
export function resumeHint(
  context: Context,
  runId: string,
  viewId: string,
  { code, details }: AwbsError,
): string {
  if (code === "E_SCOPE_VIOLATION" && details?.violations)
    return afterViolations(context, runId, viewId, details.violations as PathReason[]);
  const resume = NEEDS_REFRESH.includes(code) ? hints.repeatRunRefreshed(runId) : hints.repeatRun(runId);
  const offer = details?.mergeOffer as MergeOffer | undefined;
  return offer
    ? `${hints.applyWithMerge(offer.changesetId, offer.flags, topIfBelow(context))} ${resume}`
    : resume;
}

function afterViolations(
  context: Context,
  runId: string,
  viewId: string,
  violations: readonly PathReason[],
): string {
  const pathsWith = (...reasons: string[]): string[] =>
    violations.filter(({ reason }) => reasons.includes(reason)).map(({ path }) => path);
  const nested = pathsWith(NESTED_REPOSITORY);
  if (nested.length > 0) return afterNesting(context, runId, nested.slice(0, MAX_NAMED_PATHS));
  const grantable = pathsWith(OUTSIDE_SCOPE, READ_ONLY);
  return grantable.length < violations.length || grantable.length > MAX_NAMED_PATHS
    ? hints.undoInShell(runId)
    : hints.grantOrUndo(runId, viewId, grantable, topIfBelow(context));
}

/** A resumed command starts in the directory where the run was started, which surely exists only if it holds `paths`. */
function afterNesting(context: Context, runId: string, paths: readonly string[]): string {
  const start = readRun(context, runId)?.prefix;
  if (start === undefined || !paths.every((path) => isWithin(path, start))) return hints.undoInShell(runId);
  const fromStart = paths.map((path) => posix.relative(`/${start}`, `/${path}`));
  return hints.removeNestedRepositories(runId, fromStart);
}
