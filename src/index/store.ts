// The layout in LMDB:
//   m               the position
//   r<id>           a record, as JSON
//   k<key>          the id of a record
//   w<word> <block> which records of a block of ids have a word or facet: 12 bits of id and 4 of weight each
import type { RootDatabase } from "lmdb";
import { getOrCreate } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { firstLine } from "../base/text.js";
import { asKey, weightsOf, type PathRecord, type Weights } from "./record.js";
import { seal } from "./site.js";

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

export type Lmdb = typeof import("lmdb");

export async function loadLmdb(): Promise<Lmdb> {
  try {
    return await import("lmdb");
  } catch (error) {
    throw new AwbsError(
      "E_INDEX_UNAVAILABLE",
      `LMDB cannot be loaded: ${firstLine((error as Error).message)}`,
      "Install git-awbs again, with its optional packages. Only searching needs LMDB.",
    );
  }
}

const BLOCK = 4096;
/** Address space, not disk. LMDB grows it when needed. */
const MAP_SIZE = 2 ** 30;
/** Sorts below any character of a word or facet. */
const END = "\x1f";

const recordKey = (id: number): string => `r${id.toString(36).padStart(6, "0")}`;

/** Copied, since LMDB reuses its buffer. */
const postingsIn = (bytes: Buffer | undefined): Uint16Array =>
  new Uint16Array(
    bytes ? Uint8Array.prototype.slice.call(bytes, 0, bytes.length).buffer : new ArrayBuffer(0),
  );

export class Store {
  private constructor(private readonly db: RootDatabase<Buffer, string>) {}

  /** Lends `work` the environment in `directory`, which must be sealed. */
  static read<T>(lmdb: Lmdb, directory: string, work: (store: Store) => T): T {
    const db = Store.open(lmdb, directory, true);
    try {
      return work(new Store(db));
    } finally {
      void db.close();
    }
  }

  /** Runs `work` as one transaction on a new or sealed environment. */
  static async write(lmdb: Lmdb, directory: string, work: (store: Store) => void): Promise<void> {
    const db = Store.open(lmdb, directory, false);
    try {
      db.transactionSync(() => work(new Store(db)));
    } finally {
      await db.close();
    }
    seal(directory);
  }

  private static open(lmdb: Lmdb, path: string, readOnly: boolean): RootDatabase<Buffer, string> {
    const fixed = { encoding: "binary", noSubdir: false, overlappingSync: false, mapSize: MAP_SIZE } as const;
    return lmdb.open({ ...fixed, path, readOnly });
  }

  get position(): Position {
    return this.parse("m") as Position;
  }

  set position(position: Position) {
    this.put("m", position);
  }

  record(id: number): PathRecord {
    return this.parse(recordKey(id)) as PathRecord;
  }

  idOf(key: string): number | undefined {
    return this.parse(`k${asKey(key)}`) as number | undefined;
  }

  /** For each id, its best weight among the words that start with `key`; doubled for `key` itself. */
  weights(key: string, records: number, { prefix }: { prefix: boolean }): Uint8Array {
    const best = new Uint8Array(records);
    const start = `w${key}${END}`;
    const end = prefix ? `w${key}\u{10ffff}` : `${start}~`;
    for (const row of this.db.getRange({ start, end })) {
      const base = Number(row.key.slice(row.key.lastIndexOf(END) + 1)) * BLOCK;
      const factor = row.key.startsWith(start) ? 2 : 1;
      const postings = postingsIn(row.value);
      for (let at = 0; at < postings.length; at++) {
        const id = base + (postings[at]! >> 4);
        const weight = (postings[at]! & 15) * factor;
        if (weight > best[id]!) best[id] = weight;
      }
    }
    return best;
  }

  /** Adds or replaces records, given in the order of their ids. Ids from `known` on are new. */
  save(records: Iterable<readonly [id: number, record: PathRecord]>, known: number): void {
    let block = 0;
    const edits = new Map<string, number[]>();
    const flush = (): void => {
      for (const [key, postings] of edits) this.editPostings(key, block, postings, block * BLOCK < known);
      edits.clear();
    };
    for (const [id, record] of records) {
      if (Math.floor(id / BLOCK) !== block) flush();
      block = Math.floor(id / BLOCK);
      const after = weightsOf(record);
      if (id < known) keepDifference(weightsOf(this.record(id)), after);
      else this.put(`k${asKey(record.key)}`, id);
      after.forEach((weight, key) => getOrCreate(edits, key, () => []).push(((id % BLOCK) << 4) | weight));
      this.put(recordKey(id), record);
    }
    flush();
  }

  /** A weight of 0 removes a posting. */
  private editPostings(word: string, block: number, edits: number[], mayExist: boolean): void {
    const key = `w${word}${END}${block}`;
    let postings = edits;
    if (mayExist) {
      const edited = new Set(edits.map((posting) => posting >> 4));
      const kept = postingsIn(this.db.getBinary(key)).filter((posting) => !edited.has(posting >> 4));
      postings = [...kept, ...edits.filter((posting) => posting & 15)];
    }
    if (postings.length === 0) this.db.removeSync(key);
    else this.db.putSync(key, Buffer.from(Uint16Array.from(postings).buffer));
  }

  private parse(key: string): unknown {
    const bytes = this.db.getBinaryFast(key);
    return bytes && JSON.parse(bytes.toString("utf8", 0, bytes.length));
  }

  private put(key: string, value: unknown): void {
    this.db.putSync(key, Buffer.from(JSON.stringify(value)));
  }
}

/** Reduces `after` to what must be written. */
function keepDifference(before: Weights, after: Weights): void {
  for (const [key, weight] of before) {
    if (!after.has(key)) after.set(key, 0);
    else if (after.get(key) === weight) after.delete(key);
  }
}
