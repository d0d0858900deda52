// Giving up the local side of a fork. It stays under a ref, and a second ref marks it until its work is reissued.
import type { Following } from "../authority/catch-up.js";
import { asWriter } from "../authority/writer.js";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { readEntry, type Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { FORK_REFS, REQUEUE_REF } from "../ledger/ref-names.js";
import { protectedRef } from "../ledger/state.js";

/** Where a fork's ledger, and the pending changesets that only it explains, are kept. */
export const archiveOf = ({ hash }: Head): string => `${FORK_REFS}${shortId(hash)}/`;

export const requeueUnfinished = (): AwbsError =>
  new AwbsError(
    "E_FORKED",
    "The work of an archived fork has not all been reissued, or its branch has not moved yet.",
    "Run `git awbs sync --requeue` again.",
  );

/** The head of the archived side that is still to be dealt with. */
export async function forkToRequeue({ repo }: Ledger): Promise<Head | undefined> {
  const commit = await repo.refs.read(REQUEUE_REF);
  return commit ? readEntry(repo.objects, commit) : undefined;
}

/** After this, the pin allows the remote's side as well as `local`. */
export async function archiveFork({ ledger, session }: Following, local: Head, common: Head): Promise<void> {
  const { refs } = ledger.repo;
  for (const ref of [`${archiveOf(local)}ledger`, REQUEUE_REF]) {
    await refs.update(session, [{ ref, from: await refs.read(ref), to: local.commit }]);
    refs.makeDurable(ref);
  }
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
    await ledger.repo.refs.update(session, [{ ref: REQUEUE_REF, from: fork.commit, to: null }]);
  });
}
