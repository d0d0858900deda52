import { storedWords } from "./words.js";

const SPACE = 32;

const slots = <T>(length: number): (T | undefined)[] => Array.from({ length });

function standsAt(text: string, start: number, piece: string): boolean {
  for (let at = 0; at < piece.length; at++)
    if (piece.charCodeAt(at) !== text.charCodeAt(start + at)) return false;
  return true;
}

/** Numbers the words and facets of many records, from 0 on. */
export class Vocabulary {
  readonly numbers = new Map<string, number>();
  /** What has stood between two spaces, by a hash of it, and its word or words. Most of any text is a repeat. */
  private pieces = slots<string>(16);
  private words = slots<number | number[]>(16);

  numberOf(key: string): number {
    let number = this.numbers.get(key);
    if (number === undefined) this.numbers.set(key, (number = this.numbers.size));
    return number;
  }

  /** Gives `take` the number of each of `storedWords(text)`, without making a string for a repeat. */
  eachWord(text: string, take: (number: number) => void): void {
    if (this.pieces.length < 3 * this.numbers.size) {
      const size = 2 * this.pieces.length;
      [this.pieces, this.words] = [slots(size), slots(size)];
    }
    const { pieces, words } = this;
    for (let start = 0, end = 0; start < text.length; start = ++end) {
      let hash = 0;
      for (let code; end < text.length && (code = text.charCodeAt(end)) !== SPACE; end++)
        hash = (hash * 31 + code) & (pieces.length - 1);
      const piece = pieces[hash];
      if (piece?.length !== end - start || !standsAt(text, start, piece)) {
        const found = storedWords((pieces[hash] = text.slice(start, end))).map((word) => this.numberOf(word));
        words[hash] = found.length === 1 ? found[0]! : found;
      }
      const known = words[hash]!;
      if (typeof known === "number") take(known);
      else for (const number of known) take(number);
    }
  }
}
