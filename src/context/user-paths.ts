// From paths as people type them to repository paths.
import { basename, dirname, isAbsolute, join, posix, relative } from "node:path";
import { AwbsError } from "../base/errors.js";
import { ancestorsOf, comparePaths, pathExcess, pathProblem } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { Change, PathMap, Policy, Preset, ScopeRules } from "../format/types.js";
import { asFile, GITLINK } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import { aliasesOf } from "../rules/aliases.js";
import { needsFileName } from "../rules/path-map.js";
import { Scope, toContractPath } from "../scope/scope.js";
import { realPath } from "../system/files.js";
import type { Context } from "./context.js";

/** The top of the repository is "". */
export function repositoryPath(
  { repo, workspace, prefix }: Pick<Context, "repo" | "workspace" | "prefix">,
  typed: string,
): string {
  const top = workspace ?? repo.workTree ?? repo.commonDir;
  const fromTop = isAbsolute(typed) ? absoluteFrom(top, typed) : posix.join(prefix, typed);
  const path = fromTop.replace(/\/+$/, "").replace(/^\.$/, "");
  const problem =
    path === ".." || path.startsWith("../") ? "outside the repository" : path && pathProblem(path);
  if (!problem) return path;
  const message = `The path "${printable(typed)}" cannot be used: ${problem}.`;
  if (problem === pathExcess(path)) throw new AwbsError("E_LIMIT", message, "Use a shorter path.");
  throw new AwbsError(
    "E_USAGE",
    message,
    "Give a path in the repository, relative to the current directory.",
  );
}

/** The last name may itself be a link in the repository, so only the directories above it are resolved. */
const absoluteFrom = (top: string, typed: string): string =>
  realPath(typed) === top ? "" : relative(top, join(realPath(dirname(typed)), basename(typed)));

/** `changes` tell a file from a directory, where they are known. */
export function parsePathMap(
  context: Context,
  typed: readonly string[],
  changes: readonly Change[] = [],
): PathMap {
  const files = new Set(changes.filter(({ kind }) => kind !== "delete").map(({ path }) => path));
  const map = typed.map((pair) => {
    const sides = pair.split("=");
    if (sides.length !== 2 || sides.includes("")) {
      throw new AwbsError(
        "E_USAGE",
        `--map "${printable(pair)}" is not FROM=TO.`,
        'Give two paths with one "=" between them.',
      );
    }
    const [from, to] = sides.map((side) => toContractPath(repositoryPath(context, side)));
    if (pair.endsWith("/") && files.has(from!)) throw needsFileName(from!);
    return { from: from!, to: to! };
  });
  map.sort((left, right) => comparePaths(left.from, right.from));
  const twice = map.find(({ from }, index) => from === map[index + 1]?.from);
  if (twice)
    throw new AwbsError(
      "E_USAGE",
      `--map names ${printable(twice.from)} twice.`,
      "A file can land in one place only.",
    );
  return map;
}

export type Selection = Pick<Preset, "read" | "write" | "readGlob" | "writeGlob" | "hide">;

/** The scope that `selection` asks for, checked against the tree that the view will show. */
export async function scopeRulesFor(
  context: Context,
  tree: string,
  policy: Policy,
  selection: Selection,
): Promise<ScopeRules> {
  const resolve = (typed: readonly string[] = []): string[] =>
    [...new Set(typed.map((path) => repositoryPath(context, path)))].sort(comparePaths);
  const [read, write] = [resolve(selection.read), resolve(selection.write)];
  const { readGlob = [], writeGlob = [], hide = [] } = selection;
  if (read.length + write.length + readGlob.length + writeGlob.length === 0) {
    throw new AwbsError(
      "E_USAGE",
      "The view selects nothing.",
      "Name paths with --read and --write, such as `--read docs --write src`.",
    );
  }
  const rules = {
    read: read.map(toContractPath),
    write: write.map(toContractPath),
    readGlob,
    writeGlob,
    hide,
    ...(policy.hidden.length > 0 && { policyHidden: policy.hidden }),
  };
  const underPolicy = new Scope({ ...rules, read: [], hide: [] }, policy);
  for (const path of read) await requireSelectable(context, tree, path, true);
  for (const path of write) await requireSelectable(context, tree, path, false);
  const barred = write.find((path) => path !== "" && !underPolicy.canWrite(path));
  if (barred) {
    throw new AwbsError(
      "E_SCOPE_VIOLATION",
      `The policy lets no view write ${printable(barred)}.`,
      hints.list("policy"),
    );
  }
  return rules;
}

/** To Git, `:/docs` is `docs` at the top. Here it would be a new directory called ":". */
const FROM_TOP_IN_GIT = /^(.*\/)?:\//;

async function requireSelectable(
  { repo }: Context,
  tree: string,
  path: string,
  mustExist: boolean,
): Promise<void> {
  if (await entryAt(repo.objects, tree, path)) return;
  const refuse = (problem: string, hint: string): AwbsError =>
    new AwbsError("E_NOT_FOUND", `"${printable(path)}" ${problem}.`, hint);
  for (const above of ancestorsOf(path)) {
    const file = asFile(await entryAt(repo.objects, tree, above));
    if (file)
      throw refuse(
        `lies under the ${file.mode === GITLINK ? "submodule" : "file"} ${printable(above)}`,
        "Name a path of this repository.",
      );
  }
  // A write path may be new, but one that is a slip away from an existing path is surely that slip.
  const tidied = path.trim().replaceAll("\\", "/").replace(/\/$/, "").replace(FROM_TOP_IN_GIT, "");
  const [meant] =
    tidied !== path && (await entryAt(repo.objects, tree, tidied))
      ? [tidied]
      : await aliasesOf(repo.objects, tree, path);
  if (meant !== undefined)
    throw refuse(
      "is not in the trusted commit",
      `Did you mean "${printable(meant)}", from the top of the repository?`,
    );
  if (path.endsWith("\r"))
    throw refuse("ends in a carriage return", "Save the script that names it with LF line endings.");
  if (mustExist) {
    throw refuse(
      "is not in the trusted commit",
      "A view shows only what has landed: see `git ls-tree refs/awbs/trusted`. For patterns, use --read-glob.",
    );
  }
}
