// One exchange with a remote: fetch, verify, fast-forward, push.
import { AwbsError, catching } from "../../base/errors.js";
import { advanceCheckout } from "../../checkout/advance.js";
import type { CheckoutReport, SyncOptions, SyncResult } from "../../format/types.js";
import { readEntry, type Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { LEDGER_REF } from "../../ledger/ref-names.js";
import { protectedRef } from "../../ledger/state.js";
import { asWriter } from "../../ledger/writer.js";
import {
  fetchLedger,
  follow,
  racing,
  takeFromRemote,
  type Fetched,
  type Following,
} from "../../remote/follow.js";
import type { Taken } from "../../remote/incoming.js";
import { publish } from "../../remote/publish.js";
import { Remote, type Listing } from "../../remote/remote.js";
import { exchangeComments } from "./comments.js";
import { archiveFork, leaveForkedBranch } from "./fork.js";
import { changesetsToSend, receiveChangesets } from "./pending.js";

type Tally = Pick<SyncResult, "received" | "sent" | "changesetsReceived" | "changesetsSent" | "warnings">;

interface Exchanged extends Tally {
  head: Head;
  checkout: CheckoutReport;
}

export function exchange(ledger: Ledger, remote: Remote, options: SyncOptions): Promise<Exchanged> {
  const { repo } = ledger;
  return asWriter(ledger, async ({ session, head: start, warnings }) => {
    const following = { ledger, remote, session };
    const tally: Tally = { received: 0, sent: 0, changesetsReceived: [], changesetsSent: [], warnings };
    let head = start;
    await racing(remote, async () => {
      const fetched = await fetchLedger(ledger, remote, head);
      warnings.push(...(await take(following, head, fetched, options)).warnings);
      const shared = fetched.relation === "forked" ? fetched.common : head;
      tally.received += fetched.head.entry.sequence - shared.entry.sequence;
      head = fetched.head;
      return (await send(following, fetched, options, tally)) || undefined;
    });
    if (!(await Remote.configured(repo))) await remote.makeCommitPoint(session);
    const snapshot = ledger.at(head);
    const [branch, to] = [await protectedRef(snapshot.state), head.entry.trustedCommit];
    const after = await leaveForkedBranch(ledger, branch);
    return { ...tally, head, checkout: await advanceCheckout(repo, session, { branch, to, after }) };
  });
}

async function take(
  following: Following,
  local: Head,
  fetched: Fetched,
  { requeue }: SyncOptions,
): Promise<Taken> {
  if (fetched.relation !== "forked" || !requeue) return follow(following, local, fetched);
  await archiveFork(following, local, fetched);
  const taken = await takeFromRemote(following, local, fetched);
  // A reader may have pinned the archived head again meanwhile.
  following.ledger.pins.set(fetched.head.chainId, fetched.head);
  return taken;
}

/** Returns whether the remote now has everything. */
async function send(
  following: Following,
  { head, listing, relation }: Fetched,
  options: SyncOptions,
  tally: Tally,
): Promise<boolean> {
  const { ledger, remote, session } = following;
  const snapshot = ledger.at(head);
  if (options.changesets) {
    const { ids, warnings } = await receiveChangesets(following, snapshot, listing);
    tally.changesetsReceived.push(...ids);
    tally.warnings.push(...warnings);
  }
  const changesets = options.changesets ? await changesetsToSend(ledger.repo, snapshot, listing) : new Map();
  const published = await catching(publish(remote, session, { listing, head, changesets }), "E_REMOTE");
  if (published instanceof AwbsError) {
    // If only mirrors were to be pushed, the failure is a warning: this user may be allowed only to read the remote.
    if (relation === "ahead" || changesets.size > 0) throw published;
    tally.warnings.push(published.toJSON());
    return true;
  }
  if (!published.landed) return false;
  if (options.changesets)
    tally.warnings.push(...(await exchangeComments(following, snapshot.state, listing)));
  if (relation === "ahead") tally.sent += await entriesMissing(ledger, head, listing);
  tally.changesetsSent = [...new Set([...tally.changesetsSent, ...changesets.keys()])];
  if (published.whole) tally.warnings.push(...published.warnings);
  return published.whole;
}

async function entriesMissing({ repo }: Ledger, head: Head, listing: Listing): Promise<number> {
  const tip = listing.get(LEDGER_REF);
  const theirs = tip ? await readEntry(repo.objects, tip) : undefined;
  return head.entry.sequence - (theirs?.chainId === head.chainId ? theirs.entry.sequence : -1);
}
