// Finding and ordering records. A score depends on its record alone, so it tells nothing about any other.
import { comparePaths } from "../base/paths.js";
import { facet, type PathRecord } from "./record.js";
import type { Store } from "./store.js";

export interface Lookup {
  prefixes: readonly string[];
  facets: readonly string[];
  /** A path; "" is the top. */
  under: string;
}

/** A place in the order of results: best score first, then by key. */
export interface Place {
  score: number;
  key: string;
}

export interface Match extends Place {
  record: PathRecord;
}

export const byPlace = (left: Place, right: Place): number =>
  right.score - left.score || comparePaths(left.key, right.key);

/** The score of each id; 0 where it does not match. */
function scoresFor(store: Store, records: number, { prefixes, facets, under }: Lookup): Uint32Array {
  const scores = new Uint32Array(records).fill(1);
  const require = (weights: Uint8Array, factor: number): void => {
    for (let id = 0; id < records; id++)
      if (scores[id] !== 0) scores[id] = weights[id] === 0 ? 0 : scores[id]! + weights[id]! * factor;
  };
  for (const key of prefixes) require(store.weights(key, records, { prefix: true }), 1);
  for (const key of facets) require(store.weights(key, records, { prefix: false }), 0);
  if (under) {
    const within = store.weights(facet.in(under), records, { prefix: false });
    for (const id of [store.idOf(under), store.idOf(`${under}/`)]) if (id !== undefined) within[id] = 1;
    require(within, 0);
  }
  return scores;
}

/** The first `most` matches after `after`, and how many there are in all. Few other records are read. */
export function rank(
  store: Store,
  lookup: Lookup,
  most = Infinity,
  after: Place = { score: Infinity, key: "" },
): { matches: Match[]; total: number } {
  const { records, ordered } = store.position;
  const scores = scoresFor(store, records, lookup);
  const resumeAt = after.key ? firstIdAfter(store, ordered, after.key) : 0;
  const byScore: number[][] = [];
  let total = 0;
  for (let id = 0; id < records; id++) {
    const score = scores[id]!;
    if (score === 0) continue;
    total++;
    if (score > after.score || (score === after.score && id < resumeAt)) continue;
    const ids = (byScore[score] ??= []);
    if (ids.length < most || id >= ordered) ids.push(id);
  }
  const matches: Match[] = [];
  for (let score = byScore.length - 1; score > 0 && matches.length < most; score--) {
    for (const id of byScore[score] ?? []) {
      const record = store.record(id);
      const match = { score, key: record.key, record };
      if (byPlace(after, match) < 0) matches.push(match);
    }
  }
  return { matches: matches.sort(byPlace).slice(0, most), total };
}

function firstIdAfter(store: Store, ordered: number, key: string): number {
  let [low, high] = [0, ordered];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (comparePaths(store.record(middle).key, key) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
