// What the host puts into a workspace beside the view's files. It is never collected.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { ancestorsOf, childOf, isWithin, nameOf, parentOf } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import { asFile } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import type { Scope } from "../scope/scope.js";
import { inDirectory } from "../system/confined.js";
import { copyTree } from "../system/copy-tree.js";
import { isInside, lstat, makeDirectory, realPath } from "../system/files.js";

export interface Additions {
  /** Each `source` is in the user's work tree, with links resolved. */
  provided: { path: string; source: string }[];
  /** Content by path. What is provided takes precedence. */
  written: Map<string, string>;
  scope: Scope;
}

export const addedPaths = ({ provided, written }: Additions): string[] => [
  ...new Set([...provided.map(({ path }) => path), ...written.keys()]),
];

const cannotProvide = (path: string, problem: string, hint: string): AwbsError =>
  new AwbsError("E_USAGE", `${printable(path || ".")} cannot be provided: ${problem}.`, hint);

export async function planAdditions(
  repo: Repository,
  tree: string,
  scope: Scope,
  paths: readonly string[],
): Promise<Additions> {
  const named = new Set(paths);
  const provided: Additions["provided"] = [];
  for (const path of named) {
    await requireUntracked(repo, tree, path);
    const source = repo.workTree && realPath(join(repo.workTree, path));
    const stats = source ? lstat(source) : undefined;
    if (!source || !(stats?.isFile() || stats?.isDirectory())) {
      throw new AwbsError(
        "E_NOT_FOUND",
        `There is no ${printable(path)} in the work tree to provide.`,
        "Make it first, or leave it out of --provide.",
      );
    }
    if (scope.hides(path, stats.isDirectory()))
      throw cannotProvide(path, "--hide or the policy hides it", "Leave it out of --provide.");
    const written = scope.writePaths.find((writePath) => isWithin(writePath, path));
    if (written !== undefined)
      throw cannotProvide(
        path,
        `edits to ${printable(written)} would not be collected`,
        "Give it to either --write or --provide.",
      );
    if (!ancestorsOf(path).some((above) => named.has(above))) provided.push({ path, source });
  }
  return { provided, written: new Map(), scope };
}

async function requireUntracked({ objects }: Repository, tree: string, path: string): Promise<void> {
  if (await entryAt(objects, tree, path))
    throw cannotProvide(
      path,
      "the trusted commit has it",
      "Show it with --read, or name only what is untracked in it.",
    );
  for (const above of ancestorsOf(path)) {
    if (asFile(await entryAt(objects, tree, above)))
      throw cannotProvide(
        path,
        `${printable(above)} is no directory in the trusted commit`,
        "Leave it out of --provide.",
      );
  }
}

/** `directory` must be new, so that nothing in it is an agent's link. */
export async function writeAdditions(
  directory: string,
  { provided, written, scope }: Additions,
): Promise<void> {
  for (const { path, source } of provided) {
    if (isInside(directory, source))
      throw cannotProvide(path, "the workspace would be inside it", "Give --out another directory.");
    makeDirectory(dirname(join(directory, path)));
    await copyTree(
      source,
      join(directory, path),
      (below, isDirectory) => !scope.hides(childOf(path, below), isDirectory),
    );
  }
  for (const [path, content] of written) {
    inDirectory(directory, parentOf(path), { create: true }, (at) => {
      if (!lstat(at(nameOf(path)))) writeFileSync(at(nameOf(path)), content, { flag: "wx" });
    });
  }
}
