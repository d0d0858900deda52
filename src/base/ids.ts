import { AwbsError } from "./errors.js";
import { listSome, printable, shellWord } from "./text.js";

export const shortId = (id: string): string => id.slice(0, id.includes("-") ? 8 : 12);

/** The one id among `ids` that starts with `prefix`. `listHint` says how to see them all. */
export function matchPrefix(prefix: string, ids: Iterable<string>, noun: string, listHint: string): string {
  const wanted = prefix.toLowerCase();
  const matches = [...new Set(ids)].filter((id) => id.startsWith(wanted));
  if (matches.length === 1) return matches[0]!;
  if (matches.length === 0) throw notFound(noun, prefix, listHint);
  throw new AwbsError(
    "E_AMBIGUOUS_ID",
    `More than one ${noun} starts with ${prefix}: ${listSome(matches, 3)}.`,
    "Give more of the id.",
  );
}

export const notFound = (noun: string, id: string, listHint: string): AwbsError =>
  new AwbsError("E_NOT_FOUND", `There is no ${noun} ${printable(id)}.`, listHint);

/** For a command that takes either the id of a `noun` or `--workspace`. */
export function requireNoPath(id: string, noun: string): void {
  if (!/[./]/.test(id)) return;
  const hint = `For a directory, give \`--workspace ${printable(shellWord(id))}\` instead.`;
  throw new AwbsError("E_USAGE", `That is a path, not the id of a ${noun}.`, hint);
}
