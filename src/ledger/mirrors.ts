// Refs that repeat what the ledger says, for stock Git to read. No decision rests on them.
import { mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import type { ObjectBatch } from "../git/objects.js";
import type { RefUpdate } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import type { Head } from "./entry.js";
import { mirroredBy } from "./operation-types.js";
import { CLOSED_REFS, idsUnder, NOTES_REF, PENDING_REFS, TRUSTED_REF, VIEW_REFS } from "./ref-names.js";
import { LedgerState } from "./state.js";

interface Subjects {
  viewIds: Iterable<string>;
  /** Each changeset, and whether its commit is to be kept once it is settled. */
  changesets: Iterable<readonly [changesetId: string, keep: boolean]>;
  current(ref: string): Promise<string | null>;
}

/** The updates that bring the mirrors from before `appended` to after it. New objects go into `batch`. */
export function mirrorUpdatesFor(
  repo: Repository,
  batch: ObjectBatch,
  appended: readonly Head[],
): Promise<RefUpdate[]> {
  const mirrored = appended.map(({ entry }) => mirroredBy(entry.operation));
  const viewIds = mirrored.flatMap(({ views = [] }) => views.filter((id) => id !== undefined));
  const changesets = mirrored.flatMap(({ changeset }) =>
    changeset ? [[changeset.id, changeset.keep] as const] : [],
  );
  return plan(batch, appended.at(-1)!, {
    viewIds: new Set(viewIds),
    changesets,
    current: (ref) => repo.refs.read(ref),
  });
}

/** The updates that make every mirror agree with `head`. */
export async function allMirrorUpdates(
  repo: Repository,
  batch: ObjectBatch,
  head: Head,
): Promise<RefUpdate[]> {
  const [refs, open] = await Promise.all([
    repo.refs.list(TRUSTED_REF, NOTES_REF, VIEW_REFS, PENDING_REFS, CLOSED_REFS),
    new LedgerState(batch, head.tree).blobs("open-views"),
  ]);
  return plan(batch, head, {
    viewIds: new Set([...open.keys(), ...idsUnder(VIEW_REFS, refs)]),
    changesets: idsUnder(PENDING_REFS, refs).map((id) => [id, true]),
    current: async (ref) => refs.get(ref) ?? null,
  });
}

async function plan(
  batch: ObjectBatch,
  head: Head,
  { viewIds, changesets, current }: Subjects,
): Promise<RefUpdate[]> {
  const state = new LedgerState(batch, head.tree);
  const update = async (ref: string, to: string | null): Promise<RefUpdate> => ({
    ref,
    from: await current(ref),
    to,
  });
  const retire = async ([id, keep]: readonly [string, boolean]): Promise<RefUpdate[]> => {
    const pending = await update(PENDING_REFS + id, null);
    if (!pending.from || !(await state.blobOf("changesets", id))) return [];
    return keep ? [pending, await update(CLOSED_REFS + id, pending.from)] : [pending];
  };
  const updates = await Promise.all([
    update(TRUSTED_REF, head.entry.trustedCommit),
    current(NOTES_REF).then(async (from) => ({
      ref: NOTES_REF,
      from,
      to: await notesCommit(batch, state, head, from),
    })),
    mapInChunks([...viewIds], async (id) =>
      update(VIEW_REFS + id, (await state.blobOf("open-views", id)) ?? null),
    ),
    mapInChunks([...changesets], retire),
  ]);
  return updates.flat(2).filter(({ from, to }) => from !== to);
}

/** The notes are right when their tree is the one in the state. A new commit fast-forwards the old. */
async function notesCommit(
  batch: ObjectBatch,
  state: LedgerState,
  head: Head,
  current: string | null,
): Promise<string | null> {
  const tree = await state.tableTree("notes");
  if (!tree) return null;
  const currentTree = current && (await catching(batch.treeOf(current), "E_CORRUPT"));
  if (currentTree === tree) return current;
  const parents = current && !(currentTree instanceof AwbsError) ? [current] : [];
  return batch.add(
    "commit",
    encodeCommit(ownCommit(tree, parents, `Receipts up to entry ${head.entry.sequence}\n`, head.entry.time)),
  );
}
