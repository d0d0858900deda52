// A changeset is a commit on its view's base, with the manifest as the last line of its message.
import { AwbsError } from "../base/errors.js";
import { matchPrefix, notFound, shortId } from "../base/ids.js";
import { firstLine } from "../base/text.js";
import type { ChangesetManifest } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import { contentsOf, pointersOf } from "../git/lfs-content.js";
import { holdLfsContent, releaseLfsContent, restoreLfsContent } from "../git/lfs-holds.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { CLOSED_REFS, LEDGER_REF, PENDING_REFS } from "../ledger/ref-names.js";
import { LedgerState } from "../ledger/state.js";

export interface Changeset {
  commit: string;
  tree: string;
  manifest: ChangesetManifest;
}

export const damagedChangeset = (changesetId: string, problem: string): AwbsError =>
  new AwbsError(
    "E_CHANGESET_INVALID",
    `Changeset ${shortId(changesetId)} is damaged: ${problem}.`,
    hints.collectAgain(),
  );

export function addChangeset(batch: ObjectBatch, tree: string, manifest: ChangesetManifest): Changeset {
  const subject = firstLine(manifest.message ?? "") || `Changeset ${shortId(manifest.changesetId)}`;
  const message = `${subject}\n\n${JSON.stringify(manifest)}\n`;
  return {
    commit: batch.add(
      "commit",
      encodeCommit(ownCommit(tree, [manifest.baseCommit], message, manifest.collectedAt)),
    ),
    tree,
    manifest,
  };
}

export async function loadChangeset(
  objects: Objects,
  changesetId: string,
  commit: string,
): Promise<Changeset> {
  const { tree, message } = await objects.commit(commit);
  const json = message.trimEnd().split("\n").at(-1)!;
  const manifest = parseRecord("ChangesetManifest", json, (problem) =>
    damagedChangeset(changesetId, `its manifest is unreadable (${problem})`),
  );
  if (manifest.changesetId !== changesetId)
    throw damagedChangeset(changesetId, "its ref holds another changeset");
  return { commit, tree, manifest };
}

const commitOf = async ({ refs }: Repository, changesetId: string): Promise<string | null> =>
  (await refs.read(PENDING_REFS + changesetId)) ?? refs.read(CLOSED_REFS + changesetId);

/** Frees the LFS content that was held for changesets which have no ref any more. It needs the write lock. */
export const releaseSettledContent = (repo: Repository): Promise<void> =>
  releaseLfsContent(repo, async (id) => (await commitOf(repo, id)) !== null);

/** The changeset under a pending or a closed ref, with its LFS content in the store. */
export async function findChangeset(repo: Repository, changesetId: string): Promise<Changeset | undefined> {
  const commit = await commitOf(repo, changesetId);
  if (!commit) return undefined;
  await restoreLfsContent(repo, changesetId);
  return loadChangeset(repo.objects, changesetId, commit);
}

export async function requireChangeset(repo: Repository, changesetId: string): Promise<Changeset> {
  const changeset = await findChangeset(repo, changesetId);
  if (!changeset) throw notFound("changeset", changesetId, hints.list("changesets"));
  return changeset;
}

/** The commit of each pending changeset, by id. */
export async function pendingChangesets(repo: Repository): Promise<Map<string, string>> {
  return new Map(
    Array.from(await repo.refs.list(PENDING_REFS), ([ref, commit]) => [
      ref.slice(PENDING_REFS.length),
      commit,
    ]),
  );
}

export async function resolveChangesetId(
  repo: Repository,
  state: LedgerState,
  prefix: string,
): Promise<string> {
  if (/^[0-9a-f]{64}$/.test(prefix)) return prefix;
  const [pending, settled] = await Promise.all([
    pendingChangesets(repo),
    state.blobs("changesets", prefix.toLowerCase()),
  ]);
  return matchPrefix(prefix, [...pending.keys(), ...settled.keys()], "changeset", hints.list("changesets"));
}

/** Stores the objects in `batch`, and makes the changeset pending unless another process has settled it meanwhile. */
export async function saveChangeset(
  repo: Repository,
  batch: ObjectBatch,
  { commit, tree, manifest }: Changeset,
): Promise<void> {
  const ref = PENDING_REFS + manifest.changesetId;
  repo.refs.warm();
  await storeObjects(repo, batch);
  const pointers = await pointersOf(repo, tree, manifest.baseCommit);
  await repo.writeLock.hold(async (session) => {
    const head = await repo.refs.read(LEDGER_REF);
    const state = new LedgerState(repo.objects, head ? await repo.objects.treeOf(head) : undefined);
    if (await state.blobOf("changesets", manifest.changesetId)) return;
    await releaseSettledContent(repo);
    holdLfsContent(repo, manifest.changesetId, contentsOf(pointers));
    await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: commit }]);
    repo.refs.makeDurable(ref);
  });
}
