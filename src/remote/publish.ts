// Brings a remote's ledger up to a head, together with the refs that mirror it.
import { setTimeout as sleep } from "node:timers/promises";
import { mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { ErrorReport } from "../format/types.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import type { WriteSession } from "../git/write-lock.js";
import * as hints from "../hints/index.js";
import type { Head } from "../ledger/entry.js";
import {
  branchRef,
  idsUnder,
  LEDGER_REF,
  NOTES_REF,
  PENDING_REFS,
  TRUSTED_REF,
  VIEW_REFS,
} from "../ledger/ref-names.js";
import { LedgerState } from "../ledger/state.js";
import { rememberListing } from "./last-listing.js";
import { sendLfs } from "./lfs.js";
import type { Listing, PushUpdate, Remote } from "./remote.js";

/** The number of refs that fit on one command line. The next push brings the mirrors that are left over. */
const REFS_AT_ONCE = 2000;
const TRIES = 8;

export interface PushTerms {
  /** What the remote held when it was last read. */
  listing: Listing;
  /** The listing dates from an earlier command, so others may well have written since. */
  remembered?: boolean;
  /** Stored here, and a descendant of the remote's ledger. */
  head: Head;
  /** The commits of pending changesets to send along, by id. */
  changesets?: ReadonlyMap<string, string>;
}

interface Published {
  /** False when another writer moved the remote's ledger first. The push can then never land. */
  landed: boolean;
  /** False when some mirrors or changesets are still to be sent. */
  whole: boolean;
  warnings: ErrorReport[];
}

/** The branch that a remote moves together with its ledger. One that follows a host is never pushed. */
export async function sharedBranch(state: LedgerState): Promise<string | undefined> {
  const { protectedBranch, follow } = await state.file("policy");
  return follow === undefined ? branchRef(protectedBranch) : undefined;
}

/** The push is a compare-and-swap, because it names the ledger that it continues. */
export async function publish(
  remote: Remote,
  session: WriteSession,
  publication: PushTerms,
): Promise<Published> {
  const { repo } = remote;
  const { listing, head, changesets = new Map() } = publication;
  const state = new LedgerState(repo.objects, head.tree);
  const { trustedCommit } = head.entry;
  const { protectedBranch } = await state.file("policy");
  const branch = await sharedBranch(state);
  const theirBranch = branch && listing.get(branch);
  const follows = !theirBranch || (await reaches(repo, trustedCommit, theirBranch));
  const warnings = follows ? [] : [outsideCommit(remote, protectedBranch, theirBranch)];
  const updates = [
    { ref: LEDGER_REF, to: head.commit, expected: listing.get(LEDGER_REF) },
    ...(branch && follows ? [{ ref: branch, to: trustedCommit }] : []),
    ...(await mirrorsOf(remote, state, head, listing)),
    ...Array.from(changesets, ([id, to]) => ({ ref: PENDING_REFS + id, to })),
  ].filter(({ ref, to }) => (listing.get(ref) ?? null) !== to);
  if (updates.length === 0) {
    rememberListing(remote, listing);
    return { landed: true, whole: true, warnings };
  }

  const theirs = [listing.get(LEDGER_REF), theirBranch].filter((commit) => commit !== undefined);
  // What came from a host has its LFS content there.
  await sendLfs(
    remote,
    [trustedCommit, ...changesets.values()],
    branch ? theirs : [...theirs, trustedCommit],
  );
  const tracking = remote.trackingRef(protectedBranch);
  const locks = repo.reftable ? ["reftable/*.lock"] : tracking ? [`${tracking}.lock`] : [];
  const sent = updates.slice(0, REFS_AT_ONCE);
  const landed = await session.step(locks, () => pushUntilSettled(remote, sent, publication));
  if (landed) rememberListing(remote, listingAfter(listing, sent));
  return { landed, whole: updates.length <= REFS_AT_ONCE, warnings };
}

function listingAfter(listing: Listing, updates: readonly PushUpdate[]): Listing {
  const after = new Map(listing);
  for (const { ref, to } of updates) {
    if (to) after.set(ref, to);
    else after.delete(ref);
  }
  return after;
}

const reaches = async (repo: Repository, commit: string, ancestor: string): Promise<boolean> =>
  (await repo.objects.sizeOf(ancestor)) !== undefined && repo.isAncestor(ancestor, commit);

async function mirrorsOf(
  remote: Remote,
  state: LedgerState,
  head: Head,
  listing: Listing,
): Promise<PushUpdate[]> {
  const notes = await notesCommit(remote, state, head, listing);
  const settled = await mapInChunks(idsUnder(PENDING_REFS, listing), async (id) =>
    (await state.blobOf("changesets", id)) ? [{ ref: PENDING_REFS + id, to: null }] : [],
  );
  // View refs point at blobs, which a host may refuse, so none is sent. One that is there goes when its view closes.
  const closed = await mapInChunks(idsUnder(VIEW_REFS, listing), async (id) =>
    (await state.blobOf("open-views", id)) ? [] : [{ ref: VIEW_REFS + id, to: null }],
  );
  return [
    { ref: TRUSTED_REF, to: head.entry.trustedCommit },
    { ref: NOTES_REF, to: notes },
    ...closed.flat(),
    ...settled.flat(),
  ].map((update) => ({ ...update, force: true }));
}

/** The commit depends on the notes alone, so every clone makes the same one and need not fetch another clone's. */
async function notesCommit(
  remote: Remote,
  state: LedgerState,
  head: Head,
  listing: Listing,
): Promise<string | null> {
  const { repo } = remote;
  const tree = await state.tableTree("notes");
  if (!tree) return null;
  const batch = repo.objects.batch();
  const commit = batch.add(
    "commit",
    encodeCommit(ownCommit(tree, [], "Receipts\n", new Date(0).toISOString())),
  );
  const theirs = listing.get(NOTES_REF);
  if (theirs === commit) return commit;
  // A remote that signs, such as a service's repository, has a commit of its own with the same notes.
  if (theirs && listing.get(LEDGER_REF) === head.commit) {
    await remote.fetch([NOTES_REF]);
    if ((await catching(repo.objects.treeOf(theirs), "E_CORRUPT")) === tree) return theirs;
  }
  await storeObjects(repo, batch);
  return commit;
}

/**
 * A push that was cut off may have landed, or may still. So the very same commits are sent again until the
 * remote's ledger has moved, and it then says whether they are in it.
 */
async function pushUntilSettled(
  remote: Remote,
  updates: readonly PushUpdate[],
  { listing, head, remembered }: PushTerms,
): Promise<boolean> {
  const before = listing.get(LEDGER_REF);
  let inDoubt = false;
  for (let tries = 1; ; tries++) {
    const failure = await remote.push(updates);
    if (!failure) return true;
    const { verdict, error } = failure;
    inDoubt ||= verdict === "unknown" && before !== head.commit;
    if (!inDoubt && verdict === "unreached") throw unreachable(error);
    if (!inDoubt && verdict === "stale" && remembered) return false;
    const landed = await catching(readBack(remote, before, head), "E_REMOTE");
    if (typeof landed === "boolean") return landed;
    const isSettled = landed === undefined && verdict === "refused";
    if (isSettled || (!inDoubt && verdict !== "busy" && verdict !== "unknown"))
      throw refused(remote, error, updates);
    if (tries === TRIES || failure.timedOut) throw inDoubt ? unsettled(error) : error;
    await sleep(Math.random() * 10 * 2 ** tries);
  }
}

export const unreachable = ({ message, details }: AwbsError): AwbsError =>
  new AwbsError(
    "E_REMOTE",
    message,
    "Nothing changed: every write goes through that remote. Run the command again once it can be reached. " +
      "To work without it, at the risk of a fork, run `git config --unset awbs.remote`.",
    details,
  );

function refused(
  remote: Remote,
  { message, hint, details }: AwbsError,
  updates: readonly PushUpdate[],
): AwbsError {
  const branch = updates.find(({ ref }) => ref.startsWith(branchRef("")))?.ref.slice(branchRef("").length);
  const follow = branch
    ? ` ${hints.followInstead(branch, `${remote.trackingRef(branch) ? remote.name : "origin"}/${branch}`)}`
    : "";
  return new AwbsError("E_REMOTE", message, `Nothing changed. ${hint}${follow}`, details);
}

/** Undefined while the remote's ledger has not moved. */
async function readBack(
  remote: Remote,
  before: string | undefined,
  head: Head,
): Promise<boolean | undefined> {
  const now = (await remote.list()).get(LEDGER_REF);
  if (now === before) return undefined;
  if (now === head.commit) return true;
  if (!now || before === head.commit) return false;
  await remote.fetch([LEDGER_REF]);
  return remote.repo.isAncestor(head.commit, now);
}

const unsettled = ({ message, details }: AwbsError): AwbsError =>
  new AwbsError("E_REMOTE", message, hints.confirmPush(), { ...details, outcome: "unknown" });

const outsideCommit = (remote: Remote, branch: string, commit: string): ErrorReport => ({
  code: "E_CHECKOUT_BLOCKED",
  message: `Branch ${printable(branch)} of ${remote.label} holds commit ${shortId(commit)} from outside the chain, so it was not moved.`,
  hint: hints.adoptFromRemote(remote.label, commit),
});
