import { wantedBy } from "./words.js";

/** Letters that must start a name or follow a dot, and the character after them. */
const LITERAL = /(?<=^|[/.])([A-Za-z]+)(?=(.?))/gs;

/**
 * For each pattern that can add a path, prefixes that start a stored word of every path that it matches.
 * They spare most records the pattern itself.
 */
export function prefixesOfGlobs(patterns: readonly string[]): string[][] {
  return patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .map((pattern) => {
      const plain = pattern.replace(/[[\\].*/s, "*");
      // An accent may follow the last letter, and make another letter of it.
      const runs = Array.from(plain.matchAll(LITERAL), ([, run, next]) =>
        "/.".includes(next!) ? run! : run!.slice(0, -1),
      );
      return wantedBy(runs).prefixes;
    });
}
