// A segment is a batch of documents, files or commits, that is written once. A document that goes is only marked dead.
import { getOrCreate } from "../../base/collections.js";
import type { Counted } from "./counting.js";
import { sideBySide } from "./grams.js";
import type { Need } from "./needs.js";
import type { Pages } from "./pages.js";
import { eachPosting, PostingsWriter, type TakePosting } from "./postings.js";
import { FIELDS, inField } from "./terms.js";

/** These bound what a build holds in memory. The first also keeps a term's postings under 64 KiB. */
const MOST_DOCUMENTS = 16_000;
const MOST_POSTINGS = 8_000_000;
const MOST_SIGNATURE_BYTES = 64 * 1024 * 1024;

export interface SegmentInfo {
  id: number;
  documents: number;
  /** How much work it was to write. */
  weight: number;
  dead: number[];
  bucketBits: number;
  /** The documents with signatures of one length: that length in bits, and their count. */
  slabs: [bits: number, count: number][];
}

export interface NewDocument<Row> extends Counted {
  row: Row;
  flags?: number;
  /** A hash by which `Collection.withKey` finds it. */
  key?: number;
  signature?: Int32Array | undefined;
}

export class SegmentWriter<Row> {
  private readonly rows: string[] = [];
  private readonly flags: number[] = [];
  private readonly lengths: number[] = [];
  private readonly postings = new PostingsWriter();
  private readonly slabs = new Map<number, { documents: number[]; signatures: Int32Array[] }>();
  private signatureBytes = 0;

  get isEmpty(): boolean {
    return this.rows.length === 0;
  }

  get isFull(): boolean {
    const { rows, postings, signatureBytes } = this;
    return (
      rows.length >= MOST_DOCUMENTS ||
      postings.size >= MOST_POSTINGS ||
      signatureBytes >= MOST_SIGNATURE_BYTES
    );
  }

  add({ row, flags = 0, terms, words, key, signature }: NewDocument<Row>): void {
    const document = this.rows.push(`${JSON.stringify(row)},`) - 1;
    this.flags.push(flags);
    this.lengths.push(words);
    this.postings.add(document, terms);
    if (key !== undefined) this.postings.add(document, [inField(key, FIELDS.wholePath), 1]);
    if (!signature) return;
    const slab = getOrCreate(this.slabs, 32 * signature.length, () => ({ documents: [], signatures: [] }));
    slab.documents.push(document);
    slab.signatures.push(signature);
    this.signatureBytes += signature.byteLength;
  }

  write(pages: Pages, id: number): SegmentInfo {
    const { bucketBits, buckets, lists } = this.postings.finish();
    let end = 0;
    const parts = {
      rows: Buffer.from(this.rows.join("")),
      starts: Uint32Array.from([0, ...this.rows.map((row) => (end += Buffer.byteLength(row)))]),
      flags: Uint8Array.from(this.flags),
      lengths: Uint32Array.from(this.lengths),
      buckets,
      lists,
    };
    for (const [part, bytes] of Object.entries(parts)) pages.put(partName(id, part), bytes);
    for (const [bits, { documents, signatures }] of this.slabs) {
      pages.put(partName(id, `members${bits}`), Uint32Array.from(documents));
      pages.put(partName(id, `slab${bits}`), sideBySide(signatures));
    }
    return {
      id,
      documents: this.rows.length,
      weight: this.postings.size + this.signatureBytes / 8,
      dead: [],
      bucketBits,
      slabs: Array.from(this.slabs, ([bits, { documents }]) => [bits, documents.length]),
    };
  }
}

/** With no `part`, what starts the names of all parts of the segment. */
export const partName = (id: number, part = ""): string => `s${id} ${part}`;

export class Segment<Row> {
  constructor(
    private readonly pages: Pages,
    readonly info: SegmentInfo,
  ) {}

  rows(first = 0, end = this.info.documents): Row[] {
    const starts = this.pages.numbers(this.name("starts"), first, end + 1);
    const json = this.pages.slice(this.name("rows"), starts[0]!, starts.at(-1)! - 1);
    return JSON.parse(`[${json.toString()}]`) as Row[];
  }

  flags(): Uint8Array {
    return this.pages.slice(this.name("flags"), 0, this.info.documents);
  }

  lengths(): Uint32Array {
    return this.pages.numbers(this.name("lengths"), 0, this.info.documents);
  }

  eachPosting(term: number, take: TakePosting): void {
    const bucket = term >>> (32 - this.info.bucketBits);
    const [start, end] = this.pages.numbers(this.name("buckets"), bucket, bucket + 2);
    eachPosting(this.pages.slice(this.name("lists"), start!, end!), term, take);
  }

  /** The documents whose signatures have what `need` asks for. */
  candidates(need: Need, gramsFor: (text: string) => number[]): number[] {
    return this.info.slabs.flatMap(([bits, count]) => {
      // A set of the slab's members is one large integer, with a bit for each.
      const having = (members: bigint, gram: number): bigint => {
        if (members === 0n) return members;
        const first = (gram & (bits - 1)) * count;
        const row = this.pages.slice(this.name(`slab${bits}`), first >>> 3, (first + count + 7) >>> 3);
        return members & (BigInt(`0x${row.reverse().toString("hex")}`) >> BigInt(first & 7));
      };
      const narrow = (members: bigint, wanted: Need): bigint => {
        if (typeof wanted === "string") return gramsFor(wanted).reduce(having, members);
        if ("all" in wanted) return wanted.all.reduce(narrow, members);
        return wanted.any.reduce((found, one) => found | narrow(members, one), 0n);
      };
      const found = narrow((1n << BigInt(count)) - 1n, need);
      if (found === 0n) return [];
      const digits = found.toString(2);
      const documents = this.pages.numbers(this.name(`members${bits}`), 0, digits.length);
      return Array.from(
        digits.matchAll(/1/g),
        ({ index }) => documents[digits.length - 1 - index]!,
      ).reverse();
    });
  }

  private name(part: string): string {
    return partName(this.info.id, part);
  }
}
