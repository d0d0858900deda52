// Writing the index: anew, or only what changed.
import { allFinished } from "../base/collections.js";
import { sha256 } from "../base/hash.js";
import type { Summary } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import type { Snapshot } from "../ledger/ledger.js";
import type { Lmdb } from "./environment.js";
import { recordsAfter, stepsBetween } from "./history.js";
import { pathOf, type PathRecord } from "./record.js";
import { Store, type Position } from "./store.js";
import { changedSummaries, readSummaries, summariesBetween, type SummaryChanges } from "./summaries.js";
import { compareNaturally } from "./words.js";

interface News {
  records: Map<string, PathRecord>;
  summaries: SummaryChanges;
  reached: Omit<Position, "records" | "ordered">;
}

/** Past this many changes, or records out of order, building anew costs less. */
const mostChanges = ({ ordered }: Position): number => 2000 + ordered / 4;

/** Undefined when the ledger does not continue from `from`, or too much has changed. */
async function newsSince(
  repo: Repository,
  { head, state }: Snapshot,
  from?: Position,
): Promise<News | undefined> {
  const { trustedCommit } = head.entry;
  const summariesTree = await state.tableTree("summaries");
  const most = from ? mostChanges(from) : Infinity;
  const [records, summaries] = await allFinished([
    stepsBetween(repo, from?.trustedCommit, trustedCommit).then(
      (steps) => steps && recordsAfter(repo, state, steps),
    ),
    summariesBetween(repo, from?.summariesTree, summariesTree),
  ]);
  const reached = { ledgerCommit: head.commit, chainId: head.chainId, trustedCommit, summariesTree };
  return records && records.size + summaries.written.size + summaries.gone.length <= most
    ? { records, summaries, reached }
    : undefined;
}

/** Writes a whole index into a new `directory`. */
export async function build(
  lmdb: Lmdb,
  directory: string,
  repo: Repository,
  snapshot: Snapshot,
): Promise<Position> {
  const {
    records,
    summaries: { written: summaries },
    reached,
  } = (await newsSince(repo, snapshot))!;
  const sorted = [...records.values()].sort((left, right) => compareNaturally(left.key, right.key));
  const blobs = sorted.map((record) => summaries.size > 0 && summaries.get(sha256(pathOf(record))));
  records.clear();
  summaries.clear();
  const position = { ...reached, records: sorted.length, ordered: sorted.length };
  await Store.write(lmdb, directory, async (store) => {
    let id = 0;
    const saveNext = (summary?: Summary): void => store.save(id, { ...sorted[id++]!, summary });
    const saveUndescribed = (): void => {
      while (id < sorted.length && !blobs[id]) saveNext();
    };
    // Summaries are written as Git delivers them, so that they are never all in memory.
    for await (const some of readSummaries(
      repo,
      blobs.filter((blob) => typeof blob === "string"),
    )) {
      for (const summary of some) {
        saveUndescribed();
        saveNext(summary);
      }
      repo.onProgress({ task: "Writing the index", done: id, total: sorted.length });
    }
    saveUndescribed();
    return position;
  });
  return position;
}

/** Brings the index from `from` to the snapshot. False when it must be built anew. */
export async function indexNewEntries(
  lmdb: Lmdb,
  directory: string,
  repo: Repository,
  snapshot: Snapshot,
  from: Position,
): Promise<boolean> {
  const continues =
    from.chainId === snapshot.head.chainId && from.records - from.ordered <= mostChanges(from);
  const news = continues && (await newsSince(repo, snapshot, from));
  if (!news) return false;
  const summaries = await changedSummaries(repo, news.summaries);
  await Store.write(lmdb, directory, async (store) => {
    let { records } = from;
    const numbered = changedRecords(store, news.records, summaries).map(
      (record) => [store.idOf(record.key) ?? records++, record] as const,
    );
    for (const [id, record] of numbered.sort(([left], [right]) => left - right)) store.save(id, record);
    return { ...from, ...news.reached, records };
  });
  return true;
}

function changedRecords(
  store: Store,
  records: News["records"],
  summaries: Map<string, Summary | undefined>,
): PathRecord[] {
  const storedAt = (path: string): PathRecord[] =>
    [store.idOf(path), store.idOf(`${path}/`)].filter((id) => id !== undefined).map((id) => store.record(id));
  for (const path of summaries.keys()) {
    for (const stored of storedAt(path)) if (!records.has(stored.key)) records.set(stored.key, stored);
  }
  for (const record of records.values())
    record.summary = summaries.has(pathOf(record))
      ? summaries.get(pathOf(record))
      : storedAt(pathOf(record))[0]?.summary;
  return [...records.values()];
}
