// How well each file's own words match a task: its text, its definitions, its path and its summary.
import type { Collection } from "../contents/collection.js";
import type { FileRow } from "../contents/files.js";
import type { Field } from "../contents/terms.js";
import { rarity, saturation } from "./bm25.js";
import type { Wanted } from "./request.js";

const NAMES = [
  "text",
  "title",
  "coverage",
  "names",
  "pairs",
  "definedWords",
  "definedNames",
  "fileName",
  "fileNameInTitle",
  "directory",
  "summary",
] as const;
type Score = (typeof NAMES)[number];

export interface Matches {
  scores: Record<Score, Float64Array>;
  lengths: Uint32Array;
  /** What each term is worth in a text, by its hash. */
  worth: Map<number, number>;
}

/** The scores to which a term adds when it is found in each field. */
function scoresFor({ kind, inTitle }: Wanted): Partial<Record<Field, Score[]>> {
  const fileName: Score[] = inTitle ? ["fileName", "fileNameInTitle"] : ["fileName"];
  if (kind === "pair") return { text: ["pairs"], name: fileName };
  const paths = { name: fileName, directory: ["directory"], summary: ["summary"] } satisfies Partial<
    Record<Field, Score[]>
  >;
  if (kind === "name") return { ...paths, text: ["names"], definition: ["definedNames"] };
  return {
    ...paths,
    text: inTitle ? ["text", "coverage", "title"] : ["text", "coverage"],
    definition: ["definedWords"],
  };
}

/** Only the files that are 1 in `shown` are counted, so the others have no effect on any score. */
export function matchFiles(
  files: Collection<FileRow>,
  shown: Uint8Array,
  terms: readonly Wanted[],
  tellingness: (term: Wanted) => number,
): Matches {
  const lengths = files.lengths();
  let [documents, words] = [0, 1];
  for (let file = 0; file < files.size; file++) {
    documents += shown[file]!;
    words += shown[file]! * lengths[file]!;
  }
  const scale = documents / words;
  const scores = Object.fromEntries(
    NAMES.map((name) => [name, new Float64Array(files.size)]),
  ) as Matches["scores"];
  const worth = new Map<number, number>();
  const [holders, counts] = [new Int32Array(files.size), new Uint8Array(files.size)];
  for (const term of terms) {
    for (const [field, names] of Object.entries(scoresFor(term))) {
      let found = 0;
      files.eachPosting(field as Field, term.hash, (file, count) => {
        if (!shown[file]) return;
        holders[found] = file;
        counts[found++] = count;
      });
      const weight = term.weight * tellingness(term) * rarity(found, documents);
      if (field === "text" && found > 0) worth.set(term.hash, weight);
      for (const name of names) {
        const [sums, isCounted] = [scores[name], field === "text" && name !== "coverage"];
        for (let at = 0; at < found; at++) {
          const file = holders[at]!;
          sums[file]! += isCounted ? weight * saturation(counts[at]!, lengths[file]! * scale) : weight;
        }
      }
    }
  }
  return { scores, lengths, worth };
}
