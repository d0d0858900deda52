// Giving up the local side of a fork. It stays under a ref, and a second ref marks it until its work is reissued.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import * as hints from "../../hints/index.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { readEntry, type Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { FORK_REFS, REQUEUE_REF } from "../../ledger/ref-names.js";
import { protectedRef } from "../../ledger/state.js";
import { asWriter } from "../../ledger/writer.js";
import type { Following } from "../../remote/follow.js";

/** Where a fork's ledger, and the pending changesets that only it explains, are kept. */
export const archiveOf = ({ hash }: Head): string => `${FORK_REFS}${shortId(hash)}/`;

/** A fork that was still unfinished when this one was archived. The mark returns to it. */
const earlierRef = (fork: Head): string => `${archiveOf(fork)}earlier`;

export const requeueUnfinished = (): AwbsError =>
  new AwbsError(
    "E_FORKED",
    "The work of an archived fork has not all been reissued, or its branch has not moved yet.",
    hints.requeueAgain(),
  );

/** The head of the archived side that is still to be dealt with. */
export async function forkToRequeue({ repo }: Ledger): Promise<Head | undefined> {
  const commit = await repo.refs.read(REQUEUE_REF);
  return commit ? readEntry(repo.objects, commit) : undefined;
}

/** The entries after `common` up to `head`, oldest first. */
export async function entriesAfter({ repo }: Ledger, common: Head, head: Head): Promise<Head[]> {
  const entries: Head[] = [];
  for await (const entry of entriesBackFrom(repo, head)) {
    if (entry.commit === common.commit) break;
    entries.push(entry);
  }
  return entries.reverse();
}

/** Whoever stole a key can fork the chain from before its revocation. Taking that side would undo the revocation. */
async function requireNoRevokedSigner(
  { ledger, remote }: Following,
  local: Head,
  theirs: readonly Head[],
): Promise<void> {
  const ring = await ledger.at(local).state.file("keys");
  const revoked = new Set(ring.filter((key) => key.revoked !== undefined).map((key) => key.publicKey));
  const suspect = theirs.find(({ entry }) => revoked.has(entry.signer))?.entry;
  if (!suspect) return;
  throw new AwbsError(
    "E_FORKED",
    `Entry ${suspect.sequence} of ${remote.label} is signed by key ${shortId(suspect.signer)}, which this clone's side has revoked. Nothing changed.`,
    hints.settleRevokedSide(),
  );
}

/** After this, the pin allows the remote's side as well as `local`. */
export async function archiveFork(
  following: Following,
  local: Head,
  { head, common }: { head: Head; common: Head },
): Promise<void> {
  await requireNoRevokedSigner(following, local, await entriesAfter(following.ledger, common, head));
  const { ledger, session } = following;
  const { refs } = ledger.repo;
  const keep = async (ref: string, to: string): Promise<void> => {
    await refs.update(session, [{ ref, from: await refs.read(ref), to }]);
    refs.makeDurable(ref);
  };
  const unfinished = await refs.read(REQUEUE_REF);
  if (unfinished && !(await ledger.repo.isAncestor(unfinished, local.commit)))
    await keep(earlierRef(local), unfinished);
  await keep(`${archiveOf(local)}ledger`, local.commit);
  await keep(REQUEUE_REF, local.commit);
  ledger.pins.set(common.chainId, common);
}

/** The commit of `branch`, if the archived side made it. The branch may then leave it, as it loses nothing. */
export async function leaveForkedBranch(ledger: Ledger, branch: string): Promise<string | undefined> {
  const fork = await forkToRequeue(ledger);
  const tip = fork && (await ledger.repo.refs.read(branch));
  return tip && (await ledger.at(fork).state.hasTrusted(tip)) ? tip : undefined;
}

/** The mark stays while local files keep the branch on the archived side, so that a later sync may still move it. */
export function finishRequeue(ledger: Ledger, fork: Head): Promise<void> {
  return asWriter(ledger, async ({ session, state }) => {
    const tip = await leaveForkedBranch(ledger, await protectedRef(state));
    if (tip && !(await state.hasTrusted(tip))) return;
    const { refs } = ledger.repo;
    await refs.update(session, [
      { ref: REQUEUE_REF, from: fork.commit, to: await refs.read(earlierRef(fork)) },
    ]);
  });
}
