// The commit point of a clone whose `awbs.remote` is set: entries happen when the remote takes them.
import type { ObjectBatch } from "../git/objects.js";
import { storeObjects } from "../git/pack.js";
import type { Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { LEDGER_REF } from "../ledger/ref-names.js";
import type { Writer } from "../ledger/writer.js";
import { fetchBeforeWriting, follow, racing } from "./follow.js";
import { lastListing } from "./last-listing.js";
import { publish, sharedBranch, type PushTerms } from "./publish.js";
import type { Remote } from "./remote.js";

interface Signed {
  transaction: { batch: ObjectBatch; appended: readonly Head[]; head: Head };
}

/**
 * Lets `plan` build on the remote's head, and pushes what it appended; all again if another machine came first.
 * The caller then moves the local ledger. If it dies before that, the next catch-up does.
 */
export async function commitAtRemote<Planned extends Signed>(
  ledger: Ledger,
  remote: Remote,
  { session, head, warnings }: Writer,
  plan: (head: Head) => Promise<Planned>,
): Promise<Planned> {
  const send = async ({ transaction }: Planned, there: Omit<PushTerms, "head">): Promise<boolean> => {
    await storeObjects(ledger.repo, transaction.batch);
    const published = await publish(remote, session, { ...there, head: transaction.head });
    if (published.landed) warnings.push(...published.warnings);
    return published.landed;
  };
  // If nobody else has written, the push is the only connection. A refusal that rests on the remembered listing is checked against the remote.
  const listing = lastListing(remote);
  const branch = await sharedBranch(ledger.at(head).state);
  if (
    listing?.get(LEDGER_REF) === head.commit &&
    (!branch || listing.get(branch) === head.entry.trustedCommit)
  ) {
    const planned = await plan(head);
    if (planned.transaction.appended.length > 0 && (await send(planned, { listing, remembered: true })))
      return planned;
  }
  let local = head;
  return racing(remote, async () => {
    const fetched = await fetchBeforeWriting(ledger, remote, local);
    warnings.push(...(await follow({ ledger, remote, session }, local, fetched)).warnings);
    local = fetched.head;
    const planned = await plan(local);
    const isDone =
      planned.transaction.appended.length === 0 || (await send(planned, { listing: fetched.listing }));
    return isDone ? planned : undefined;
  });
}
