import { advanceCheckout } from "../checkout/advance.js";
import type { CheckoutReport, ErrorReport } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import type { WriteSession } from "../git/write-lock.js";
import { finishForDeadMovers } from "./branches.js";
import { repairMirrors, warningsOf } from "./commit-point.js";
import type { Ledger, Snapshot } from "./ledger.js";
import { protectedRef } from "./state.js";

export interface Writer extends Snapshot {
  session: WriteSession;
  /** What an earlier writer left undone and could not be done now either. */
  warnings: ErrorReport[];
}

/** Runs `work` as the only writer, on a verified ledger, after finishing whatever the last writer left. */
export function asWriter<T>(ledger: Ledger, work: (writer: Writer) => Promise<T>): Promise<T> {
  return ledger.repo.writeLock.hold(async (session) => {
    const snapshot = await ledger.read();
    const { mirrors, checkout } = session.journal;
    const warnings = [
      ...(mirrors ? await warningsOf(() => repairMirrors(ledger.repo, session, snapshot.head)) : []),
      ...(await warningsOf(() => finishForDeadMovers(ledger.repo, session, snapshot.state))),
    ];
    // The journal is written before the commit point, so it may name a commit that never landed.
    if (checkout && (await snapshot.state.hasTrusted(checkout.to)))
      await advanceProtected(ledger.repo, { ...snapshot, session }, checkout.to);
    if (checkout && session.journal.checkout === checkout) session.note({ checkout: undefined });
    return work({ ...snapshot, session, warnings });
  });
}

/** To reach the trusted commit, the protected branch may leave one that was trusted before upstream's rewrite. */
export async function advanceProtected(
  repo: Repository,
  { head, state, session }: Omit<Writer, "warnings">,
  to = head.entry.trustedCommit,
): Promise<CheckoutReport> {
  const branch = await protectedRef(state);
  const tip = to === head.entry.trustedCommit && (await repo.refs.read(branch));
  const after = tip && (await state.hasTrusted(tip)) ? tip : undefined;
  return advanceCheckout(repo, session, { branch, to, after });
}
