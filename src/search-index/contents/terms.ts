// How text becomes the terms that `find` ranks by. A term is stored as its hash, so the index holds no vocabulary.
import { isAscii } from "node:buffer";
import { spacedOut } from "../words.js";

/** Where a term stands. The same word is another term in each field. A commit's `name` is its first line. */
export const FIELDS = { text: 0, definition: 1, directory: 2, name: 3, summary: 4, task: 5, wholePath: 6 };
export type Field = keyof typeof FIELDS;

export const inField = (hash: number, field: number): number => hash ^ Math.imul(field, 0x9e3779b1);

export interface TermSink {
  /** A word, or one part of a name such as `parseTree` or `parse_tree`. The hash is that of its stem. */
  part(hash: number, start: number, end: number): void;
  /** A name of several parts. The hash is that of the parts joined. */
  whole(hash: number, start: number, end: number): void;
}

const OTHER = 0;
const JOINER = 1;
const LOWER = 2;
const UPPER = 3;
const DIGIT = 4;
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte > 127 || /[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  return /\d/.test(character) ? DIGIT : /[_-]/.test(character) ? JOINER : OTHER;
});

const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const ZERO = 48;
const [D, E, G, I, N, S, Y] = Buffer.from("deginsy");

/** The bytes that `eachTerm` takes: every byte beyond ASCII belongs to a word in lower case. Lines keep their numbers. */
export const prepared = (bytes: Buffer): Buffer =>
  isAscii(bytes) ? bytes : Buffer.from(spacedOut(bytes.toString()));

const lowerAt = (bytes: Buffer, at: number): number => (bytes[at]! < 128 ? bytes[at]! | 32 : bytes[at]!);

function hashOfRange(bytes: Buffer, start: number, end: number, seed: number): number {
  let hash = seed;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ lowerAt(bytes, at), PRIME);
  return hash;
}

/** The hash of a text as a whole, in any letter case of ASCII. */
export function hashOf(text: string): number {
  const bytes = Buffer.from(text);
  return hashOfRange(bytes, 0, bytes.length, SEED);
}

/** Where an English word ends without its inflection: parse, parses, parsed and parsing all end after "par". */
function stemEnd(bytes: Buffer, start: number, wordEnd: number): number {
  let end = wordEnd;
  if (end - start <= 3) return end;
  if (lowerAt(bytes, end - 1) === S && lowerAt(bytes, end - 2) !== S) end--;
  const last = lowerAt(bytes, end - 1);
  if (last === G && end - start > 5 && lowerAt(bytes, end - 2) === N && lowerAt(bytes, end - 3) === I)
    end -= 3;
  else if (last === D && end - start > 4 && lowerAt(bytes, end - 2) === E) end -= 2;
  else if (last === E && end - start > 3) end--;
  if (end - start <= 3) return end;
  const final = lowerAt(bytes, end - 1);
  return final === S || final === Y || final === I || (final < 128 && final === lowerAt(bytes, end - 2))
    ? end - 1
    : end;
}

/** Single letters are left out, and a number loses its padding. */
export function eachTerm(bytes: Buffer, sink: TermSink, from = 0, to = bytes.length): void {
  for (let at = from; at < to;) {
    if (KINDS[bytes[at]!]! < LOWER) {
      at++;
      continue;
    }
    const nameStart = at;
    let whole = SEED;
    let parts = 0;
    let end = at;
    do {
      const first = KINDS[bytes[at]!]!;
      if (first === DIGIT) while (bytes[at] === ZERO && at + 1 < to && KINDS[bytes[at + 1]!] === DIGIT) at++;
      const start = at++;
      // After one capital come either more capitals or small letters.
      const kind = first === UPPER && at < to && KINDS[bytes[at]!] === LOWER ? LOWER : first;
      while (at < to && KINDS[bytes[at]!] === kind) at++;
      if (kind === UPPER && at < to && KINDS[bytes[at]!] === LOWER) at--;
      if (kind === DIGIT) sink.part(hashOfRange(bytes, start, at, SEED), start, at);
      else if (at - start > 1)
        sink.part(hashOfRange(bytes, start, stemEnd(bytes, start, at), SEED), start, at);
      end = at;
      if (at < to && KINDS[bytes[at]!] === JOINER) at++;
      const goesOn = at < to && KINDS[bytes[at]!]! >= LOWER;
      if (goesOn || parts > 0) whole = hashOfRange(bytes, start, end, whole);
      parts++;
      if (!goesOn) break;
    } while (at < to);
    if (parts > 1 && KINDS[bytes[nameStart]!] !== DIGIT) sink.whole(whole, nameStart, end);
  }
}

const RUN_SLOTS = 2 ** 14;
/** For each slot: the hash of a run of letters, digits and joiners, its start, its end, and its count. */
const runs = new Int32Array(4 * RUN_SLOTS);
const usedRuns = new Int32Array(RUN_SLOTS);

/**
 * `eachTerm` for a whole file, with `sink.times` set to how often each term is meant. Most names in a file are
 * repeats, so they are counted first and then split once. Terms come in no order.
 */
export function countTerms(bytes: Buffer, sink: TermSink & { times: number }): void {
  const { length } = bytes;
  const kinds = KINDS;
  const table = runs;
  let used = 0;
  for (let at = 0; at < length; at++) {
    let byte = bytes[at]!;
    if (kinds[byte] === OTHER) continue;
    const start = at;
    let hash = SEED;
    do hash = Math.imul(hash ^ byte, PRIME);
    while (++at < length && kinds[(byte = bytes[at]!)] !== OTHER);
    const slot = 4 * ((hash ^ (hash >>> 16)) & (RUN_SLOTS - 1));
    if (table[slot + 3] === 0) usedRuns[used++] = slot;
    else if (table[slot] === hash) {
      table[slot + 3]!++;
      continue;
    } else splitRun(bytes, sink, slot);
    table[slot] = hash;
    table[slot + 1] = start;
    table[slot + 2] = at;
    table[slot + 3] = 1;
  }
  while (used > 0) splitRun(bytes, sink, usedRuns[--used]!);
}

function splitRun(bytes: Buffer, sink: TermSink & { times: number }, slot: number): void {
  sink.times = runs[slot + 3]!;
  runs[slot + 3] = 0;
  eachTerm(bytes, sink, runs[slot + 1], runs[slot + 2]);
}

export interface Term {
  hash: number;
  text: string;
}

/** The words of `text` in order, and its names of several parts. */
export function termsIn(text: string): { words: Term[]; names: Term[] } {
  const bytes = prepared(Buffer.from(text));
  const [words, names] = [[] as Term[], [] as Term[]];
  const into = (list: Term[]) => (hash: number, start: number, end: number) =>
    list.push({ hash, text: bytes.toString("utf8", start, end) });
  eachTerm(bytes, { part: into(words), whole: into(names) });
  return { words, names };
}
