// How often each term stands in each field of one document.
import { countTerms, FIELDS, inField, prepared, type Field, type TermSink } from "./terms.js";

const MOST_COUNT = 255;
const MOST_SLOTS = 2 ** 21;
/** Generated files hold millions of names that nobody asks for. Past this offset, only their parts are terms. */
const WHOLE_NAMES_BYTES = 256 * 1024;

export interface Counted {
  /** Pairs of a term and its count, which is at most 255. */
  terms: Int32Array;
  /** The number of words in the field `text`. */
  words: number;
}

class Counter implements TermSink {
  private terms = new Int32Array(1024);
  private used = 0;
  /** For a term of the current field, the place of its count in `terms`. A free slot is 0. */
  private readonly slots = new Int32Array(MOST_SLOTS);
  private mask = 0;
  private first = 0;
  private field = 0;
  private words = 0;
  times = 1;

  countFields(texts: Partial<Record<Field, Buffer>>): Counted {
    let words = 0;
    this.used = 0;
    for (const [field, text] of Object.entries(texts)) {
      const bytes = prepared(text);
      this.mask = Math.min(MOST_SLOTS, 2 ** Math.ceil(Math.log2(bytes.length + 64))) - 1;
      this.slots.fill(0, 0, this.mask + 1);
      [this.first, this.field, this.words] = [this.used, FIELDS[field as Field], 0];
      countTerms(bytes, this);
      if (field === "text") words = this.words;
    }
    return { terms: this.terms.slice(0, this.used), words };
  }

  part(hash: number): void {
    this.words += this.times;
    this.count(hash);
  }

  whole(hash: number, start: number): void {
    if (start < WHOLE_NAMES_BYTES) this.count(hash);
  }

  private count(hash: number): void {
    const { slots, mask, terms } = this;
    const term = inField(hash, this.field);
    let slot = (term ^ (term >>> 15)) & mask;
    for (let place; (place = slots[slot]!) > 0; slot = (slot + 1) & mask) {
      if (terms[place - 1] !== term) continue;
      terms[place] = Math.min(terms[place]! + this.times, MOST_COUNT);
      return;
    }
    // A table that is three quarters full takes no more terms.
    if (this.used - this.first > 1.5 * mask) return;
    if (this.used === terms.length) (this.terms = new Int32Array(2 * terms.length)).set(terms);
    this.terms[this.used++] = term;
    slots[slot] = this.used;
    this.terms[this.used++] = Math.min(this.times, MOST_COUNT);
  }
}

let counter: Counter | undefined;

export const countFields = (texts: Partial<Record<Field, Buffer>>): Counted =>
  (counter ??= new Counter()).countFields(texts);
