// Makes a plain clone a member: it fetches the ledger, verifies it from genesis, and pins it.
import { AwbsError } from "../../base/errors.js";
import * as hints from "../../hints/index.js";
import { readEntry, type Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { LEDGER_REF } from "../../ledger/ref-names.js";
import { blamingRemote, fetchEntries, takeFromRemote } from "../../remote/follow.js";
import { forked, lastCommonEntry, otherChain, type Taken } from "../../remote/incoming.js";
import type { Remote } from "../../remote/remote.js";
import { deepVerifier } from "../../rules/replay.js";
import { chooseFirstBranch } from "./first-branch.js";

export interface Joined extends Taken {
  head: Head;
  /** Neither a pin nor the caller said which chain to expect. */
  firstUse: boolean;
}

export function joinChain(ledger: Ledger, remote: Remote, trust: string | undefined): Promise<Joined> {
  const { repo, pins } = ledger;
  return repo.writeLock.hold(async (session) => {
    const listing = await remote.list();
    const theirs = listing.get(LEDGER_REF);
    if (!theirs) {
      throw new AwbsError("E_NOT_INITIALIZED", `${remote.label} holds no ledger.`, hints.askOwnerToSync());
    }
    await fetchEntries(remote, theirs, 0);
    const pin = pins.find();
    const ours = await repo.refs.read(LEDGER_REF);
    const tip = ours ? await blamingRemote(remote, newerOf(ledger, remote, ours, theirs)) : theirs;
    const claimed = (await blamingRemote(remote, readEntry(repo.objects, tip))).chainId;
    if (pin && pin.chainId !== claimed && trust === undefined) throw otherChain(pin.chainId, claimed);
    const verifying = ledger.verifyCandidate(tip, { trust: trust ?? claimed, visit: deepVerifier(repo) });
    const head = await (tip === theirs ? blamingRemote(remote, verifying) : verifying);
    // The chain is pinned first, so that no crash leaves a ledger here that nothing vouches for.
    if (!pin) pins.set(head.chainId);
    else if (pin.chainId !== head.chainId) pins.announce(head);
    const local = ours ? { commit: ours } : undefined;
    const following = { ledger, remote, session };
    await chooseFirstBranch(following, (await ledger.at(head).state.file("policy")).protectedBranch);
    const taken = await takeFromRemote(following, local, { head, listing });
    await remote.makeCommitPoint(session);
    return { ...taken, head, firstUse: !pin && trust === undefined };
  });
}

/** Joining never gives up an entry that this clone holds. */
async function newerOf({ repo }: Ledger, remote: Remote, ours: string, theirs: string): Promise<string> {
  if (await repo.isAncestor(ours, theirs)) return theirs;
  if (await repo.isAncestor(theirs, ours)) return ours;
  const [local, claimed] = await Promise.all([
    readEntry(repo.objects, ours),
    readEntry(repo.objects, theirs),
  ]);
  const common = local.chainId === claimed.chainId && (await lastCommonEntry(repo, local, theirs));
  if (common) throw forked(remote.label, local, claimed, common);
  throw new AwbsError(
    "E_UNKNOWN_CHAIN",
    `${remote.label} holds chain ${claimed.chainId}, which does not continue this clone's chain ${local.chainId}.`,
    hints.joinInNewClone(),
  );
}
