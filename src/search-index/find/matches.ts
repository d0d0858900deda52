// How well each file's own words match a task: its text, its definitions, its path and its summary.
import type { Collection } from "../contents/collection.js";
import type { FileRow } from "../contents/files.js";
import type { Field } from "../contents/terms.js";
import { rarity, saturation } from "./bm25.js";
import type { WeightedTerm } from "./request.js";

const SCORES = [
  "text",
  "title",
  "names",
  "definedWords",
  "definedNames",
  "fileName",
  "directory",
  "summary",
] as const;
type Score = (typeof SCORES)[number];

interface Matches {
  /** BM25, or for the short fields the rarity of the terms that they hold. */
  scores: Record<Score, Float32Array>;
  /** Each term's occurrences shared out among the files, so that a file with a term to itself gets nearly all. */
  ownership: Float32Array;
  /** What each term is worth in a text, by its hash. */
  worth: Map<number, number>;
}

/** The scores to which a term adds when it is found in each field. */
function scoresFor({ kind, inTitle }: WeightedTerm): Partial<Record<Field, Score[]>> {
  if (kind === "pair") return inTitle ? { text: [], name: ["fileName"] } : { text: [] };
  const labels: Partial<Record<Field, Score[]>> = {
    directory: ["directory"],
    summary: ["summary"],
    name: ["fileName"],
  };
  if (kind === "name") return { ...labels, text: ["names"], definition: ["definedNames"] };
  return { ...labels, text: inTitle ? ["text", "title"] : ["text"], definition: ["definedWords"] };
}

/** Only the files that are 1 in `shown` are counted, so the others have no effect on any score. */
export function matchFiles(
  files: Collection<FileRow>,
  shown: Uint8Array,
  terms: readonly WeightedTerm[],
  tellingness: (term: WeightedTerm) => number,
): Matches {
  const lengths = files.lengths();
  let [documents, words] = [0, 1];
  for (let file = 0; file < files.size; file++) {
    documents += shown[file]!;
    words += shown[file]! * lengths[file]!;
  }
  const scores = Object.fromEntries(
    SCORES.map((name) => [name, new Float32Array(files.size)]),
  ) as Matches["scores"];
  const matches: Matches = { scores, ownership: new Float32Array(files.size), worth: new Map() };
  const [holders, counts] = [new Int32Array(files.size), new Uint8Array(files.size)];
  for (const term of terms) {
    for (const [field, names] of Object.entries(scoresFor(term))) {
      let found = 0;
      files.eachPosting(field as Field, term.hash, (file, count) => {
        if (!shown[file]) return;
        holders[found] = file;
        counts[found++] = count;
      });
      const holding = holders.subarray(0, found);
      const weight = term.weight * tellingness(term) * rarity(found, documents);
      if (field !== "text") {
        for (const name of names)
          addToEach(scores[name], holding, weight * (name === "fileName" && !term.inTitle ? 0.2 : 1));
      } else if (found > 0) {
        matches.worth.set(term.hash, weight);
        for (const name of names) addBm25(scores[name], holding, counts, weight, lengths, documents / words);
        shareOut(matches.ownership, holding, counts, tellingness(term) * (term.kind === "name" ? 1 : 0.5));
      }
    }
  }
  return matches;
}

function addToEach(sums: Float32Array, files: Int32Array, weight: number): void {
  for (const file of files) sums[file]! += weight;
}

function addBm25(
  sums: Float32Array,
  files: Int32Array,
  counts: Uint8Array,
  weight: number,
  lengths: Uint32Array,
  scale: number,
): void {
  for (let at = 0; at < files.length; at++)
    sums[files[at]!]! += weight * saturation(counts[at]!, lengths[files[at]!]! * scale);
}

function shareOut(sums: Float32Array, files: Int32Array, counts: Uint8Array, weight: number): void {
  let total = 1;
  for (let at = 0; at < files.length; at++) total += Math.sqrt(counts[at]!);
  for (let at = 0; at < files.length; at++) sums[files[at]!]! += (weight * Math.sqrt(counts[at]!)) / total;
}
