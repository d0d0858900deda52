// The untracked paths of the user's work tree that a `--provide` pattern names.
import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { childOf, isReserved, isWithin, onDisk, VIEW_MANIFEST } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, type TreeEntry } from "../git/tree.js";
import { Patterns } from "../scope/patterns.js";
import type { Scope } from "../scope/scope.js";
import { listDirectory, lstat } from "../system/files.js";

const MAX_MATCHES = 10_000;
const WILDCARD = /[*?[]/;

/**
 * A path that exists stands for itself. Otherwise `*`, `?` and `[…]` match within one name, and `**` stands for any
 * tracked directories. A pattern matches only beside files that the view shows, and never what it hides or collects.
 */
export async function expandProvided(
  repo: Repository,
  tree: string,
  scope: Scope,
  typed: string,
): Promise<string[]> {
  const { objects, workTree } = repo;
  if (!workTree || !WILDCARD.test(typed) || lstat(onDisk(workTree, typed))) return [typed];
  const parts = typed.replace(/(^|\/)\*\*$/, "$1**/*").split("/");
  const matchers = parts.map((part) => new Patterns([`/${part}`]));
  const found = new Set<string>();

  const visit = async (directory: string, tracked: string | undefined, at: number): Promise<void> => {
    const entries = await objects.tree(tracked);
    const part = parts[at]!;
    if (part === "**") {
      await visit(directory, tracked, at + 1);
      const below = [...entries].filter(
        ([name, entry]) => asDirectory(entry) && scope.reaches(childOf(directory, name)),
      );
      await Promise.all(below.map(([name, { oid }]) => visit(childOf(directory, name), oid, at)));
      return;
    }
    const isLiteral = !WILDCARD.test(part) || lstat(onDisk(workTree, childOf(directory, part)));
    const names = isLiteral
      ? [part]
      : listDirectory(onDisk(workTree, directory)).filter((name) => matchers[at]!.matches(name));
    for (const name of names) await take(childOf(directory, name), entries.get(name), at);
  };
  const take = async (path: string, entry: TreeEntry | undefined, at: number): Promise<void> => {
    const stats = lstat(onDisk(workTree, path));
    if (!stats || !path.isWellFormed() || isReserved(path) || scope.hides(path, stats.isDirectory())) return;
    if (!entry && stats.isDirectory() && isAnotherCheckout(`${workTree}/${path}`)) return;
    if (at < parts.length - 1) {
      const canEnter = entry ? asDirectory(entry) && scope.reaches(path) : true;
      if (stats.isDirectory() && canEnter) await visit(path, asDirectory(entry), at + 1);
    } else if (
      !entry &&
      !scope.writePaths.some((written) => isWithin(written, path)) &&
      found.add(path).size > MAX_MATCHES
    )
      throw limitError(
        "The number of paths that a --provide pattern matches",
        MAX_MATCHES,
        "Provide the directories that hold them.",
      );
  };
  await visit("", tree, 0);
  if (found.size > 0) return [...found].sort();
  throw new AwbsError(
    "E_NOT_FOUND",
    `Nothing untracked in the work tree matches ${printable(typed)} beside the files of the view.`,
    "Make it first, or leave it out of --provide.",
  );
}

/** A workspace or a linked work tree inside the repository holds files that the view may not show. */
const isAnotherCheckout = (directory: string): boolean =>
  !!lstat(onDisk(directory, VIEW_MANIFEST)) || !!lstat(onDisk(directory, ".git"))?.isFile();
