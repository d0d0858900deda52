// Reduces the access that each path should have to the fewest rules that give it.
import { dirname, join } from "node:path";
import { listDirectory, lstat, upFrom } from "../system/files.js";

/** "private" is empty and writable, "hidden" empty and read-only. "view" is covered by the command's view. */
export type PathAccess = "private" | "hidden" | "read" | "write" | "view";

export interface Rule {
  path: string;
  access: PathAccess;
}

/** Each rule is a mount. Bubblewrap takes 9,000 arguments, and each mount takes longer than the one before. */
const MAX_HIDDEN = 100;

export const isBlank = (access: PathAccess): boolean => access === "hidden" || access === "private";

/** The access that `rules` give to `path`. A path that no rule covers is read-only. */
export const accessAt = (rules: ReadonlyMap<string, PathAccess>, path: string): PathAccess =>
  rules.get(upFrom(path).find((above) => rules.has(above)) ?? "") ?? "read";

/** Shallowest first. The deeper rule wins. */
export function fewestRules(wanted: ReadonlyMap<string, PathAccess>): Map<string, PathAccess> {
  const rules = new Map<string, PathAccess>();
  for (const [path, access] of [...wanted].sort(([a], [b]) => a.length - b.length)) {
    const around = accessAt(rules, path);
    const isNeedless =
      access === "hidden" ? isBlank(around) || around === "view" : access === "read" && around === "read";
    if (!isNeedless) rules.set(path, access);
  }
  const hidden = [...rules.keys()].filter((path) => rules.get(path) === "hidden");
  const crowded = hidden.length > MAX_HIDDEN ? crowdedDirectory(hidden) : undefined;
  return crowded === undefined ? rules : fewestRules(hideWhole(rules, crowded, hidden));
}

/** The deepest directory that holds a large share of `paths`. */
function crowdedDirectory(paths: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const above of paths.flatMap((path) => upFrom(dirname(path)).slice(0, -1)))
    counts.set(above, (counts.get(above) ?? 0) + 1);
  const enough = Math.max(2, [...counts.values()].reduce((a, b) => Math.max(a, b), 0) / 2);
  return [...counts.keys()]
    .filter((path) => counts.get(path)! >= enough)
    .sort((a, b) => b.length - a.length)[0];
}

/** Hides `directory` with one rule, and opens its other entries again, unless they are too many as well. */
function hideWhole(
  rules: ReadonlyMap<string, PathAccess>,
  directory: string,
  hidden: readonly string[],
): Map<string, PathAccess> {
  const holders = new Set(hidden.flatMap(upFrom));
  const others = listDirectory(directory)
    .map((name) => join(directory, name))
    .filter((path) => !holders.has(path) && !lstat(path)?.isSymbolicLink());
  const reopened = others.length > MAX_HIDDEN ? [] : others;
  return new Map([
    ...rules,
    ...reopened.map((path) => [path, accessAt(rules, path)] as const),
    [directory, "hidden"],
  ]);
}
