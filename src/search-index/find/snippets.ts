// The lines of a file that say most of what a task asks about.
import { eachTerm, prepared } from "../contents/terms.js";
import { excerpt, type Line } from "../grep.js";
import { fold } from "../words.js";
import type { WeightedTerm } from "./request.js";

const SNIPPETS = 2;
const WIDTH = 160;
/** A paragraph of prose is one long line. Terms count together only within this many bytes of it. */
const WINDOW_BYTES = 600;

interface Hit {
  hash: number;
  at: number;
}

/** `worth` gives the weight of each of the `terms` that any file holds. */
export function snippetsOf(
  text: Buffer,
  terms: readonly WeightedTerm[],
  worth: ReadonlyMap<number, number>,
): Line[] {
  const bytes = prepared(text);
  const windows = new Map<number, { score: number; hits: Hit[] }>();
  let [line, lineEnd] = [0, -1];
  let recent: Hit[] = [];
  const take = (hash: number, at: number): void => {
    if (!worth.has(hash)) return;
    for (; lineEnd < at; line++) [lineEnd, recent] = [bytes.indexOf(10, lineEnd + 1) >>> 0, []];
    recent = [...recent.filter((hit) => hit.hash !== hash && at - hit.at < WINDOW_BYTES), { hash, at }];
    const score = recent.reduce((sum, hit) => sum + worth.get(hit.hash)!, 0);
    if (score > (windows.get(line)?.score ?? 0)) windows.set(line, { score, hits: recent });
  };
  eachTerm(bytes, { part: take, whole: take });
  const chosen = [...windows].sort(([, left], [, right]) => right.score - left.score).slice(0, SNIPPETS);
  return chosen.map(([number, { hits }]) => {
    const shown = lineAt(text, number).trim();
    const words = terms.filter(({ hash }) => hits.some((hit) => hit.hash === hash));
    return { line: number, text: excerpt(shown, densestPlace(fold(shown), words, worth), WIDTH) };
  });
}

function lineAt(text: Buffer, number: number): string {
  let start = 0;
  for (let line = 1; line < number; line++) start = text.indexOf(10, start) + 1;
  const end = text.indexOf(10, start);
  return text.toString("utf8", start, end < 0 ? undefined : end);
}

/** Where in a line the weightiest of `words` has most of the others near it. */
function densestPlace(
  line: string,
  words: readonly WeightedTerm[],
  worth: ReadonlyMap<number, number>,
): number {
  const stems = words.map(({ text, hash }) => ({
    stem: fold(text).replace(/(?<=.{4})(ing|e[sd]|s|e)$/, ""),
    weight: worth.get(hash)!,
  }));
  const { stem } = stems.reduce((left, right) => (right.weight > left.weight ? right : left));
  let [place, most] = [0, 0];
  for (let at = -1, tries = 0; tries < 200 && (at = line.indexOf(stem, at + 1)) >= 0; tries++) {
    const near = line.slice(Math.max(0, at - WIDTH / 4), at + (WIDTH * 3) / 4);
    const score = stems.reduce((sum, one) => sum + (near.includes(one.stem) ? one.weight : 0), 0);
    if (score > most) [place, most] = [at, score];
  }
  return place;
}
