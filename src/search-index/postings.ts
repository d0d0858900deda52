// A posting says that a record has a key: it is the record's id × 16 + the key's weight. Lists are sorted.
import { addKeysOf, type PathRecord } from "./record.js";
import { Vocabulary } from "./vocabulary.js";

const MAX_WEIGHT = 15;

/** LMDB may reuse `bytes`, so the result lasts only until the next read. */
export const postingsIn = ({ buffer, byteOffset, length }: Buffer): Uint32Array =>
  byteOffset % 4 === 0
    ? new Uint32Array(buffer, byteOffset, length / 4)
    : new Uint32Array(buffer.slice(byteOffset, byteOffset + length));

/** Postings to write; a weight of 0 removes one. Millions are logged in one array, and grouped only at the end. */
export class PostingEdits {
  private vocabulary = new Vocabulary();
  /** Pairs of a key's number and a posting. */
  private log = new Int32Array(1024);
  private length = 0;

  add(id: number, record: PathRecord): void {
    this.logKeys(id, record, MAX_WEIGHT);
  }

  remove(id: number, record: PathRecord): void {
    this.logKeys(id, record, 0);
  }

  /** Ids must come in order. A key's last weight for an id counts. */
  private logKeys(id: number, record: PathRecord, weightMask: number): void {
    const { vocabulary } = this;
    const postingOf = (weight: number): number => (id << 4) | (weight & weightMask);
    addKeysOf(record, {
      key: (key, weight) => this.push(vocabulary.numberOf(key), postingOf(weight)),
      text: (text, weight) => vocabulary.eachWord(text, (number) => this.push(number, postingOf(weight))),
    });
  }

  private push(number: number, posting: number): void {
    if (this.length === this.log.length) {
      const full = this.log;
      (this.log = new Int32Array(2 * full.length)).set(full);
    }
    this.log[this.length++] = number;
    this.log[this.length++] = posting;
  }

  /** Hands over each key's postings, in the order of the keys, and forgets them. */
  drain(take: (key: string, postings: Uint32Array) => void): void {
    const { numbers } = this.vocabulary;
    const listOf = groupByKey(this.log.subarray(0, this.length), numbers.size);
    for (const key of [...numbers.keys()].sort()) take(key, listOf(numbers.get(key)!));
    this.vocabulary = new Vocabulary();
    this.length = 0;
  }
}

/** A counting sort, which keeps the last posting of a key for each id. */
function groupByKey(log: Int32Array, keys: number): (number: number) => Uint32Array {
  const starts = new Int32Array(keys + 1);
  for (let at = 0; at < log.length; at += 2) starts[log[at]! + 1]!++;
  for (let number = 0; number < keys; number++) starts[number + 1]! += starts[number]!;
  const ends = starts.slice();
  const grouped = new Uint32Array(log.length / 2);
  for (let at = 0; at < log.length; at += 2) {
    const number = log[at]!;
    const posting = log[at + 1]!;
    if (ends[number]! > starts[number]! && grouped[ends[number]! - 1]! >> 4 === posting >> 4) ends[number]!--;
    grouped[ends[number]!++] = posting;
  }
  return (number) => grouped.subarray(starts[number], ends[number]);
}

export function merge(stored: Uint32Array, edits: Uint32Array): Uint32Array {
  const merged = new Uint32Array(stored.length + edits.length);
  let [read, written] = [0, 0];
  for (const edit of edits) {
    while (read < stored.length && stored[read]! >> 4 < edit >> 4) merged[written++] = stored[read++]!;
    if (read < stored.length && stored[read]! >> 4 === edit >> 4) read++;
    if (edit & MAX_WEIGHT) merged[written++] = edit;
  }
  merged.set(stored.subarray(read), written);
  return merged.subarray(0, written + stored.length - read);
}
