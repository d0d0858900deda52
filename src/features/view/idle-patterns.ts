// Warnings about patterns that decide nothing: one given as a literal path, or one that a literal path beats.
import { isWithin } from "../../base/paths.js";
import { printable, shellWord } from "../../base/text.js";
import type { ErrorReport, ScopeRules } from "../../format/types.js";
import { escapePattern } from "../../scope/patterns.js";
import { fromContractPath } from "../../scope/scope.js";

const warning = (message: string, hint: string): ErrorReport[] => [{ code: "E_USAGE", message, hint }];

const flags = (name: string, values: readonly string[]): string =>
  printable(values.map((value) => `--${name} ${shellWord(value)}`).join(" "));

export function idlePatterns({ read, write, readGlob, writeGlob }: ScopeRules): ErrorReport[] {
  const starred = write.find((path) => path.includes("*"));
  if (starred)
    return warning(`--write takes "${printable(starred)}" as a name.`, "For a pattern, use --write-glob.");
  const overWriteGlob = pathsThatBeat(writeGlob, read, write);
  if (overWriteGlob.length > 0) {
    // Read beats write among patterns too, so those that read must leave out what is to be written.
    const patterns = [...overWriteGlob.map(allBelow), "!*/", ...writeGlob.flatMap(oppositeOf), ...readGlob];
    const replaced = flags("read", overWriteGlob);
    return warning(
      `--write-glob makes nothing writable where \`${replaced}\` beats it.`,
      `In place of that${readGlob.length > 0 ? " and of --read-glob" : ""}, use \`${flags("read-glob", patterns)}\`.`,
    );
  }
  const overReadGlob = pathsThatBeat(readGlob, write, read);
  if (overReadGlob.length === 0) return [];
  return warning(
    `--read-glob protects nothing where \`${flags("write", overReadGlob)}\` beats it.`,
    `In place of that, use \`${flags("write-glob", overReadGlob.map(allBelow))}\`.`,
  );
}

/**
 * The literal `paths` that override a whole pattern, because all that it can match lies below them and no `agreeing`
 * path lies between.
 */
function pathsThatBeat(
  patterns: readonly string[],
  paths: readonly string[],
  agreeing: readonly string[],
): string[] {
  const holds = (path: string, inner: string): boolean =>
    isWithin(fromContractPath(inner), fromContractPath(path));
  const starts = patterns.filter((pattern) => !pattern.startsWith("!")).map(fixedStart);
  return paths.filter((path) =>
    starts.some(
      (start) => holds(path, start) && !agreeing.some((other) => holds(path, other) && holds(other, start)),
    ),
  );
}

const isAnchored = (pattern: string): boolean => pattern.slice(0, -1).includes("/");

/** The path that a pattern spells out before its first wildcard. */
const fixedStart = (pattern: string): string =>
  isAnchored(pattern) ? pattern.replace(/[^/]*[*?[\\].*/s, "").replace(/^\/|\/$/g, "") : "";

const allBelow = (path: string): string => (path === "." ? "*" : `/${escapePattern(path)}/**`);

/** Lines that undo `pattern`, also for the files in a directory that it matches. */
function oppositeOf(pattern: string): string[] {
  if (pattern.startsWith("!")) return [pattern.slice(1)];
  return [`!${pattern}`, `!${isAnchored(pattern) ? "" : "**/"}${pattern.replace(/\/$/, "")}/**`];
}
