import { childOf, directoriesOf } from "../base/paths.js";
import type { Policy, ScopeRules } from "../format/types.js";
import type { Objects } from "../git/objects.js";
import { DIRECTORY, SYMLINK } from "../git/tree.js";
import { fromContractPath, Scope } from "../scope/scope.js";
import { PERSONAL_DIRECTORY } from "../workspace/personal-files.js";
import { shownFiles } from "../workspace/projection.js";

/**
 * The fewest files and directories that cover what a view shows and may not write, shallowest first. A directory
 * in which something may be written stays writable, so that new files can be made there.
 */
export async function readOnlyPaths(
  objects: Objects,
  tree: string,
  rules: ScopeRules,
  policy: Policy,
): Promise<string[]> {
  const scope = new Scope(rules, policy);
  const aboveWrites = directoriesOf(scope.writePaths).add(PERSONAL_DIRECTORY);
  const aboveReads = directoriesOf(rules.read.map(fromContractPath));
  const literal = new Scope({ ...rules, readGlob: [], writeGlob: [], hide: [], policyHidden: [] });
  const isBarring = policy.readOnly.length > 0;
  /** What holds for everything in the directory, if anything does. */
  const accessIn = (directory: string): "read" | "write" | "mixed" => {
    if (aboveWrites.has(directory)) return "mixed";
    const named = literal.access(directory);
    if (named === "write" && isBarring && !scope.canWrite(`${directory}/`)) return "read";
    if (named === "write") return isBarring || aboveReads.has(directory) ? "mixed" : "write";
    return named === "read" || rules.writeGlob.length === 0 || scope.access(`${directory}/`) === "read"
      ? "read"
      : "mixed";
  };
  const found: string[] = [];
  const queue = [{ directory: "", oid: tree }];
  for (const { directory, oid } of queue) {
    for (const [name, entry] of await objects.tree(oid)) {
      const path = childOf(directory, name);
      // A mount would follow a link, and a name that is not UTF-8 cannot be put on a command line.
      if (entry.mode === SYMLINK || !path.isWellFormed()) continue;
      const access = entry.mode === DIRECTORY ? accessIn(path) : scope.canWrite(path) ? "write" : "read";
      if (access === "mixed" && scope.reaches(path)) queue.push({ directory: path, oid: entry.oid });
      if (access === "read" && (await shownFiles(objects, scope, path, entry, 1)).length > 0)
        found.push(path);
    }
  }
  return found;
}
