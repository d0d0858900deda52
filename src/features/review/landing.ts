// What a report on a changeset says of its landing.
import { Rehearsal } from "../../authority/rehearsal.js";
import { AwbsError, catching } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { firstLine } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ChangesetInspectResult, LandingState } from "../../format/types.js";
import { streamPatch } from "../../git/patch.js";
import { storeObjects } from "../../git/pack.js";
import { unstoredObjects } from "../../git/unstored.js";
import { landingStateOf, newestProposals } from "../land/prospects.js";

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

/** The patch from the trusted commit to the tree that would land, merged where only a merge can land. */
export async function landingPatch(
  { repo, ledger, now }: Context,
  { changesetId, state }: Subject,
  stat: boolean | undefined,
): Promise<AsyncIterable<Uint8Array>> {
  if (state === "applied") {
    throw new AwbsError(
      "E_VIEW_APPLIED",
      `Changeset ${shortId(changesetId)} has already landed.`,
      "Leave --landing off to see what it changed.",
    );
  }
  const rehearsal = new Rehearsal(repo, await ledger.head());
  const rehearse = (merge: boolean) =>
    rehearsal.add({ name: "apply", params: { changesetId, merge, approve: true, author: repo.user } }, now());
  const plain = await catching(rehearse(false), "E_CONFLICT");
  const candidate = plain instanceof AwbsError ? await rehearse(true) : plain;
  if (!candidate) return streamPatch(repo, repo.objects.emptyTree, repo.objects.emptyTree);
  await storeObjects(repo, await unstoredObjects(repo, rehearsal.objects, [candidate.tree]));
  return streamPatch(repo, await repo.objects.treeOf(candidate.parent), candidate.tree, stat);
}
