import ignore, { type Ignore } from "ignore";
import { encodePath } from "../base/paths.js";

/** A list of gitignore patterns. */
export class Patterns {
  private readonly matcher: Ignore | undefined;

  constructor(
    readonly lines: readonly string[],
    ignoreCase = false,
  ) {
    if (lines.length > 0)
      this.matcher = ignore({ ignoreCase, allowRelativePaths: true }).add(lines.map(asBytes));
  }

  get isEmpty(): boolean {
    return !this.matcher;
  }

  /** Whether `path`, or a directory above it, matches. */
  matches(path: string, isDirectory = false): boolean {
    return this.matcher?.ignores(asTested(path, isDirectory)) ?? false;
  }

  /** The line that makes `path` match. */
  cause(path: string, isDirectory: boolean): string | undefined {
    const result = this.matcher?.test(asTested(path, isDirectory));
    return result?.ignored ? this.lines.find((line) => asBytes(line) === result.rule?.pattern) : undefined;
  }
}

/**
 * Git's `?` and `[…]` match one byte, so each byte past ASCII becomes a private-use character. So does
 * a line break, which is an ordinary byte to Git but not to a regular expression.
 */
const asBytes = (text: string): string =>
  text.replace(/[\P{ASCII}\n\r]+/gu, (run) =>
    String.fromCharCode(...Array.from(encodePath(run), (byte) => 0xe000 + byte)),
  );

const asTested = (path: string, isDirectory: boolean): string => asBytes(path) + (isDirectory ? "/" : "");

/** A pattern that matches `path` alone. */
export const escapePattern = (path: string): string =>
  path.replace(/[\\*?[\] ]/g, "\\$&").replace(/[\n\r]/g, "?");

/** The rules in the text of an ignore or attributes file. */
export const ruleLines = (text: string): string[] =>
  `${text}\n`.split(/\r?\n/).filter((line) => /[^ \t]/.test(line) && !line.startsWith("#"));

/** Rewrites a pattern from a file in `directory` so that it means the same at the top. */
export function rebasePattern(directory: string, pattern: string): string {
  if (directory === "") return pattern;
  const negation = pattern.startsWith("!") ? "!" : "";
  const body = pattern.slice(negation.length);
  const anchored = body.trimEnd().slice(0, -1).includes("/");
  return `${negation}/${escapePattern(directory)}/${anchored ? body.replace(/^\//, "") : `**/${body}`}`;
}

export const withoutBom = (pattern: string): string => pattern.replace(/^\uFEFF/, "");

/** To Git, `./secrets`, `src//conf` and `#notes` match nothing, so as they are typed they would protect nothing. */
export const tidyPattern = (pattern: string): string =>
  withoutBom(pattern)
    // `src/.` is the directory at the top, which `src/` would no longer say.
    .replace(/^(!?)(?=[^/!][^/]*\/+\.(\/|$))/, "$1/")
    .replace(/\/(\.?\/)+|\/\.$/g, "/")
    .replace(/^(!?)\.\//, "$1/")
    .replace(/^#/, "\\#");
