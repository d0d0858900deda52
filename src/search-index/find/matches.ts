// How well each file's own words match a task: its text, its definitions, its path and its summary.
import type { Collection } from "../contents/collection.js";
import type { FileRow } from "../contents/files.js";
import type { Field } from "../contents/terms.js";
import { rarity, saturation } from "./bm25.js";
import type { WeightedTerm } from "./request.js";

type Scores<Name extends string> = Record<Name, Float32Array>;

interface Matches {
  /**
   * These mean something only beside the best file's. `text` is BM25, and the others are the rarity of the terms in
   * those short fields.
   */
  scores: Scores<"text" | "fileName" | "directory" | "summary">;
  /**
   * `definitions` shares each term out among the files that define it. `names` is how much of the task's names the
   * file holds, and `rarestTerm` how nearly it has one of the terms to itself.
   */
  shares: Scores<"definitions" | "names" | "rarestTerm">;
  /** What each term is worth in a text, by its hash. */
  worth: Map<number, number>;
}

/** The files that hold one term in one field, and how often each does. */
interface Holders {
  files: Int32Array;
  counts: Uint8Array;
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
  const zeros = <Name extends string>(...names: Name[]): Scores<Name> =>
    Object.fromEntries(names.map((name) => [name, new Float32Array(files.size)])) as Scores<Name>;
  const scores = zeros("text", "fileName", "directory", "summary");
  const shares = zeros("definitions", "names", "rarestTerm");
  const worth = new Map<number, number>();
  const room: Holders = { files: new Int32Array(files.size), counts: new Uint8Array(files.size) };
  let namesWorth = 1;
  for (const term of terms) {
    const { kind, inTitle } = term;
    const telling = tellingness(term);
    const weightOf = (holders: Holders): number =>
      term.weight * telling * rarity(holders.files.length, documents);
    const holdersIn = (field: Field): Holders => readHolders(files, field, term.hash, shown, room);
    const addLabel = (field: Field, sums: Float32Array, factor = 1): void => {
      const holders = holdersIn(field);
      addToEach(sums, holders, factor * weightOf(holders));
    };

    if (inTitle || kind !== "pair") addLabel("name", scores.fileName, inTitle ? 1 : 0.2);
    if (kind !== "pair") {
      addLabel("directory", scores.directory);
      addLabel("summary", scores.summary);
    }
    const definers = holdersIn("definition");
    const definitionWeight = telling * (inTitle ? 1 : 0.4) * (kind === "word" ? 0.4 : 1);
    addToEach(shares.definitions, definers, definitionWeight / definers.files.length);

    const holders = holdersIn("text");
    if (holders.files.length === 0) continue;
    const weight = weightOf(holders);
    worth.set(term.hash, weight);
    raiseEach(
      shares.rarestTerm,
      holders,
      (telling * (inTitle ? 1 : 0.6)) / Math.sqrt(holders.files.length + 1),
    );
    if (kind === "name") {
      addToEach(shares.names, holders, weight / term.weight);
      namesWorth += weight / term.weight;
    } else if (kind === "word") addBm25(scores.text, holders, weight, lengths, documents / words);
  }
  for (let file = 0; file < files.size; file++) shares.names[file]! /= namesWorth;
  return { scores, shares, worth };
}

/** The result lies in `room`, so it lasts only until the next call. */
function readHolders(
  files: Collection<FileRow>,
  field: Field,
  hash: number,
  shown: Uint8Array,
  room: Holders,
): Holders {
  let found = 0;
  files.eachPosting(field, hash, (file, count) => {
    if (!shown[file]) return;
    room.files[found] = file;
    room.counts[found++] = count;
  });
  return { files: room.files.subarray(0, found), counts: room.counts.subarray(0, found) };
}

function addToEach(sums: Float32Array, { files }: Holders, weight: number): void {
  for (const file of files) sums[file]! += weight;
}

function raiseEach(highest: Float32Array, { files }: Holders, value: number): void {
  for (const file of files) highest[file] = Math.max(highest[file]!, value);
}

function addBm25(
  sums: Float32Array,
  { files, counts }: Holders,
  weight: number,
  lengths: Uint32Array,
  scale: number,
): void {
  for (let at = 0; at < files.length; at++)
    sums[files[at]!]! += weight * saturation(counts[at]!, lengths[files[at]!]! * scale);
}
