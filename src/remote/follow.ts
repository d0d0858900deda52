// Following the ledger of a remote.
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, catching } from "../base/errors.js";
import type { WriteSession } from "../git/write-lock.js";
import { warningsOf } from "../ledger/commit-point.js";
import type { Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { branchRef, LEDGER_REF } from "../ledger/ref-names.js";
import { asWriter } from "../ledger/writer.js";
import { examineLedger, forked, takeLedger, type Standing, type Taken } from "./incoming.js";
import { rememberListing } from "./last-listing.js";
import { fetchLfs } from "./lfs.js";
import { fetchLandedContent } from "./partial-clone.js";
import { unreachable } from "./publish.js";
import type { Listing, Remote } from "./remote.js";

const RACE_PATIENCE_MS = 5 * 60_000;

export type Fetched = Standing & { listing: Listing };

/** Fetches and verifies the remote's ledger. Only objects are written. */
export async function fetchLedger(ledger: Ledger, remote: Remote, local: Head): Promise<Fetched> {
  const listing = await remote.list();
  const tip = listing.get(LEDGER_REF);
  if (!tip) return { relation: "ahead", head: local, listing };
  if (tip !== local.commit) await fetchEntries(remote, tip, local.entry.sequence + 1);
  return { ...(await blamingRemote(remote, examineLedger(ledger, local, tip))), listing };
}

/** Stores the remote's ledger, whose head is `tip`, with all that verifying the entries after the first `verified` reads. */
export async function fetchEntries(remote: Remote, tip: string, verified: number): Promise<void> {
  await remote.fetch([LEDGER_REF]);
  await blamingRemote(remote, fetchLandedContent(remote, tip, verified));
}

export async function fetchBeforeWriting(ledger: Ledger, remote: Remote, local: Head): Promise<Fetched> {
  const fetched = await catching(fetchLedger(ledger, remote, local), "E_REMOTE");
  if (fetched instanceof AwbsError) throw unreachable(fetched);
  return fetched;
}

/** Words a failed check so that nobody takes this clone's ledger for the broken one. */
export async function blamingRemote<T>(remote: Remote, check: Promise<T>): Promise<T> {
  const result = await catching(check, "E_LEDGER_INVALID", "E_CORRUPT");
  if (!(result instanceof AwbsError)) return result;
  const problem = result.details?.problem;
  const cause = problem ? `Its ledger does not verify: ${problem}.` : result.message;
  throw new AwbsError(
    "E_LEDGER_INVALID",
    `Nothing was taken from ${remote.label}. ${cause}`,
    `Ask its owner to put ${LEDGER_REF} there back to an entry that verifies, then run the command again.`,
  );
}

function refuseFork(remote: Remote, local: Head, fetched: Fetched): void {
  if (fetched.relation === "forked") throw forked(remote.label, local, fetched.head, fetched.common);
}

/** The newest verified head, here or there. It takes no lock and moves no ref, so a hook may call it. */
export async function peekRemote(ledger: Ledger, remote: Remote): Promise<Head> {
  const local = await ledger.head();
  const fetched = await fetchLedger(ledger, remote, local);
  refuseFork(remote, local, fetched);
  return fetched.head;
}

export interface Following {
  ledger: Ledger;
  remote: Remote;
  session: WriteSession;
}

/** Takes a verified head of the remote, with its LFS content. `local` is what this clone had. */
export async function takeFromRemote(
  { ledger, remote, session }: Following,
  local: Pick<Head, "commit"> | undefined,
  { head, listing }: Pick<Fetched, "head" | "listing">,
): Promise<Taken> {
  const { repo } = ledger;
  const { trustedCommit } = head.entry;
  // Missing content must not stop the chain. Git LFS asks again when a file is checked out.
  const { protectedBranch, follow: upstream } = await ledger.at(head).state.file("policy");
  const lfs = upstream
    ? []
    : await warningsOf(() => fetchLfs(remote, [trustedCommit], local ? [local.commit] : []));
  const taken = await takeLedger(ledger, session, { from: local?.commit ?? null, head });
  rememberListing(remote, listing);
  const ref = remote.trackingRef(protectedBranch);
  // Otherwise `git status` would call the branch ahead of the remote that it has just followed.
  const track = async (): Promise<void> => {
    if (ref && listing.get(branchRef(protectedBranch)) === trustedCommit)
      await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: trustedCommit }]);
  };
  return { ...taken, warnings: [...lfs, ...taken.warnings, ...(await warningsOf(track))] };
}

/** Fast-forwards from `local` to what was fetched, if that is newer. */
export async function follow(following: Following, local: Head, fetched: Fetched): Promise<Taken> {
  refuseFork(following.remote, local, fetched);
  return fetched.relation === "behind" ? takeFromRemote(following, local, fetched) : { warnings: [] };
}

const waitingCatchUps = new WeakMap<Ledger, Promise<Head>>();

/** Takes the remote's new entries into this ledger, and returns the head afterwards. Callers that wait together share one. */
export function followRemote(ledger: Ledger, remote: Remote): Promise<Head> {
  const waiting = waitingCatchUps.get(ledger);
  if (waiting) return waiting;
  const stopSharing = (): unknown => waitingCatchUps.get(ledger) === shared && waitingCatchUps.delete(ledger);
  const shared: Promise<Head> = asWriter(ledger, async ({ session, head }) => {
    // A later caller must not be given what was read before it asked.
    stopSharing();
    const fetched = await fetchBeforeWriting(ledger, remote, head);
    await follow({ ledger, remote, session }, head, fetched);
    return fetched.head;
  }).finally(stopSharing);
  waitingCatchUps.set(ledger, shared);
  return shared;
}

/** Repeats `attempt` while it loses the race for the remote's ledger, which it says with undefined. */
export async function racing<T>(remote: Remote, attempt: () => Promise<T | undefined>): Promise<T> {
  const deadline = performance.now() + RACE_PATIENCE_MS;
  for (let lost = 1; performance.now() < deadline; lost++) {
    const started = performance.now();
    const result = await attempt();
    if (result !== undefined) return result;
    // The pause grows with the time that an attempt took, which spreads rival writers out on fast and slow links alike.
    await sleep(Math.random() * Math.min(lost, 4) * Math.min(performance.now() - started, 2000));
  }
  throw new AwbsError(
    "E_LOCKED",
    `Other writers kept moving the ledger of ${remote.label} first. Nothing changed.`,
    "Run the command again. If this is common, let fewer machines write, each with more changesets at once.",
  );
}
