// Pending changesets travel on request, so that one machine can propose and another decide.
import { mapInChunks } from "../../base/collections.js";
import { AwbsError, catching } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { genuineChanges } from "../../changeset/locate.js";
import { pendingChangesets, loadChangeset } from "../../changeset/store.js";
import type { ErrorReport } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { warningsOf } from "../../ledger/commit-point.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { branchRef, idsUnder, PENDING_REFS } from "../../ledger/ref-names.js";
import type { Following } from "../../remote/follow.js";
import { fetchLfs } from "../../remote/lfs.js";
import type { Listing } from "../../remote/remote.js";

async function unsettled({ state }: Snapshot, ids: string[]): Promise<string[]> {
  return (await mapInChunks(ids, async (id) => ((await state.blobOf("changesets", id)) ? [] : [id]))).flat();
}

/** The commit of each changeset that is pending here and unknown there, by id. */
export async function changesetsToSend(
  repo: Repository,
  snapshot: Snapshot,
  listing: Listing,
): Promise<Map<string, string>> {
  const pending = await pendingChangesets(repo);
  const missing = [...pending.keys()].filter((id) => !listing.has(PENDING_REFS + id));
  const sendable = await mapInChunks(await unsettled(snapshot, missing), async (id) =>
    (await hasPublishedBase(repo, snapshot, listing, id, pending.get(id)!))
      ? [[id, pending.get(id)!] as const]
      : [],
  );
  return new Map(sendable.flat());
}

/** A changeset is a commit on its base, so sending it would publish a branch that the user has not pushed. */
async function hasPublishedBase(
  repo: Repository,
  { state }: Snapshot,
  listing: Listing,
  id: string,
  commit: string,
): Promise<boolean> {
  const { contract } =
    (await state.view((await loadChangeset(repo.objects, id, commit)).manifest.viewId)) ?? {};
  if (contract?.branch === undefined || (await state.hasTrusted(contract.baseCommit))) return true;
  const theirs = listing.get(branchRef(contract.branch));
  return (
    !!theirs &&
    (await repo.objects.sizeOf(theirs)) !== undefined &&
    repo.isAncestor(contract.baseCommit, theirs)
  );
}

/** Makes the remote's pending changesets pending here too. One that is not what its id says is passed over. */
export async function receiveChangesets(
  { ledger: { repo }, remote, session }: Following,
  snapshot: Snapshot,
  listing: Listing,
): Promise<{ ids: string[]; warnings: ErrorReport[] }> {
  const pending = await pendingChangesets(repo);
  const unknown = idsUnder(PENDING_REFS, listing).filter(
    (id) => /^[0-9a-f]{64}$/.test(id) && !pending.has(id),
  );
  const offered = await unsettled(snapshot, unknown);
  await remote.fetch(offered.map((id) => PENDING_REFS + id));
  const commitOf = (id: string): string => listing.get(PENDING_REFS + id)!;
  const ids: string[] = [];
  const warnings: ErrorReport[] = [];
  for (const id of offered) {
    const check = requireGenuine(repo, snapshot, id, commitOf(id));
    const problem = await catching(check, "E_CHANGESET_INVALID", "E_CORRUPT", "E_NOT_FOUND", "E_LIMIT");
    if (problem instanceof AwbsError) {
      warnings.push({
        code: problem.code,
        message: `Changeset ${shortId(id)} of ${remote.label} was passed over. ${problem.message}`,
        hint: `Remove it there with \`git push REMOTE :${PENDING_REFS}${id}\`.`,
      });
    } else ids.push(id);
  }
  warnings.push(...(await warningsOf(() => fetchLfs(remote, ids.map(commitOf), [snapshot.head.commit]))));
  await repo.refs.update(
    session,
    ids.map((id) => ({ ref: PENDING_REFS + id, from: null, to: commitOf(id) })),
  );
  return { ids, warnings };
}

async function requireGenuine(
  { objects }: Repository,
  { state }: Snapshot,
  id: string,
  commit: string,
): Promise<void> {
  await genuineChanges(objects, state, await loadChangeset(objects, id, commit));
}
