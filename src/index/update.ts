// Writing the index: anew, or only what changed.
import { allFinished } from "../base/collections.js";
import { comparePaths } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import type { Snapshot } from "../ledger/ledger.js";
import { recordsAfter, stepsBetween } from "./history.js";
import { pathOf, type PathRecord } from "./record.js";
import { Store, type Lmdb, type Position } from "./store.js";
import { summariesBetween, type SummariesByPath } from "./summaries.js";

interface News {
  records: Map<string, PathRecord>;
  summaries: SummariesByPath;
  reached: Omit<Position, "records" | "ordered">;
}

/** Undefined when the ledger does not continue from `from`. */
async function newsSince(
  repo: Repository,
  { head, state }: Snapshot,
  from?: Position,
): Promise<News | undefined> {
  const { trustedCommit } = head.entry;
  const summariesTree = await state.tableTree("summaries");
  const [records, summaries] = await allFinished([
    stepsBetween(repo, from?.trustedCommit, trustedCommit).then(
      (steps) => steps && recordsAfter(repo, state, steps),
    ),
    summariesBetween(repo, from?.summariesTree, summariesTree),
  ]);
  const reached = { ledgerCommit: head.commit, chainId: head.chainId, trustedCommit, summariesTree };
  return records && summaries && { records, summaries, reached };
}

/** Writes a whole index into a new `directory`. */
export async function build(
  lmdb: Lmdb,
  directory: string,
  repo: Repository,
  snapshot: Snapshot,
): Promise<Position> {
  const { records, summaries, reached } = (await newsSince(repo, snapshot))!;
  const sorted = [...records.values()].sort((left, right) => comparePaths(left.key, right.key));
  for (const record of sorted) record.summary = summaries.get(pathOf(record));
  const position = { ...reached, records: sorted.length, ordered: sorted.length };
  repo.onProgress({ task: "Writing the index" });
  await Store.write(lmdb, directory, (store) => {
    store.save(sorted.entries(), 0);
    store.position = position;
  });
  return position;
}

/** A query must sort the records that are out of order, so a rebuild pays once they are this many. */
const isDisordered = ({ records, ordered }: Position): boolean => records - ordered > 2000 + ordered / 4;

/** Brings the index from `from` to the snapshot. False when it must be built anew. */
export async function catchUp(
  lmdb: Lmdb,
  directory: string,
  repo: Repository,
  snapshot: Snapshot,
  from: Position,
): Promise<boolean> {
  const continues = from.chainId === snapshot.head.chainId && !isDisordered(from);
  const news = continues && (await newsSince(repo, snapshot, from));
  if (!news) return false;
  await Store.write(lmdb, directory, (store) => {
    let { records } = from;
    const numbered = changedRecords(store, news).map(
      (record) => [store.idOf(record.key) ?? records++, record] as const,
    );
    store.save(
      numbered.sort(([left], [right]) => left - right),
      from.records,
    );
    store.position = { ...from, ...news.reached, records };
  });
  return true;
}

function changedRecords(store: Store, { records, summaries }: News): PathRecord[] {
  const storedAt = (path: string): PathRecord[] =>
    [store.idOf(path), store.idOf(`${path}/`)].filter((id) => id !== undefined).map((id) => store.record(id));
  for (const path of summaries.keys()) {
    for (const stored of storedAt(path)) if (!records.has(stored.key)) records.set(stored.key, stored);
  }
  for (const record of records.values())
    record.summary = summaries.get(pathOf(record)) ?? storedAt(pathOf(record))[0]?.summary;
  return [...records.values()];
}
