// Whether a pending changeset could land now, and if not, the way on. The answer comes from a rehearsal of `apply`.
import { Rehearsal, type Candidate } from "../../authority/rehearsal.js";
import { AwbsError, hasCode, problemOf, rethrowBug, toAwbsError } from "../../base/errors.js";
import type { Flags } from "../../base/flags.js";
import { shortId } from "../../base/ids.js";
import { readPending } from "../../changeset/pending.js";
import type { Changeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import type { ApplyRequest, LandingState, WorkspaceRecord } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { checkHashOf } from "../../rules/checks.js";
import { directoryIdentity } from "../../system/files.js";
import { resumeHint, topIfBelow, type MergeOffer } from "../run-record/way-on.js";
import { baseName, checkFailed, failureText } from "./check-failure.js";
import { lastFailure } from "./check-results.js";

export interface Proposal extends Pick<
  Changeset["manifest"],
  "changesetId" | "viewId" | "collectedAt" | "message"
> {
  commit: string;
  isEmpty: boolean;
  commandFailed: boolean;
}

export const proposalOf = ({
  commit,
  manifest: { changesetId, viewId, collectedAt, message, changes, run },
}: Changeset): Proposal => ({
  changesetId,
  viewId,
  collectedAt,
  message,
  commit,
  isEmpty: changes.length === 0,
  commandFailed: !!run?.exitStatus,
});

/** The newest pending changeset of each view, by the view's id, oldest first. */
export async function newestProposals(
  { repo }: Context,
  { state }: Snapshot,
): Promise<Map<string, Proposal>> {
  const { picked } = await readPending(repo, state, (changeset) => [proposalOf(changeset)]);
  const newest = new Map<string, Proposal>();
  for (const proposal of picked.sort(
    (left, right) => Date.parse(left.collectedAt) - Date.parse(right.collectedAt),
  )) {
    newest.delete(proposal.viewId);
    newest.set(proposal.viewId, proposal);
  }
  return newest;
}

type Terms = Omit<ApplyRequest, "author">;

export function rehearse(
  { repo, now }: Context,
  { head }: Snapshot,
  terms: Terms,
): Promise<Candidate | AwbsError | undefined> {
  return new Rehearsal(repo, head)
    .add({ name: "apply", params: { ...terms, author: repo.user } }, now())
    .catch((error: unknown) => {
      rethrowBug(error);
      return toAwbsError(error);
    });
}

const workspaceOf = ({ registry }: Context, viewId: string): WorkspaceRecord | undefined =>
  registry.all().find((record) => record.viewId === viewId && directoryIdentity(record.path));

/** Whether `--merge` would get a changeset past the conflict for which it was refused. */
async function withMergeOffer(context: Context, refusal: AwbsError, terms: Terms): Promise<AwbsError> {
  const { code, message, details } = refusal;
  if (code !== "E_CONFLICT" || !details?.conflicts) return refusal;
  const snapshot = await context.ledger.read();
  const mergeable =
    !terms.merge && !((await rehearse(context, snapshot, { ...terms, merge: true })) instanceof AwbsError);
  if (!mergeable) return new AwbsError(code, message, refusal.hint, { ...details, mergeable });
  const { changesetId, map, approve, branch } = terms;
  const flags = { map: map?.map(({ from, to }) => `${from}=${to}`), approve, branch };
  const mergeOffer: MergeOffer = { changesetId, flags };
  return new AwbsError(code, message, hints.applyWithMerge(changesetId, flags, topIfBelow(context)), {
    ...details,
    mergeable,
    mergeOffer,
  });
}

/** The authority cannot know whether the work has a run to resume, a workspace to refresh, or neither. */
export async function withWayOn(
  context: Context,
  refusal: AwbsError,
  viewId: string,
  terms: Terms,
): Promise<AwbsError> {
  const error = await withMergeOffer(context, refusal, terms);
  const { code, message, details } = error;
  const withHint = (hint: string): AwbsError => new AwbsError(code, message, hint, details);
  if (code === "E_VIEW_EXPIRED" || (code === "E_VIEW_REVOKED" && !details?.successor))
    return withHint(`The work is kept. ${hints.continueFrom(terms.changesetId)}`);
  if (code === "E_BUDGET_EXCEEDED" && details?.needed) {
    const flags = { ...(details.needed as Flags), branch: terms.branch };
    return withHint(hints.raiseBudget(terms.changesetId, flags, !!terms.map?.length));
  }
  const conflicts = details?.mergeable === false;
  const followsLanding =
    code === "E_VIEW_APPLIED" && (await context.repo.refs.read(PENDING_REFS + terms.changesetId));
  const isMendable =
    hasCode(error, "E_SCOPE_VIOLATION", "E_CHECK_FAILED", "E_CHANGESET_REJECTED") && !details?.trustedFails;
  if (!conflicts && !followsLanding && !isMendable) return error;
  // A refresh goes to the view's own branch, which the request has overridden.
  if (conflicts && terms.branch !== undefined)
    return withHint(`The work is kept. ${hints.continueFrom(terms.changesetId, terms.branch)}`);
  const record = workspaceOf(context, viewId);
  if (record?.runId) return withHint(resumeHint(context, record.runId, viewId, error));
  // A check that failed on the merged result can be mended only in a workspace that holds the merge.
  if (record && (conflicts || (code === "E_CHECK_FAILED" && terms.merge)))
    return withHint(hints.refreshAndApply(record.path));
  if (record && followsLanding) return withHint(hints.refreshAfterLanding(record.path));
  if (!record && (conflicts || followsLanding || code === "E_CHECK_FAILED"))
    return withHint(`The work is kept, and has no workspace here. ${hints.continueFrom(terms.changesetId)}`);
  return error;
}

/** Asking for an approval is no way on if the changeset would then be refused for another reason. */
async function rehearsePastApproval(
  context: Context,
  snapshot: Snapshot,
  terms: Terms,
): Promise<{ terms: Terms; rehearsed: Candidate | AwbsError | undefined }> {
  const rehearsed = await rehearse(context, snapshot, terms);
  if (!hasCode(rehearsed, "E_REVIEW_REQUIRED")) return { terms, rehearsed };
  const approved = { ...terms, approve: true };
  const refusal = await rehearse(context, snapshot, approved);
  return refusal instanceof AwbsError ? { terms: approved, rehearsed: refusal } : { terms, rehearsed };
}

/** `newest` is the newest pending changeset of the same view. */
export async function landingStateOf(
  context: Context,
  snapshot: Snapshot,
  { changesetId, viewId, commit }: Pick<Proposal, "changesetId" | "viewId" | "commit">,
  newest: Proposal | undefined,
): Promise<LandingState> {
  const { terms, rehearsed } = await rehearsePastApproval(context, snapshot, { changesetId, commit });
  const view = await snapshot.state.view(viewId);
  if (
    view?.state === "open" &&
    newest &&
    newest.changesetId !== changesetId &&
    !hasCode(rehearsed, "E_VIEW_EXPIRED")
  ) {
    const id = shortId(newest.changesetId);
    return {
      state: "superseded",
      code: "E_SUPERSEDED",
      reason: `Its view has a newer changeset, ${id}.`,
      hint: hints.inspectNewer(newest.changesetId),
    };
  }
  const failed = await stateAfterFailedCheck(context, snapshot, { viewId, terms }, rehearsed);
  if (failed) return failed;
  if (rehearsed instanceof AwbsError) {
    const isReplaced = view?.state === "refreshed" || hasCode(rehearsed, "E_VIEW_APPLIED");
    const state = isReplaced ? "superseded" : rehearsed.code === "E_CONFLICT" ? "conflict" : "blocked";
    if (context.workspace && !rehearsed.code.startsWith("E_VIEW_"))
      return { state, code: rehearsed.code, ...forAgent(state) };
    const { code, hint } = await withWayOn(context, rehearsed, viewId, terms);
    return { state, code, reason: problemOf(rehearsed), hint };
  }
  if (!rehearsed)
    return {
      state: "ready",
      reason: "It would change nothing.",
      hint: hints.dropEmpty(changesetId),
    };
  return { state: "ready", reason: null, hint: hints.controllerLands(changesetId) };
}

/** Undefined unless a check has failed on the very tree that the changeset would make, with a merge or an approval if it needs one. */
async function stateAfterFailedCheck(
  context: Context,
  snapshot: Snapshot,
  { viewId, terms }: { viewId: string; terms: Terms },
  rehearsed: Candidate | AwbsError | undefined,
): Promise<LandingState | undefined> {
  const { changesetId } = terms;
  const failure = lastFailure(context, changesetId);
  if (!failure) return undefined;
  const needsMore = hasCode(rehearsed, "E_CONFLICT", "E_REVIEW_REQUIRED");
  const merge = hasCode(rehearsed, "E_CONFLICT");
  const candidate = needsMore
    ? await rehearse(context, snapshot, { ...terms, merge: true, approve: true })
    : rehearsed;
  if (!candidate || candidate instanceof AwbsError || candidate.tree !== failure.tree) return undefined;
  if (!candidate.checks.some((check) => checkHashOf(check) === failure.checkHash)) return undefined;
  const hintForController = async (): Promise<string> => {
    const refusal = await withWayOn(context, checkFailed(failure, candidate.operation), viewId, {
      ...terms,
      merge,
    });
    return `${refusal.hint} ${hints.checkAgain(changesetId, merge)}`;
  };
  return {
    state: "blocked",
    code: "E_CHECK_FAILED",
    reason: `${failureText(failure)} on the tree that it would make${merge ? " when merged" : ""}${failure.trustedFails ? `, and on ${baseName(failure.branch)} too` : ""}.`,
    hint: context.workspace ? hints.controllerChecksAgain(changesetId) : await hintForController(),
  };
}

/** A refusal can name files outside the view and those who changed them, so an agent is told only its kind. */
const forAgent = (state: LandingState["state"]): Pick<LandingState, "reason" | "hint"> =>
  state === "conflict"
    ? {
        reason: "Other work has landed in its way since the view was made.",
        hint: "The controller can merge it, or refresh this workspace.",
      }
    : {
        reason: "It cannot land as it is.",
        hint: hints.listViolations(),
      };

const listings = new WeakMap<Repository, Promise<Map<string, Proposal>>>();

/** A view lands once, so landing an older changeset strands the newest. Applies that end together share one listing. */
export async function supersededWarnings(context: Context, applied: Proposal): Promise<AwbsError[]> {
  const { repo, ledger } = context;
  const listing = listings.get(repo) ?? ledger.read().then((snapshot) => newestProposals(context, snapshot));
  listings.set(repo, listing);
  const newest = (await listing.finally(() => listings.delete(repo))).get(applied.viewId);
  if (!newest || newest.collectedAt <= applied.collectedAt) return [];
  const record = workspaceOf(context, applied.viewId);
  const hint = record?.runId
    ? hints.landRestOfRun(record.runId)
    : record
      ? hints.landRestFromWorkspace(record.path)
      : hints.landRestInNewView(newest.changesetId);
  const message = `The view has a newer changeset, ${shortId(newest.changesetId)}, whose further changes do not land with this one.`;
  return [new AwbsError("E_SUPERSEDED", message, hint)];
}
