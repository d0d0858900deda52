// A posting says that a record has a key: it is the record's id × 16 + the key's weight. Lists are sorted.

/** LMDB may reuse `bytes`, so the result lasts only until the next read. */
export const postingsIn = ({ buffer, byteOffset, length }: Buffer): Uint32Array =>
  byteOffset % 4 === 0
    ? new Uint32Array(buffer, byteOffset, length / 4)
    : new Uint32Array(buffer.slice(byteOffset, byteOffset + length));

/** Postings to write; a weight of 0 removes one. Millions are logged in one array, and grouped only at the end. */
export class PostingEdits {
  private readonly slots = new Map<string, number>();
  /** Pairs of a key's slot and a posting. */
  private log = new Int32Array(1024);
  private length = 0;

  /** Ids must come in order. A key's last weight for an id counts. */
  set(id: number, keys: readonly string[], weight: number): void {
    if (this.length + 2 * keys.length > this.log.length) {
      const full = this.log;
      (this.log = new Int32Array(2 * (full.length + keys.length))).set(full);
    }
    const { slots, log } = this;
    for (const key of keys) {
      let slot = slots.get(key);
      if (slot === undefined) slots.set(key, (slot = slots.size));
      log[this.length++] = slot;
      log[this.length++] = (id << 4) | weight;
    }
  }

  /** Hands over each key's postings, in the order of the keys, and forgets them. */
  drain(take: (key: string, postings: Uint32Array) => void): void {
    const { slots, log, length } = this;
    const starts = new Int32Array(slots.size + 1);
    for (let at = 0; at < length; at += 2) starts[log[at]! + 1]!++;
    for (let slot = 0; slot < slots.size; slot++) starts[slot + 1]! += starts[slot]!;
    const ends = starts.slice();
    const grouped = new Uint32Array(length / 2);
    for (let at = 0; at < length; at += 2) {
      const slot = log[at]!;
      const posting = log[at + 1]!;
      if (ends[slot]! > starts[slot]! && grouped[ends[slot]! - 1]! >> 4 === posting >> 4) ends[slot]!--;
      grouped[ends[slot]!++] = posting;
    }
    for (const key of [...slots.keys()].sort()) {
      const slot = slots.get(key)!;
      take(key, grouped.subarray(starts[slot], ends[slot]));
    }
    slots.clear();
    this.length = 0;
  }
}

export function merge(stored: Uint32Array, edits: Uint32Array): Uint32Array {
  const merged = new Uint32Array(stored.length + edits.length);
  let [read, written] = [0, 0];
  for (const edit of edits) {
    while (read < stored.length && stored[read]! >> 4 < edit >> 4) merged[written++] = stored[read++]!;
    if (read < stored.length && stored[read]! >> 4 === edit >> 4) read++;
    if (edit & 15) merged[written++] = edit;
  }
  merged.set(stored.subarray(read), written);
  return merged.subarray(0, written + stored.length - read);
}
