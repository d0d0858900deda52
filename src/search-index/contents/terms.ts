// How text becomes the terms that `find` ranks by. A term is stored as its hash, so the index holds no vocabulary.
import { isAscii } from "node:buffer";
import { spacedOut } from "../words.js";

/** Where a term stands. The same word is another term in each field. */
export const FIELDS = { text: 0, definition: 1, directory: 2, name: 3, summary: 4, task: 5, wholePath: 6 };
export type Field = keyof typeof FIELDS;

export const inField = (hash: number, field: number): number => hash ^ Math.imul(field, 0x9e3779b1);

export interface TermSink {
  /** A word, or one part of a name such as `parseTree` or `parse_tree`. */
  part(hash: number, start: number, end: number): void;
  /** A name of several parts, whose hash is that of the parts joined. */
  whole(hash: number, start: number, end: number): void;
}

const [OTHER, JOINER, LOWER, UPPER, DIGIT] = [0, 1, 2, 3, 4];
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte > 127 || /[a-z]/.test(character)) return LOWER;
  return /[A-Z]/.test(character)
    ? UPPER
    : /\d/.test(character)
      ? DIGIT
      : /[_-]/.test(character)
        ? JOINER
        : OTHER;
});

const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const ZERO = 48;

/** The bytes that `eachTerm` takes: every byte beyond ASCII belongs to a word in lower case. Lines keep their numbers. */
export const prepared = (bytes: Buffer): Buffer =>
  isAscii(bytes) ? bytes : Buffer.from(spacedOut(bytes.toString()));

/** The hash of a word that is in lower case already. */
export function hashOf(word: string): number {
  let hash = SEED;
  for (const byte of Buffer.from(word)) hash = Math.imul(hash ^ byte, PRIME);
  return hash;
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
      const start = at;
      let hash = SEED;
      // After one capital come either more capitals or small letters.
      const kind = first === UPPER && at + 1 < length && KINDS[bytes[at + 1]!] === LOWER ? LOWER : first;
      for (;;) {
        const raw = bytes[at++]!;
        const byte = raw < 128 ? raw | 32 : raw;
        hash = Math.imul(hash ^ byte, PRIME);
        whole = Math.imul(whole ^ byte, PRIME);
        if (at === length || KINDS[bytes[at]!] !== kind) break;
        if (kind === UPPER && at + 1 < length && KINDS[bytes[at + 1]!] === LOWER) break;
      }
      if (at - start > 1 || kind === DIGIT) sink.part(hash, start, at);
      parts++;
      end = at;
      if (at < length && KINDS[bytes[at]!] === JOINER) at++;
    } while (at < length && KINDS[bytes[at]!]! >= LOWER);
    if (parts > 1 && KINDS[bytes[nameStart]!] !== DIGIT) sink.whole(whole, nameStart, end);
  }
}

/** The words of `text` in order, and its names of several parts, in the form that `hashOf` takes. */
export function termsIn(text: string): { words: string[]; names: string[] } {
  const bytes = prepared(Buffer.from(text));
  const [words, names] = [[] as string[], [] as string[]];
  const lower = (start: number, end: number): string => bytes.toString("utf8", start, end).toLowerCase();
  eachTerm(bytes, {
    part: (_, start, end) => words.push(lower(start, end)),
    whole: (_, start, end) => names.push(lower(start, end).replace(/(?<!\d)0+(?=\d)|[_-]/g, "")),
  });
  return { words, names };
}
