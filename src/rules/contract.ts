// Whether changes are within a contract. Collect shows the answer; the authority works it out again.
import { mapInChunks } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { ancestorsOf, byPath, directoriesOf } from "../base/paths.js";
import { count, listSome } from "../base/text.js";
import type { Contract, PathReason } from "../format/types.js";
import { lfsObjectOf } from "../git/lfs.js";
import type { Objects } from "../git/objects.js";
import { GITLINK, SYMLINK } from "../git/tree.js";
import type { FileChange } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import { OUTSIDE_SCOPE, READ_ONLY } from "../scope/reasons.js";
import type { Scope } from "../scope/scope.js";
import { aliasesOf } from "./aliases.js";
import { describeChanges } from "./changes.js";
import { SIGNING_RULES, type Rules } from "./formats.js";

export interface Verdict {
  allowed: FileChange[];
  violations: PathReason[];
}

/** Why nobody, not even the controller, may make this change. */
export function changeProblem(
  { path, after }: Pick<FileChange, "path" | "after">,
  rules = SIGNING_RULES,
): string | undefined {
  return rules.pathProblem(path, after?.mode === SYMLINK);
}

/** The path that a new file at `path` would overwrite where letter case or Unicode form do not count. */
export async function collisionOf(
  objects: Objects,
  trees: readonly string[],
  scope: Scope,
  path: string,
  rules: Rules,
): Promise<string | undefined> {
  for (const tree of new Set(trees)) {
    const alias = (await aliasesOf(objects, tree, path, rules.foldName)).find(
      (other) => !scope.canWrite(other),
    );
    if (alias)
      return scope.access(alias) === "read"
        ? `differs only in case or Unicode form from ${alias}`
        : "differs only in case or Unicode form from a path that the view may not write";
  }
  return undefined;
}

/**
 * `trees` are those in which a new name must not collide: the base and the trusted tree. `known` are
 * violations that only the workspace could show, such as an unresolved conflict; those paths stay out too.
 */
export async function checkChanges(
  objects: Objects,
  scope: Scope,
  trees: readonly string[],
  changes: readonly FileChange[],
  known: readonly PathReason[] = [],
  rules = SIGNING_RULES,
): Promise<Verdict> {
  const barred = new Map(known.map(({ path, reason }) => [path, reason]));
  const reasons = await mapInChunks(changes, async (change) => {
    const { path, before, after } = change;
    const problem = changeProblem(change, rules) ?? barred.get(path);
    if (problem) return problem;
    const access = scope.access(path);
    if (access !== "write") return access === "read" ? READ_ONLY : OUTSIDE_SCOPE;
    if (before?.mode === GITLINK || after?.mode === GITLINK) return "a submodule, which a view cannot change";
    return before ? undefined : collisionOf(objects, trees, scope, path, rules);
  });
  // A new file also fails when it needs the place of a file that has to stay.
  const staying = new Set(
    changes.filter((change, index) => reasons[index] && !change.after).map(({ path }) => path),
  );
  const aboveStaying = directoriesOf(staying);
  const displaces = ({ path, after }: FileChange): boolean =>
    after !== null &&
    staying.size > 0 &&
    (aboveStaying.has(path) || ancestorsOf(path).some((above) => staying.has(above)));
  const verdict: Verdict = { allowed: [], violations: [] };
  for (const [index, change] of changes.entries()) {
    const reason =
      reasons[index] ??
      (displaces(change) ? "takes the place of a path that the view may not write" : undefined);
    if (reason) verdict.violations.push({ path: change.path, reason });
    else verdict.allowed.push(change);
  }
  return verdict;
}

/** How `changes` exceed the contract's budget, if they do, and the limits that would allow them. */
export async function budgetProblem(
  objects: Objects,
  { maxFiles, maxBytes }: Contract,
  changes: readonly FileChange[],
  unstoredSizes?: ReadonlyMap<string, number>,
): Promise<{ problem: string; needed: Pick<Contract, "maxFiles" | "maxBytes"> } | undefined> {
  if (maxFiles === undefined && maxBytes === undefined) return undefined;
  const files = describeChanges(changes).length;
  const bytes = maxBytes === undefined ? 0 : await bytesWritten(objects, changes, unstoredSizes);
  const [tooMany, tooLarge] = [files > (maxFiles ?? Infinity), bytes > (maxBytes ?? Infinity)];
  if (!tooMany && !tooLarge) return undefined;
  return {
    problem: tooMany
      ? `${count(files, "file")} changed, and the view allows ${maxFiles}`
      : `${count(bytes, "byte")} written, and the view allows ${maxBytes}`,
    needed: { ...(tooMany && { maxFiles: files }), ...(tooLarge && { maxBytes: bytes }) },
  };
}

/** A Git LFS file counts with its content. */
async function bytesWritten(
  objects: Objects,
  changes: readonly FileChange[],
  unstoredSizes?: ReadonlyMap<string, number>,
): Promise<number> {
  const described = describeChanges(changes);
  const renamed = new Set(described.filter(({ kind }) => kind === "rename").map(({ path }) => path));
  const written = changes.filter(
    ({ path, before, after }) => after && after.oid !== before?.oid && !renamed.has(path),
  );
  const sizes = await mapInChunks(written, async ({ after }) => {
    const size = await objects.sizeOf(after!.oid);
    if (size === undefined) return unstoredSizes?.get(after!.oid) ?? 0;
    return Math.max(size, (await lfsObjectOf(objects, after!.oid, size))?.size ?? 0);
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}

export const mergeViolations = (...lists: readonly PathReason[][]): PathReason[] =>
  [...new Map(lists.flat().map((violation) => [violation.path, violation])).values()].sort(byPath);

export function scopeViolation(violations: PathReason[], details: object = {}): AwbsError {
  return new AwbsError(
    "E_SCOPE_VIOLATION",
    `The changeset breaks its view's contract: ${listSome(violations.map(({ path, reason }) => `${path} (${reason})`))}.`,
    hints.undoViolations(),
    { ...details, violations },
  );
}
