// How text becomes the words that are stored, and a query the words that are looked up. A query is never split
// by letter case, since case must not matter: instead every part of a stored name starts a word of its own.
import { comparePaths } from "../base/paths.js";

/** Longer words are cut, and a match on them is confirmed against the text. */
const WORD_LENGTH = 40;

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}`;

interface Syntax {
  word: RegExp;
  /** The same, with `snake_case` and `kebab-case` names kept whole. */
  name: RegExp;
  partBoundary: RegExp;
  /** Whether a word is a run in a script that puts no spaces between its words. */
  isUnspaced(word: string): boolean;
  fold(text: string): string;
}

const ASCII: Syntax = {
  word: /[A-Za-z\d]+/g,
  name: /[A-Za-z\d][\w-]*/g,
  partBoundary: /[_-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/,
  isUnspaced: () => false,
  fold: (text) => text.toLowerCase(),
};

const ONE_PART = /^\D[a-z]*$/;

let unicode: Syntax | undefined;

const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

/** Unicode classes take milliseconds to compile, so they wait for text that needs them. */
function syntaxFor(text: string): Syntax {
  if (isAscii(text)) return ASCII;
  if (unicode) return unicode;
  const unspaced = String.raw`[[\p{L}\p{N}\p{M}]&&[${UNSPACED}]]+`;
  const startsUnspaced = new RegExp(`^[${UNSPACED}]`, "u");
  const letter = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]`;
  return (unicode = {
    word: new RegExp(`${unspaced}|${letter}+`, "gv"),
    name: new RegExp(`${unspaced}|${letter}[${letter}_\\-]*`, "gv"),
    partBoundary: new RegExp(String.raw`[_-]+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})`, "u"),
    isUnspaced: (word) => startsUnspaced.test(word),
    fold,
  });
}

const INVISIBLE = /\u00ad|\u200c|\u200d|\ufeff|[\ufe00-\ufe0f]/g;

const normalise = (text: string): string =>
  isAscii(text) ? text : text.replace(INVISIBLE, "").normalize("NFKC");

/** Equal for texts that differ only in letter case or Unicode form. */
export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  const lower = normalise(text).toLowerCase().toUpperCase().toLowerCase();
  return lower.replaceAll("ς", "σ").replaceAll("i\u0307", "i").normalize("NFKC");
}

/** Each character with the one after it, so that any substring is a chain of them. */
function pairsOf(run: string): string[] {
  return Array.from(run).map((character, at, all) => character + (all[at + 1] ?? ""));
}

const cut = (word: string): string =>
  word.length > WORD_LENGTH ? word.slice(0, WORD_LENGTH).toWellFormed() : word;

/** Numbers lose their padding. One of up to three digits gets a mark, so that it starts no longer number. */
export const withPlainNumbers = (word: string): string =>
  word.replace(/\d+/g, (digits) => {
    const number = digits.replace(/^0+(?=\d)/, "");
    return number.length <= 3 ? `${number}#` : number;
  });

/** The words under which `text` is found. `parseTree2` gives parse, tree2#, parsetree2# and 2#. */
export function storedWords(raw: string): string[] {
  const text = normalise(raw);
  const { name, isUnspaced, partBoundary, fold: folded } = syntaxFor(text);
  const words: string[] = [];
  for (const found of text.match(name) ?? []) {
    if (isUnspaced(found)) for (const pair of pairsOf(found)) words.push(pair);
    else if (ONE_PART.test(found)) words.push(cut(folded(found)));
    else {
      let rest = "";
      for (const part of found
        .split(partBoundary)
        .map((one) => withPlainNumbers(folded(one)))
        .reverse()) {
        if (part === "") continue;
        if (rest) words.push(cut(part));
        words.push((rest = cut(part + rest)));
        for (const number of part.match(/(?<=\D)\d+#?/g) ?? []) words.push(cut(number));
      }
    }
  }
  return words;
}

interface Wanted {
  /** Each must start a stored word. */
  prefixes: string[];
  /** What the prefixes cannot prove. Each must occur in the text: see `holdsPhrases`. */
  phrases: string[];
}

export function wantedBy(terms: readonly string[]): Wanted {
  const [prefixes, phrases] = [new Set<string>(), new Set<string>()];
  for (const term of terms.flatMap((typed) => fold(typed).split(/\s+/)).filter(Boolean)) {
    const syntax = syntaxFor(term);
    const matches = term.match(syntax.word) ?? [];
    if (matches.length === 0) phrases.add(term);
    for (const word of matches) {
      const pairs = syntax.isUnspaced(word) ? pairsOf(word) : [];
      for (const prefix of pairs.length > 1 ? pairs.slice(0, -1) : [cut(withPlainNumbers(word))])
        prefixes.add(prefix);
      if (pairs.length > 2 || word.length > WORD_LENGTH) phrases.add(word);
    }
  }
  return { prefixes: [...prefixes], phrases: [...phrases] };
}

export function holdsPhrases(texts: readonly string[], phrases: readonly string[]): boolean {
  const text = fold(texts.join("\n"));
  return phrases.every((phrase) => text.includes(phrase) || text.replace(/[_-]/g, "").includes(phrase));
}

/**
 * `text` with spaces between all its words beyond ASCII, which are folded. A script without spaces gives each
 * character and each pair of characters.
 */
export function spacedOut(text: string): string {
  return normalise(text).replace(/[^\0-\x7f]+/g, (run) => {
    const { word, isUnspaced } = syntaxFor(run);
    const spaced = (found: string): string =>
      ` ${pairsOf(found)
        .map((pair, at, { length }) => (at + 1 < length ? `${Array.from(pair)[0]} ${pair}` : pair))
        .join(" ")} `;
    // What lies between two words is punctuation. A word at either end may go on in ASCII.
    let [result, end] = ["", 0];
    for (const { 0: found, index } of run.matchAll(word)) {
      result += (index > end ? " " : "") + (isUnspaced(found) ? spaced(found) : fold(found));
      end = index + found.length;
    }
    return end < run.length ? `${result} ` : result;
  });
}

const isDigitAt = (text: string, at: number): boolean => {
  const code = text.charCodeAt(at);
  return code >= 48 && code <= 57;
};

function pastDigits(text: string, start: number): number {
  let end = start;
  while (isDigitAt(text, end)) end++;
  return end;
}

/** Takes each run of digits as a number, so 2.md comes before 10.md. Padding decides only when nothing else does. */
export function compareNaturally(left: string, right: string): number {
  let at = 0;
  let other = 0;
  while (at < left.length && other < right.length) {
    if (!isDigitAt(left, at) || !isDigitAt(right, other)) {
      const difference = left.charCodeAt(at++) - right.charCodeAt(other++);
      if (difference !== 0) return difference;
      continue;
    }
    while (left[at] === "0") at++;
    while (right[other] === "0") other++;
    const end = pastDigits(left, at);
    let difference = end - at - (pastDigits(right, other) - other);
    while (difference === 0 && at < end) difference = left.charCodeAt(at++) - right.charCodeAt(other++);
    if (difference !== 0) return difference;
  }
  return left.length - at - (right.length - other) || comparePaths(left, right);
}
