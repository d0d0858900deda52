// For each term of a segment, the documents that hold it and how often. Terms are found by the top bits of their
// hash: `buckets` gives the place in `lists` of each group, in which a term is its hash, a length, and its postings.
const POSTINGS_PER_BUCKET = 64;
const HEADER_BYTES = 6;

export class PostingsWriter {
  /** Pairs of a term and its document × 256 + count, in the order of the documents. */
  private log = new Int32Array(1024);
  private used = 0;

  get size(): number {
    return this.used / 2;
  }

  /** `terms` are pairs of a term and its count. Documents must come in order. */
  add(document: number, terms: ArrayLike<number>): void {
    const [start, end] = [this.used, (this.used += terms.length)];
    if (end > this.log.length) {
      const full = this.log;
      (this.log = new Int32Array(2 ** Math.ceil(Math.log2(end)))).set(full);
    }
    const { log } = this;
    log.set(terms, start);
    for (let at = start + 1; at < end; at += 2) log[at]! |= document << 8;
  }

  finish(): { bucketBits: number; buckets: Uint32Array; lists: Buffer } {
    const log = sortByTerm(this.log.subarray(0, this.used));
    const bucketBits = Math.max(1, Math.ceil(Math.log2((this.size + 1) / POSTINGS_PER_BUCKET)));
    const buckets = new Uint32Array(2 ** bucketBits + 1);
    const lists = Buffer.allocUnsafe(this.size * (HEADER_BYTES + 3));
    let [size, bucket] = [0, 0];
    for (let at = 0; at < log.length;) {
      const term = log[at]!;
      while (bucket <= term >>> (32 - bucketBits)) buckets[bucket++] = size;
      const header = size;
      size += HEADER_BYTES;
      for (let previous = 0; at < log.length && log[at] === term; at += 2) {
        const document = log[at + 1]! >>> 8;
        // The step to the next document takes one byte, or two with the top bit set.
        const step = document - previous;
        if (step > 127) lists[size++] = 128 | (step >>> 8);
        lists[size++] = step;
        lists[size++] = log[at + 1]!;
        previous = document;
      }
      lists.writeInt32LE(term, header);
      lists.writeUInt16LE(size - header - HEADER_BYTES, header + 4);
    }
    return { bucketBits, buckets: buckets.fill(size, bucket), lists: lists.subarray(0, size) };
  }
}

/** A radix sort of pairs, which keeps the order of each term's documents. */
function sortByTerm(pairs: Int32Array): Int32Array {
  let [from, to]: [Int32Array, Int32Array] = [pairs, new Int32Array(pairs.length)];
  for (let shift = 0; shift < 32; shift += 11) {
    const next = new Int32Array(2049);
    for (let at = 0; at < from.length; at += 2) next[((from[at]! >>> shift) & 2047) + 1]! += 2;
    for (let digit = 0; digit < 2048; digit++) next[digit + 1]! += next[digit]!;
    for (let at = 0; at < from.length; at += 2) {
      const digit = (from[at]! >>> shift) & 2047;
      const place = next[digit]!;
      next[digit] = place + 2;
      to[place] = from[at]!;
      to[place + 1] = from[at + 1]!;
    }
    [from, to] = [to, from];
  }
  return from;
}

export type TakePosting = (document: number, count: number) => void;

export function eachPosting(bucket: Buffer, term: number, take: TakePosting): void {
  for (let at = 0; at < bucket.length;) {
    const isWanted = bucket.readInt32LE(at) === term;
    const end = at + HEADER_BYTES + bucket.readUInt16LE(at + 4);
    at += HEADER_BYTES;
    for (let document = 0; isWanted && at < end;) {
      const step = bucket[at++]!;
      document += step > 127 ? ((step & 127) << 8) | bucket[at++]! : step;
      take(document, bucket[at++]!);
    }
    at = end;
  }
}
