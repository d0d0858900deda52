import { mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import type { Repository } from "../git/repository.js";
import { CLOSED_REFS, PENDING_REFS } from "../ledger/ref-names.js";
import type { LedgerState } from "../ledger/state.js";
import { pendingChangesets, loadChangeset, type Changeset } from "./store.js";

/**
 * What `pick` makes of each changeset that waits for a decision, and why any other cannot be read. Manifests can be
 * large, so only what is picked is kept.
 */
export async function readPending<T>(
  repo: Repository,
  state: LedgerState,
  pick: (changeset: Changeset) => T[] | Promise<T[]>,
): Promise<{ picked: T[]; damaged: AwbsError[] }> {
  const damaged: AwbsError[] = [];
  const lists = await mapInChunks([...(await pendingChangesets(repo))], async ([id, commit]) => {
    if (await state.blobOf("changesets", id)) return [];
    const found = await catching(loadChangeset(repo.objects, id, commit), "E_CHANGESET_INVALID", "E_CORRUPT");
    if (!(found instanceof AwbsError)) return pick(found);
    damaged.push(found);
    return [];
  });
  return { picked: lists.flat(), damaged };
}

/** What `pick` makes of each changeset under a pending or a closed ref. One that cannot be read is passed over. */
export async function readKept<T>(
  repo: Repository,
  pick: (changeset: Changeset, ref: string) => T[] | Promise<T[]>,
): Promise<T[]> {
  const lists = await mapInChunks(
    [...(await repo.refs.list(PENDING_REFS, CLOSED_REFS))],
    async ([ref, commit]) => {
      const id = ref.slice(ref.lastIndexOf("/") + 1);
      const found = await catching(
        loadChangeset(repo.objects, id, commit),
        "E_CHANGESET_INVALID",
        "E_CORRUPT",
      );
      return found instanceof AwbsError ? [] : pick(found, ref);
    },
  );
  return lists.flat();
}
