import { toAwbsError } from "../base/errors.js";
import type { ErrorReport } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import type { WriteSession } from "../git/write-lock.js";
import type { Head } from "./entry.js";
import type { Ledger } from "./ledger.js";
import { allMirrorUpdates, mirrorUpdatesFor } from "./mirrors.js";
import { LEDGER_REF } from "./ref-names.js";

interface Publication {
  /** The ledger commit that the entries follow; null for the first genesis. */
  from: string | null;
  appended: readonly Head[];
  batch: ObjectBatch;
}

/**
 * Syncs the objects, then swaps the ledger ref: that is the moment at which the entries happen. If this
 * throws, none did. What fails later is returned, and left in the journal for the next writer.
 */
export async function commitEntries(
  ledger: Ledger,
  session: WriteSession,
  { from, appended, batch }: Publication,
): Promise<ErrorReport[]> {
  const { repo } = ledger;
  const wasBehind = session.journal.mirrors;
  repo.refs.warm();
  const mirrors = await mirrorUpdatesFor(repo, batch, appended);
  await storeObjects(repo, batch);
  return swapLedger(ledger, session, { from, head: appended.at(-1)! }, async () => {
    await repo.refs.update(session, mirrors);
    session.note({ mirrors: wasBehind });
  });
}

/** The one place where the ledger ref moves: from `from` to `head`, which is verified and stored. */
export async function swapLedger(
  ledger: Ledger,
  session: WriteSession,
  { from, head }: { from: string | null; head: Head },
  moveMirrors = (): Promise<unknown> => repairMirrors(ledger.repo, session, head),
): Promise<ErrorReport[]> {
  const { refs } = ledger.repo;
  session.note({ mirrors: true });
  await refs.update(session, [{ ref: LEDGER_REF, from, to: head.commit }]);
  refs.makeDurable(LEDGER_REF);
  return [...(await warningsOf(moveMirrors)), ...(await warningsOf(() => ledger.published(head)))];
}

/** For work after the commit point, whose failure must not make a landed operation look failed. */
export async function warningsOf(work: () => unknown): Promise<ErrorReport[]> {
  try {
    await work();
    return [];
  } catch (error) {
    return [toAwbsError(error).toJSON()];
  }
}

/** Returns the refs that had to move. */
export async function repairMirrors(repo: Repository, session: WriteSession, head: Head): Promise<string[]> {
  const batch = repo.objects.batch();
  const updates = await allMirrorUpdates(repo, batch, head);
  await storeObjects(repo, batch);
  await repo.refs.update(session, updates);
  session.note({ mirrors: undefined });
  return updates.map(({ ref }) => ref);
}
