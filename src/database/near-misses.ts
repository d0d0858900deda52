// Patterns that are meant to protect files, and that Git reads otherwise than people do.
import { AwbsError } from "../base/errors.js";
import { foldName } from "../base/paths.js";
import { printable, shellWord } from "../base/text.js";
import { aliasesOf } from "../changeset/aliases.js";
import type { Objects } from "../git/objects.js";
import { asDirectory } from "../git/tree.js";
import { entryAt, listFiles } from "../git/tree-walk.js";
import { escapePattern, Patterns, tidyPattern } from "../scope/patterns.js";

const BRACES = /(?<!\\)\{([^{}]*,[^{}]*)\}/;

interface Reading {
  pattern: string;
  reason: string;
  meant: string[];
}

const nearMiss = (pattern: string, problem: string, meant: readonly string[]): AwbsError =>
  new AwbsError(
    "E_USAGE",
    `The pattern "${printable(pattern)}" ${printable(problem)}.`,
    `In its place, give ${meant.length > 1 ? "each of " : ""}${printable(meant.map(shellWord).join(" and "))}.`,
  );

/** What else a pattern may have been meant to say. */
function otherReadings(pattern: string): Reading[] {
  const literal = pattern.replace(/(?<!\\)[[\]]/g, "\\$&");
  const parts = pattern.split(/(?<!\\), */).filter(Boolean);
  return [
    ...(literal === pattern
      ? []
      : [{ pattern, reason: "brackets stand for one character", meant: [literal] }]),
    ...(parts.length < 2
      ? []
      : [{ pattern, reason: "a comma is part of a name", meant: parts.map(tidyPattern) }]),
  ];
}

/** Refuses a list of patterns if one of them plainly names something in `tree` that the list misses. */
export async function refuseNearMisses(
  objects: Objects,
  tree: string,
  patterns: readonly string[] = [],
): Promise<void> {
  const list = new Patterns(patterns.filter((pattern) => !pattern.startsWith("!")));
  for (const pattern of list.lines) {
    refuseBraces(pattern);
    await refuseOtherSpelling(objects, tree, list, pattern);
  }
  const readings = list.lines.flatMap(otherReadings);
  if (readings.length === 0) return;
  const anyReading = new Patterns(readings.flatMap(({ meant }) => meant));
  const missed = (await listFiles(objects, tree)).find(
    ({ path }) => anyReading.matches(path) && !list.matches(path),
  );
  const reading = missed && readings.find(({ meant }) => new Patterns(meant).matches(missed.path));
  if (reading) throw nearMiss(reading.pattern, `misses ${missed.path}: ${reading.reason}`, reading.meant);
}

function refuseBraces(pattern: string): void {
  const choices = BRACES.exec(pattern)?.[1]?.split(",");
  if (!choices) return;
  const meant = choices.map((choice) => pattern.replace(BRACES, () => choice));
  throw nearMiss(pattern, "has braces, which Git does not expand", meant);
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
    if (entry && !list.matches(alias, asDirectory(entry) !== undefined))
      throw nearMiss(pattern, `misses ${alias}: letter case and Unicode form count`, [escapePattern(alias)]);
  }
}
