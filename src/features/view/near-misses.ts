// Patterns that are meant to protect files, and that Git reads otherwise than people do.
import { AwbsError } from "../../base/errors.js";
import { foldName } from "../../base/paths.js";
import { printable, shellWord } from "../../base/text.js";
import type { Objects } from "../../git/objects.js";
import { asDirectory } from "../../git/tree.js";
import { entryAt, listFiles } from "../../git/tree-walk.js";
import { aliasesOf } from "../../rules/aliases.js";
import { escapePattern, Patterns, tidyPattern } from "../../scope/patterns.js";

const COMMA = /(?<!\\), */;
const BRACES = /(?<!\\)\{([^{}]*(?<!\\),[^{}]*)\}/;

interface Reading {
  pattern: string;
  reason: string;
  meant: string[];
}

/** The hint allows for the pattern being right as it stands, for files that are yet to come. */
function nearMiss({ pattern, reason, meant }: Reading): AwbsError {
  const words = (patterns: readonly string[]): string => printable(patterns.map(shellWord).join(" and "));
  const hint =
    meant.length > 1
      ? `Give each of ${words(meant)}. If the comma is part of a name, write ${words([pattern.replace(/(?<!\\),/g, "\\,")])}.`
      : `Give ${words(meant)}, beside it or in its place.`;
  return new AwbsError("E_USAGE", `The pattern "${printable(pattern)}" ${printable(reason)}.`, hint);
}

/**
 * Refuses a list of patterns if one of them plainly names something in `tree` that the list misses. Those in
 * `accepted` are in force already, and are not questioned.
 */
export async function refuseNearMisses(
  objects: Objects,
  tree: string,
  patterns: readonly string[] = [],
  accepted: readonly string[] = [],
): Promise<void> {
  const list = new Patterns(patterns.filter((pattern) => !pattern.startsWith("!")));
  const fresh = list.lines.filter((pattern) => !accepted.includes(pattern));
  for (const pattern of fresh) {
    refuseBraces(pattern);
    await refuseOtherSpelling(objects, tree, list, pattern);
  }
  const doubtful = fresh.filter((pattern) => /[,[]/.test(pattern));
  if (doubtful.length === 0) return;
  const paths = (await listFiles(objects, tree)).map(({ path }) => path);
  const hasComma = doubtful.some((pattern) => pattern.includes(","));
  const causes = new Set(hasComma ? paths.map((path) => list.cause(path, false)) : []);
  const readings = doubtful.flatMap((pattern) => otherReadings(pattern, causes.has(pattern)));
  const anyReading = new Patterns(readings.flatMap(({ meant }) => meant));
  const missed = paths.find((path) => anyReading.matches(path) && !list.matches(path));
  const reading = missed && readings.find(({ meant }) => new Patterns(meant).matches(missed));
  if (reading) throw nearMiss({ ...reading, reason: `misses ${missed}: ${reading.reason}` });
}

/** What else a pattern may have been meant to say. If it matches a file as it stands, it is not read as a list. */
function otherReadings(pattern: string, matchesAFile: boolean): Reading[] {
  const literal = pattern.replace(/(?<!\\)[[\]]/g, "\\$&");
  const parts = matchesAFile ? [] : pattern.split(COMMA).filter(Boolean);
  return [
    ...(literal === pattern
      ? []
      : [{ pattern, reason: "brackets stand for one character", meant: [literal] }]),
    ...(parts.length < 2
      ? []
      : [{ pattern, reason: "a comma separates nothing", meant: parts.map(tidyPattern) }]),
  ];
}

function refuseBraces(pattern: string): void {
  const choices = BRACES.exec(pattern)?.[1]?.split(COMMA);
  if (!choices) return;
  const meant = choices.map((choice) => pattern.replace(BRACES, () => choice));
  throw nearMiss({ pattern, reason: "has braces, which Git does not expand", meant });
}

async function refuseOtherSpelling(
  objects: Objects,
  tree: string,
  list: Patterns,
  pattern: string,
): Promise<void> {
  const path = pattern.replace(/^\/|\/$/g, "");
  if (await entryAt(objects, tree, path)) return;
  for (const alias of await aliasesOf(objects, tree, path)) {
    const entry = foldName(alias) === foldName(path) && (await entryAt(objects, tree, alias));
    if (!entry || list.matches(alias, asDirectory(entry) !== undefined)) continue;
    const meant = [(pattern.startsWith("/") ? "/" : "") + escapePattern(alias)];
    throw nearMiss({ pattern, reason: `misses ${alias}: letter case and Unicode form count`, meant });
  }
}
