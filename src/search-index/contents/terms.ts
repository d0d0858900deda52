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

const [OTHER, JOINER, LOWER, UPPER, DIGIT] = [0, 1, 2, 3, 4];
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte > 127 || /[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  return /\d/.test(character) ? DIGIT : /[_-]/.test(character) ? JOINER : OTHER;
});

const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const [ZERO, D, E, G, I, N, S, Y] = Buffer.from("0deginsy") as unknown as number[];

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
export function eachTerm(bytes: Buffer, sink: TermSink): void {
  const { length } = bytes;
  for (let at = 0; at < length;) {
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
      if (first === DIGIT)
        while (bytes[at] === ZERO && at + 1 < length && KINDS[bytes[at + 1]!] === DIGIT) at++;
      const start = at++;
      // After one capital come either more capitals or small letters.
      const kind = first === UPPER && at < length && KINDS[bytes[at]!] === LOWER ? LOWER : first;
      while (at < length && KINDS[bytes[at]!] === kind) at++;
      if (kind === UPPER && at < length && KINDS[bytes[at]!] === LOWER) at--;
      if (kind === DIGIT) sink.part(hashOfRange(bytes, start, at, SEED), start, at);
      else if (at - start > 1)
        sink.part(hashOfRange(bytes, start, stemEnd(bytes, start, at), SEED), start, at);
      end = at;
      if (at < length && KINDS[bytes[at]!] === JOINER) at++;
      const goesOn = at < length && KINDS[bytes[at]!]! >= LOWER;
      if (goesOn || parts > 0) whole = hashOfRange(bytes, start, end, whole);
      parts++;
      if (!goesOn) break;
    } while (at < length);
    if (parts > 1 && KINDS[bytes[nameStart]!] !== DIGIT) sink.whole(whole, nameStart, end);
  }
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
