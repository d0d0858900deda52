// What a report on a changeset says of its landing.
import { Rehearsal } from "../../authority/rehearsal.js";
import { AwbsError, catching, hasCode } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { firstLine } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ChangesetInspectResult, LandingState } from "../../format/types.js";
import { storeObjects } from "../../git/pack.js";
import { unstoredObjects } from "../../git/unstored.js";
import { landingStateOf, newestProposals } from "./prospects.js";

type Subject = Pick<ChangesetInspectResult, "changesetId" | "viewId" | "commit" | "state" | "rejection">;

/** Gives the landing state of any number of changesets, against the ledger as it is now. */
export async function landingStates(
  context: Context,
): Promise<(report: Subject) => Promise<LandingState | null>> {
  const snapshot = await context.ledger.read();
  const newest = await newestProposals(context, snapshot);
  return async ({ changesetId, viewId, commit, state, rejection }) => {
    if (state === "applied") return null;
    if (state === "pending")
      return landingStateOf(
        context,
        snapshot,
        { changesetId, viewId: viewId!, commit: commit! },
        newest.get(viewId!),
      );
    const reason = `It was rejected${rejection ? `: ${firstLine(rejection)}` : "."}`;
    return {
      state: "blocked",
      code: "E_CHANGESET_REJECTED",
      reason,
      hint: "Edit the workspace, and collect it again.",
    };
  };
}

export const withLanding = async (
  context: Context,
  report: ChangesetInspectResult,
): Promise<ChangesetInspectResult> => ({
  ...report,
  landing: await (await landingStates(context))(report),
});

/** What `apply` would make of a changeset, with `approve` and `merge` only where it is refused without them. */
export async function rehearseLanding({ repo, ledger, now }: Context, changesetId: string) {
  const rehearsal = new Rehearsal(repo, await ledger.head());
  const terms = { approve: false, merge: false };
  const rehearse = () =>
    rehearsal.add({ name: "apply", params: { changesetId, ...terms, author: repo.user } }, now());
  let candidate = await catching(rehearse(), "E_REVIEW_REQUIRED", "E_CONFLICT");
  if (hasCode(candidate, "E_REVIEW_REQUIRED")) {
    terms.approve = true;
    candidate = await catching(rehearse(), "E_CONFLICT");
  }
  terms.merge = candidate instanceof AwbsError;
  return { rehearsal, ...terms, candidate: candidate instanceof AwbsError ? await rehearse() : candidate };
}

/** The tree that a changeset would land on and the tree that it would make. */
export async function landingRange(
  context: Context,
  { changesetId, state }: Subject,
): Promise<[from: string, to: string]> {
  const { repo } = context;
  if (state === "applied") {
    throw new AwbsError(
      "E_VIEW_APPLIED",
      `Changeset ${shortId(changesetId)} has already landed.`,
      "Leave --landing off to see what it changed.",
    );
  }
  const { rehearsal, candidate } = await rehearseLanding(context, changesetId);
  if (!candidate) return [repo.objects.emptyTree, repo.objects.emptyTree];
  await storeObjects(repo, await unstoredObjects(repo, rehearsal.objects, [candidate.tree]));
  return [await repo.objects.treeOf(candidate.parent), candidate.tree];
}
