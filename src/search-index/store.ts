// The layout in LMDB:
//   m               the position
//   k<key>          the id of a record that is out of order
//   w<word> <block> the postings of a word or facet, for one block of ids
//   x<id>           a record, as JSON. These come last, so that new ones are appended and fill their pages.
import { isDeepStrictEqual } from "node:util";
import type { PutOptions } from "lmdb";
import { getOrCreate } from "../base/collections.js";
import { readEnvironment, writeEnvironment, type Environment, type Lmdb } from "./environment.js";
import { merge, PostingEdits, postingsIn } from "./postings.js";
import { asKey, type PathRecord } from "./record.js";
import { fromRow, toRow, type Row } from "./row.js";
import { compareNaturally } from "./words.js";

/** What the index reflects. */
export interface Position {
  ledgerCommit: string;
  chainId: string;
  trustedCommit: string;
  summariesTree: string | undefined;
  records: number;
  /** Ids below this are in the order of their keys. Later ones were added by catching up. */
  ordered: number;
}

/** Which words a key stands for: itself, or all that it starts and that `only` accepts. */
interface Words {
  prefix: boolean;
  only?: (word: string) => boolean;
}

/** Bounds what one changed record rewrites, and what a rebuild holds in memory. */
const BLOCK = 32_768;
/** Sorts below any character of a word or facet. */
const END = "\x1f";

const recordKey = (id: number): string => `x${id.toString(36).padStart(6, "0")}`;

export class Store {
  private readonly edits = new PostingEdits();
  /** Searches for many keys probe the same records. */
  private readonly keys = new Map<number, string>();
  private block = 0;
  /** As it was when the store was opened; undefined in a new one. */
  private readonly found: Position | undefined;

  private constructor(private readonly db: Environment) {
    this.found = this.parse("m") as Position | undefined;
  }

  /** Lends `work` the environment in `directory`, which must be sealed. */
  static read<T>(lmdb: Lmdb, directory: string, work: (store: Store) => T): T {
    return readEnvironment(lmdb, directory, (db) => work(new Store(db)));
  }

  /** Runs `work`, which returns the position that it reached, as one transaction on a new or sealed environment. */
  static write(lmdb: Lmdb, directory: string, work: (store: Store) => Promise<Position>): Promise<void> {
    return writeEnvironment(lmdb, directory, (db) =>
      db.transactionSync(async () => {
        const store = new Store(db);
        const position = await work(store);
        store.writePostings();
        store.put("m", position);
      }),
    );
  }

  get position(): Position {
    return this.found!;
  }

  record(id: number): PathRecord {
    return fromRow(this.parse(recordKey(id)) as Row);
  }

  idOf(key: string): number | undefined {
    const before = this.firstIdAfter(key) - 1;
    if (before >= 0 && this.keyOf(before) === key) return before;
    return this.parse(`k${asKey(key)}`) as number | undefined;
  }

  /** Among the ordered records. */
  firstIdAfter(key: string): number {
    let [low, high] = [0, this.position.ordered];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareNaturally(this.keyOf(middle), key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** For each id, its best weight among the words that start with `key`; doubled for `key` itself. */
  weights(key: string, records: number, { prefix, only }: Words): Uint8Array {
    const best = new Uint8Array(records);
    const start = `w${key}${END}`;
    const end = prefix ? `w${key}\u{10ffff}` : `${start}~`;
    for (const row of this.db.getRange({ start, end })) {
      if (only && !only(row.key.slice(1, row.key.lastIndexOf(END)))) continue;
      const factor = row.key.startsWith(start) ? 2 : 1;
      const postings = postingsIn(row.value as Buffer);
      for (let at = 0; at < postings.length; at++) {
        const id = postings[at]! >> 4;
        const weight = (postings[at]! & 15) * factor;
        if (weight > best[id]!) best[id] = weight;
      }
    }
    return best;
  }

  /** Adds or replaces a record. Ids must come in order, and in a new store so must keys. */
  save(id: number, record: PathRecord): void {
    const { edits, found } = this;
    if (Math.floor(id / BLOCK) !== this.block) this.writePostings();
    this.block = Math.floor(id / BLOCK);
    const isNew = id >= (found?.records ?? 0);
    if (!isNew) edits.remove(id, this.record(id));
    else if (found) this.put(`k${asKey(record.key)}`, id);
    edits.add(id, record);
    this.put(recordKey(id), toRow(record), { append: isNew });
  }

  private keyOf(id: number): string {
    return getOrCreate(this.keys, id, () => this.record(id).key);
  }

  private writePostings(): void {
    const isNewBlock = this.block * BLOCK >= (this.found?.records ?? 0);
    this.edits.drain((word, edited) => {
      const key = `w${word}${END}${this.block}`;
      const bytes = isNewBlock ? undefined : this.db.getBinaryFast(key);
      const stored = bytes && postingsIn(bytes);
      const postings = stored ? merge(stored, edited) : edited;
      // A changed record keeps most of its keys.
      if (stored && isDeepStrictEqual(stored, postings)) return;
      const { buffer, byteOffset, byteLength } = postings;
      if (byteLength === 0) this.db.removeSync(key);
      else this.db.putSync(key, Buffer.from(buffer, byteOffset, byteLength));
    });
  }

  private parse(key: string): unknown {
    const bytes = this.db.getBinaryFast(key);
    return bytes && JSON.parse(bytes.toString("utf8", 0, bytes.length));
  }

  private put(key: string, value: unknown, options: PutOptions = {}): void {
    this.db.putSync(key, JSON.stringify(value), options);
  }
}
