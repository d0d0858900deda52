// The commit point of a clone whose `awbs.remote` is set: entries happen when the remote takes them.
import { storeObjects } from "../git/pack.js";
import type { Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { publish } from "../remote/publish.js";
import type { Remote } from "../remote/remote.js";
import { fetchBeforeWriting, follow, racing } from "./catch-up.js";
import type { Transaction } from "./transaction.js";
import type { Writer } from "./writer.js";

/**
 * Catches up, lets `plan` build on the remote's head, and pushes what it appended; all again if another machine
 * came first. The caller then moves the local ledger. If it dies before that, the next catch-up does.
 */
export function commitAtRemote<Planned extends { transaction: Transaction }>(
  ledger: Ledger,
  remote: Remote,
  { session, head, warnings }: Writer,
  plan: (head: Head) => Promise<Planned>,
): Promise<Planned> {
  let local = head;
  return racing(remote, async () => {
    const fetched = await fetchBeforeWriting(ledger, remote, local);
    warnings.push(...(await follow({ ledger, remote, session }, local, fetched)).warnings);
    local = fetched.head;
    const planned = await plan(local);
    const { transaction } = planned;
    if (transaction.appended.length === 0) return planned;
    await storeObjects(ledger.repo, transaction.batch);
    const published = await publish(remote, session, { listing: fetched.listing, head: transaction.head });
    if (!published.landed) return undefined;
    warnings.push(...published.warnings);
    return planned;
  });
}
