// A file's signature is a set of bits, one for each run of three and of six bytes in it, whatever their letter case.
// A file can hold a string only if it has all the bits of that string. Hashes collide, so a candidate is confirmed.
import { isAscii } from "node:buffer";

const FEWEST_BITS = 8;
const MOST_BITS = 27;
/** A signature is halved while at most this share of its bits would be set. It trades size against false candidates. */
const DENSITY = 0.38;
/** More grams of one string would rule out hardly any more files. */
const MOST_GRAMS = 64;

/** ASCII in upper case. A control character, which no gram spans, is 0. */
const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) => {
  if (byte < 32) return byte === 9 ? byte : 0;
  return byte >= 97 && byte <= 122 ? byte - 32 : byte;
});

/** Each character is mapped by itself, so a folded text holds the folded form of each of its substrings. */
function foldBeyondAscii(bytes: Buffer): Buffer {
  if (isAscii(bytes)) return bytes;
  return Buffer.from(bytes.toString().replaceAll("\ufffd", "\0").toLowerCase().toUpperCase());
}

const shortHash = (last: number): number => scramble(Math.imul(last + 1, 0x9e3779b1));
const longHash = (before: number, last: number): number =>
  scramble(Math.imul(Math.imul(before + 1, 0x85ebca6b) ^ last, 0xc2b2ae35));
const scramble = (product: number): number => product ^ (product >>> 15);

/** The hashes of grams of `text`. A signature of 2^n bits uses the lowest n bits of each. */
export function gramsOf(text: string): number[] {
  const grams = new Set<number>();
  let [before, last, run] = [0, 0, 0];
  for (const raw of foldBeyondAscii(Buffer.from(text))) {
    before = ((before << 8) | (last >>> 16)) & 0xffffff;
    last = ((last << 8) | FOLDED[raw]!) & 0xffffff;
    run = FOLDED[raw] ? run + 1 : 0;
    if (run >= 6) grams.add(longHash(before, last));
    if (run >= 3) grams.add(shortHash(last));
  }
  // Neighbouring grams tend to occur together, so distant ones rule files out sooner.
  return [...grams].sort((left, right) => left - right).slice(0, MOST_GRAMS);
}

/** Sets the bit of every gram of a whole file. */
function setGrams(signature: Int32Array, bytes: Buffer): void {
  const mask = signature.length - 1;
  const folded = FOLDED;
  const { length } = bytes;
  let before = 0;
  let last = 0;
  let run = 0;
  for (let at = 0; at < length; at++) {
    const byte = folded[bytes[at]!]!;
    before = ((before << 8) | (last >>> 16)) & 0xffffff;
    last = ((last << 8) | byte) & 0xffffff;
    run = byte === 0 ? 0 : run + 1;
    if (run < 3) continue;
    const short = shortHash(last);
    signature[(short >>> 5) & mask]! |= 1 << short;
    if (run < 6) continue;
    const long = longHash(before, last);
    signature[(long >>> 5) & mask]! |= 1 << long;
  }
}

function bitsIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function signatureOf(contents: readonly Buffer[]): Int32Array {
  const size = contents.reduce((sum, { length }) => sum + length, 1);
  const bits = Math.min(MOST_BITS, Math.max(FEWEST_BITS, Math.ceil(Math.log2(size * 4))));
  const signature = new Int32Array(2 ** bits / 32);
  for (const bytes of contents) setGrams(signature, foldBeyondAscii(bytes));
  let { length } = signature;
  for (; length > 2 ** FEWEST_BITS / 32; length /= 2) {
    const half = length / 2;
    let set = 0;
    for (let at = 0; at < half; at++) set += bitsIn(signature[at]! | signature[half + at]!);
    if (set > DENSITY * 32 * half) break;
    for (let at = 0; at < half; at++) signature[at]! |= signature[half + at]!;
  }
  return signature.slice(0, length);
}

/** Signatures of one length, turned so that the same bit of all of them lies together: bit × count + number. */
export function sideBySide(signatures: readonly Int32Array[]): Int32Array {
  const [count, words] = [signatures.length, signatures[0]!.length];
  const turned = new Int32Array(count * words);
  const square = new Int32Array(32);
  for (let first = 0; first < count; first += 32) {
    const group = signatures.slice(first, first + 32);
    for (let word = 0; word < words; word++) {
      for (let row = 0; row < 32; row++) square[row] = row < group.length ? group[row]![word]! : 0;
      transpose(square);
      for (let row = 0, bit = word * 32 * count + first; row < 32; row++, bit += count) {
        // The row seldom starts where a word does, so it may reach into the next.
        const rest = (square[row]! >>> 1) >>> (31 - (bit & 31));
        turned[bit >>> 5]! |= square[row]! << bit;
        if (rest !== 0) turned[(bit >>> 5) + 1]! |= rest;
      }
    }
  }
  return turned;
}

/** Mirrors 32 rows of 32 bits along their diagonal, by swapping blocks of 16 by 16 bits, then of 8 by 8, and so on. */
function transpose(rows: Int32Array): void {
  for (let width = 16, mask = 0xffff; width > 0; width >>= 1, mask ^= mask << width) {
    for (let row = 0; row < 32; row = (row + width + 1) & ~width) {
      const differing = ((rows[row]! >>> width) ^ rows[row + width]!) & mask;
      rows[row]! ^= differing << width;
      rows[row + width]! ^= differing;
    }
  }
}
