// Finding and ordering records. A score depends on its record alone, so it tells nothing about any other.
import { nonZero } from "./non-zero.js";
import { CHANGED, changeIn, facet, type Change, type PathRecord } from "./record.js";
import type { Store } from "./store.js";
import { compareNaturally } from "./words.js";

export interface Lookup {
  prefixes: readonly string[];
  facets: readonly string[];
  /** Facets that a match must lack. */
  without: readonly string[];
  /** A path; "" is the top. */
  under: string;
  /** Unless it is empty, a match has all the prefixes of one of these lists. They do not count for its score. */
  alternatives: readonly (readonly string[])[];
  /** Keys, of which a match has one. */
  among?: Iterable<string> | undefined;
  isRecent?: ((change: Change) => boolean) | undefined;
}

/** A place in the order of results: best score first, then by key. */
export interface Place {
  score: number;
  key: string;
}

interface Match extends Place {
  record: PathRecord;
}

/** The score of every match of a lookup without prefixes. */
export const BASE_SCORE = 1;

export const byPlace = (left: Place, right: Place): number =>
  right.score - left.score || compareNaturally(left.key, right.key);

/** The ids that still match, in order, each with its score. */
class Candidates {
  private narrowed: { ids: number[]; scores: number[] } | undefined;

  constructor(private readonly records: number) {}

  get left(): { ids: number[]; scores: number[] } {
    return this.narrowed ?? this.start(new Uint8Array(this.records).fill(1));
  }

  narrow(weights: Uint8Array, how: "scored" | "with" | "without"): void {
    const [factor, wanted] = [how === "scored" ? 1 : 0, how !== "without"];
    const { ids, scores } = wanted && !this.narrowed ? this.start(weights) : this.left;
    let kept = 0;
    for (let at = 0; at < ids.length; at++) {
      const weight = weights[ids[at]!]!;
      if (weight > 0 !== wanted) continue;
      scores[kept] = scores[at]! + weight * factor;
      ids[kept++] = ids[at]!;
    }
    ids.length = scores.length = kept;
  }

  private start(weights: Uint8Array): { ids: number[]; scores: number[] } {
    const ids = nonZero(weights);
    return (this.narrowed = { ids, scores: ids.map(() => BASE_SCORE) });
  }
}

function candidatesFor(
  store: Store,
  records: number,
  { prefixes, facets, without, under, alternatives, among, isRecent }: Lookup,
): Candidates {
  const candidates = new Candidates(records);
  const having = (key: string): Uint8Array => store.weights(key, records, { prefix: false });
  if (among) {
    const listed = new Uint8Array(records);
    for (const key of among) listed[store.idOf(key) ?? records] = 1;
    candidates.narrow(listed, "with");
  }
  for (const key of prefixes) candidates.narrow(store.weights(key, records, { prefix: true }), "scored");
  for (const key of facets) candidates.narrow(having(key), "with");
  for (const key of without) candidates.narrow(having(key), "without");
  if (under) {
    const within = having(facet.in(under));
    for (const id of [store.idOf(under), store.idOf(`${under}/`)]) if (id !== undefined) within[id] = 1;
    candidates.narrow(within, "with");
  }
  if (isRecent) {
    const only = (key: string): boolean => isRecent(changeIn(key));
    candidates.narrow(store.weights(CHANGED, records, { prefix: true, only }), "with");
  }
  if (alternatives.length > 0) candidates.narrow(havingAny(store, records, alternatives), "with");
  return candidates;
}

function havingAny(store: Store, records: number, alternatives: Lookup["alternatives"]): Uint8Array {
  const found = new Uint8Array(records);
  for (const prefixes of alternatives) {
    const some = new Candidates(records);
    for (const key of prefixes) some.narrow(store.weights(key, records, { prefix: true }), "with");
    for (const id of some.left.ids) found[id] = 1;
  }
  return found;
}

/** The first `most` matches after `after`, and how many there are in all. Few other records are read. */
export function rank(
  store: Store,
  lookup: Lookup,
  most = Infinity,
  after: Place = { score: Infinity, key: "" },
): { matches: Match[]; total: number } {
  const { records, ordered } = store.position;
  const { ids: matching, scores } = candidatesFor(store, records, lookup).left;
  const total = matching.length;
  const resumeAt = after.key ? store.firstIdAfter(after.key) : 0;
  const byScore: number[][] = [];
  for (let at = 0; at < total; at++) {
    const id = matching[at]!;
    const score = scores[at]!;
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
