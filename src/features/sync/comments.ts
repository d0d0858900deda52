// Comments travel with their changesets. Each side takes those that it lacks.
import { mapInChunks } from "../../base/collections.js";
import { changesetOfComment, commentRefs, readComment } from "../../changeset/comments.js";
import type { ErrorReport } from "../../format/types.js";
import type { LedgerState } from "../../ledger/state.js";
import type { Following } from "../../remote/follow.js";
import type { Listing } from "../../remote/remote.js";

/** What one command line holds. The next sync brings the rest. */
const REFS_AT_ONCE = 1000;

export async function exchangeComments(
  { ledger: { repo }, remote, session }: Following,
  state: LedgerState,
  listing: Listing,
): Promise<ErrorReport[]> {
  const ours = await commentRefs(repo);
  const refs = [...new Set([...ours.keys(), ...listing.keys()])].filter(changesetOfComment);
  const spent = await mapInChunks(refs, (ref) => isSpent(state, changesetOfComment(ref)!));
  const live = refs.filter((_, at) => !spent[at]);

  const offered = live.filter((ref) => !ours.has(ref));
  await remote.fetch(offered);
  const taken = await mapInChunks(offered, async (ref) => {
    const to = listing.get(ref)!;
    return (await readComment(repo.objects, ref, to)) ? [{ ref, from: null, to }] : [];
  });
  await repo.refs.update(session, taken.flat());

  const updates = [
    ...live.filter((ref) => !listing.has(ref)).map((ref) => ({ ref, to: ours.get(ref)! })),
    ...refs.filter((ref, at) => spent[at] && listing.has(ref)).map((ref) => ({ ref, to: null })),
  ];
  const failure = updates.length > 0 && (await remote.push(updates.slice(0, REFS_AT_ONCE)));
  return failure ? [failure.error.toJSON()] : [];
}

/** The comments on a rejected changeset are feedback for as long as its view can propose another. */
async function isSpent(state: LedgerState, changesetId: string): Promise<boolean> {
  const settled = await state.get("changesets", changesetId);
  const viewId = settled?.receipt.viewId;
  return settled !== undefined && !(viewId && (await state.blobOf("open-views", viewId)));
}
