// The headings or definitions of a file, with their ranges of lines.
import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";
import { listSome, printable } from "../../base/text.js";
import type { OutlineEntry } from "../../format/types.js";
import type { Converted } from "../documents/converted.js";
import { fold } from "../words.js";
import { definitionsIn } from "./definitions.js";
import { languageOf } from "./languages.js";
import { headingsIn } from "./markdown.js";

export const MOST_PARSED_CHARACTERS = 4 * 1024 * 1024;

export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** A document's entries are its pages, sheets or slides. Undefined for a language that is not known. */
export async function outlineOf(
  path: string,
  { text, places }: Pick<Converted, "text"> & Partial<Converted>,
): Promise<OutlineEntry[] | undefined> {
  if (places) {
    const starts = places.map(({ line, name }) => ({ name, kind: "part", level: 1, startLine: line }));
    return withEnds(starts, text);
  }
  const language = languageOf(path);
  if (!language) return undefined;
  if (text.length > MOST_PARSED_CHARACTERS)
    throw limitError(
      `The length of ${printable(path)}`,
      MOST_PARSED_CHARACTERS,
      "Search it, or read it by lines.",
    );
  if (language === "markdown") return withEnds(await headingsIn(text), text);
  return definitionsIn(language, text);
}

/** A section ends before the next one of its level or above. */
function withEnds(starts: Omit<OutlineEntry, "endLine">[], text: string): OutlineEntry[] {
  const lastLine = linesOf(text).length;
  const open: OutlineEntry[] = [];
  return starts.map((start) => {
    while (open.length > 0 && open.at(-1)!.level >= start.level) open.pop()!.endLine = start.startLine - 1;
    open.push({ ...start, endLine: lastLine });
    return open.at(-1)!;
  });
}

const plain = (name: string): string => fold(name).replace(/^#+ /, "").replace(/\s+/g, " ").trim();

/** The entry that `typed` names: by its own name, or after those above it, as in `Parser.parse` or `Usage > Options`. */
export function entryNamed(path: string, entries: readonly OutlineEntry[], typed: string): OutlineEntry {
  const above: OutlineEntry[] = [];
  const named = entries.map((entry) => {
    while (above.length > 0 && above.at(-1)!.level >= entry.level) above.pop();
    above.push(entry);
    const chain = above.flatMap(({ name, owner }) => (owner ? [owner, name] : [name]));
    const tails = chain.map((_, from) => chain.slice(from));
    const last = entry.kind === "heading" ? entry.name : entry.name.split(/::|\./).at(-1)!;
    return {
      entry,
      names: [last, ...tails.flatMap((tail) => [".", "::", " > "].map((joint) => tail.join(joint)))],
    };
  });
  const tests = [
    (name: string): boolean => name === typed,
    (name: string): boolean => plain(name) === plain(typed),
    (name: string): boolean => plain(name).startsWith(`${plain(typed)} `),
  ];
  const matching = tests
    .map((test) => named.filter(({ names }) => names.some(test)))
    .find(({ length }) => length > 0);
  // A definition comes before the prototypes, constructors and `impl` blocks that share its name.
  const found = (matching ?? []).map(({ entry }) => entry);
  const own = found.filter(({ kind }) => !["impl", "constructor", "prototype"].includes(kind));
  const [first, second] = own.length > 0 ? own : found;
  if (first && !second) return first;
  const choices = (first ? found : entries).map(
    ({ name, startLine, endLine }) => `${name} (lines ${startLine}-${endLine})`,
  );
  throw new AwbsError(
    first ? "E_USAGE" : "E_NOT_FOUND",
    `"${printable(typed)}" names ${first ? "several parts" : "no part"} of ${printable(path)}.`,
    choices.length > 0
      ? `Give ${first ? "a fuller name" : "one of these names"} or a range of lines: ${listSome(choices, 10)}.`
      : "Read it by lines.",
  );
}
