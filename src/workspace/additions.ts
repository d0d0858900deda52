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
import { pointAtWorkspace, refuseIfBound } from "./provided-elsewhere.js";
import { expandProvided } from "./provided-patterns.js";

export interface Provided {
  path: string;
  /** In the user's work tree with links resolved, or in the layer of a setup. */
  source: string;
}

export interface Additions {
  provided: Provided[];
  /**
   * The directory in which a setup left its files, laid out from the top of the view, and the commit that it ran on.
   * Everything in it must be among `provided`.
   */
  layer?: { root: string; madeFrom: string } | undefined;
  /** The user's work tree, unless the command will find the view at that very path. */
  checkout?: string | undefined;
  /** Mends the copies in a workspace that stands at another path than the one where the layer was made. */
  afterCopy?: (directory: string) => void;
  /** Content by path. What is provided takes precedence. */
  written: Map<string, string>;
  scope: Scope;
}

export const isFromSetup = ({ layer }: Pick<Additions, "layer">, { source }: Provided): boolean =>
  layer !== undefined && isInside(source, layer.root);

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
  const named = new Set<string>();
  for (const typed of paths)
    for (const path of await expandProvided(repo, tree, scope, typed)) named.add(path);
  const provided: Provided[] = [];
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
  return { provided, checkout: repo.workTree ?? undefined, written: new Map(), scope };
}

async function requireUntracked({ objects }: Repository, tree: string, path: string): Promise<void> {
  if (await entryAt(objects, tree, path))
    throw cannotProvide(path, "Git tracks it", "Show it with --read, or name only what is untracked in it.");
  for (const above of ancestorsOf(path)) {
    if (asFile(await entryAt(objects, tree, above)))
      throw cannotProvide(
        path,
        `${printable(above)} is tracked, and is no directory`,
        "Leave it out of --provide.",
      );
  }
}

/** `directory` must be new, so that nothing in it is an agent's link. */
export async function writeAdditions(directory: string, additions: Additions): Promise<void> {
  const { provided, checkout, written, scope } = additions;
  for (const each of provided) {
    const { path, source } = each;
    if (isInside(directory, source))
      throw cannotProvide(path, "the workspace would be inside it", "Give --out another directory.");
    if (checkout && !isFromSetup(additions, each)) refuseIfBound(each);
    makeDirectory(dirname(join(directory, path)));
    await copyTree(
      source,
      join(directory, path),
      (below, isDirectory) => !scope.hides(childOf(path, below), isDirectory),
    );
    if (checkout && !isFromSetup(additions, each)) pointAtWorkspace(directory, checkout, each);
  }
  additions.afterCopy?.(directory);
  for (const [path, content] of written) {
    inDirectory(directory, parentOf(path), { create: true }, (at) => {
      if (!lstat(at(nameOf(path)))) writeFileSync(at(nameOf(path)), content, { flag: "wx" });
    });
  }
}
