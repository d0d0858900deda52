// Whether files say things just as a task does. The index keeps no order of words, so this reads the best few files.
import { firstLine } from "../../base/text.js";
import { eachTerm, prepared, termsIn } from "../contents/terms.js";
import { rarity } from "./bm25.js";

const SCANNED_BYTES = 512 * 1024;
const MOST_LITERALS = 12;
/** One very rare word does not make its pair more telling than the words are apart. */
const MOST_WORTH = 4;

/** What stands in quotes, or looks like code: `--flag`, `a.b`, `a::b`, `a/b`, `a->b` or `call(`. */
const LITERAL = /`([^`\n]{3,60})`|"([^"\n]{3,60})"|(--[\w-]+|\b\w+(?:(?:(?:\.|::|\/|->)\w+)+|\())/g;

export interface PhraseEvidence {
  /** The task's literals that the file holds letter for letter, in any case. */
  literals: number;
  /** The neighbouring words of the title that are neighbours in the file too. */
  titlePairs: number;
}

/** `worth` gives the weight of each term by its hash. A phrase counts for more, the fewer of `texts` hold it. */
export function phraseEvidence(
  task: string,
  worth: ReadonlyMap<number, number>,
  texts: readonly (Buffer | undefined)[],
): PhraseEvidence[] {
  const starts = texts.map((text) => text?.subarray(0, SCANNED_BYTES) ?? Buffer.alloc(0));
  const [literals, pairs] = [literalScores(task, starts), pairScores(firstLine(task), worth, starts)];
  return texts.map((_, at) => ({ literals: Math.sqrt(literals[at]!), titlePairs: Math.sqrt(pairs[at]!) }));
}

function literalScores(task: string, texts: readonly Buffer[]): number[] {
  const literals = new Set(
    Array.from(task.matchAll(LITERAL), (found) =>
      found.slice(1).join("").replace(/\(\)$/, "(").toLowerCase(),
    ),
  );
  const lowered = texts.map((text) => (literals.size > 0 ? text.toString().toLowerCase() : ""));
  const scores = texts.map(() => 0);
  for (const literal of [...literals].slice(0, MOST_LITERALS)) {
    const holders = [...lowered.keys()].filter((at) => lowered[at]!.includes(literal));
    for (const at of holders) scores[at]! += 1 / Math.sqrt(holders.length);
  }
  return scores;
}

function pairScores(title: string, worth: ReadonlyMap<number, number>, texts: readonly Buffer[]): number[] {
  const words = termsIn(title).words.map(({ hash }) => hash);
  /** By the first word of a pair and then the second, how often each text holds it. */
  const pairs = new Map<number, Map<number, number[]>>();
  for (let at = 1; at < words.length; at++) {
    const [first, second] = [words[at - 1]!, words[at]!];
    if (worth.has(first) && worth.has(second))
      pairs.set(
        first,
        (pairs.get(first) ?? new Map()).set(
          second,
          texts.map(() => 0),
        ),
      );
  }
  texts.forEach((text, at) => {
    let followers: Map<number, number[]> | undefined;
    const part = (hash: number): void => {
      const counts = followers?.get(hash);
      if (counts) counts[at]!++;
      followers = pairs.get(hash);
    };
    eachTerm(prepared(text), { part, whole: () => undefined });
  });
  const worthOf = (word: number): number => Math.min(1, worth.get(word)! / MOST_WORTH);
  const scores = texts.map(() => 0);
  for (const [first, followers] of pairs) {
    for (const [second, counts] of followers) {
      const weight =
        Math.sqrt(worthOf(first) * worthOf(second)) * rarity(counts.filter(Boolean).length, texts.length);
      counts.forEach((count, at) => (scores[at]! += (weight * count) / (count + 1)));
    }
  }
  return scores;
}
