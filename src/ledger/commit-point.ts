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

export interface Publication {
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
  const head = appended.at(-1)!;
  const wasBehind = session.journal.mirrors;
  repo.refs.warm();
  const mirrors = await mirrorUpdatesFor(repo, batch, appended);
  await storeObjects(repo, batch);
  session.note({ mirrors: true });
  await repo.refs.update(session, [{ ref: LEDGER_REF, from, to: head.commit }]);
  repo.refs.makeDurable(LEDGER_REF);
  const moveMirrors = async (): Promise<void> => {
    await repo.refs.update(session, mirrors);
    session.note({ mirrors: wasBehind });
  };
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
