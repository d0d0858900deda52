// The workspace of a mounted view is the overlay's upper directory: it holds only what the command touched, and
// the directories of its write scope that were copied there.
// Reading it needs the base commit but no cache, so the work outlives both the mount and the cache.
import { randomUUID } from "node:crypto";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { childOf, isWithin, onDisk } from "../base/paths.js";
import type { WorkspaceRecord } from "../format/types.js";
import type { IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, DIRECTORY, sameEntry, type Tree, type TreeEntry, type TreeFile } from "../git/tree.js";
import type { Scope } from "../scope/scope.js";
import { listDirectory, lstat, makeDirectory } from "../system/files.js";
import { MOUNT_POINT, runTool, stageOverlays } from "./overlay.js";
import { shownFiles } from "./projection.js";

export interface Upper {
  /** The view's files that were copied there, written over or deleted. */
  baseline: IndexEntry[];
  /** The view's directories that it has, without the marks of deleted files. */
  directories: Map<string, { names: string[]; isEmpty: boolean }>;
  /** Whether the command saw the view's file at `path` as the base has it. */
  isUntouched(path: string): boolean;
}

interface Touched {
  base: Tree;
  names: string[];
  deleted: Set<string>;
  /** The directories that the view has too. */
  shared: Set<string>;
}

export async function readUpper(
  repo: Repository,
  { path: root, upper }: Pick<WorkspaceRecord, "path" | "upper">,
  baseTree: string,
  scope: Scope,
  /** The files that were copied there at the start. Without their stamps, each is read. */
  copies: readonly IndexEntry[] = [],
): Promise<Upper> {
  const { objects } = repo;
  const filesOf = (path: string, entry: TreeEntry, most?: number): Promise<TreeFile[]> =>
    shownFiles(objects, scope, path, entry, most);
  const touched = new Map<string, Touched>();
  const visit = async (directory: string, oid: string): Promise<void> => {
    const base = await objects.tree(oid);
    const found: Touched = { base, names: [], deleted: new Set(), shared: new Set() };
    touched.set(directory, found);
    for (const name of listDirectory(onDisk(root, directory))) {
      const [path, entry] = [childOf(directory, name), base.get(name)];
      const stats = lstat(onDisk(root, path));
      if (stats?.isCharacterDevice()) found.deleted.add(name);
      else found.names.push(name);
      if (stats?.isDirectory() && entry?.mode === DIRECTORY && (await filesOf(path, entry, 1)).length > 0) {
        found.shared.add(name);
        await visit(path, asDirectory(entry)!);
      }
    }
  };
  await visit("", baseTree);

  const isCopy = (directory: string): boolean => !!upper?.copied.some((top) => isWithin(directory, top));
  const doubtful = [...touched.keys()].filter((directory) => directory !== "" && !isCopy(directory));
  const merged = await mergedDirectories(repo, root, doubtful);
  const baseline: TreeFile[][] = [];
  const directories: Upper["directories"] = new Map();
  for (const [directory, { base, names, deleted, shared }] of touched) {
    const covered = new Set([...names, ...deleted]);
    let isEmpty = names.length === 0;
    for (const [name, entry] of base) {
      if (shared.has(name)) continue;
      const path = childOf(directory, name);
      if (covered.has(name) || !merged.has(directory)) baseline.push(await filesOf(path, entry));
      else if (isEmpty) isEmpty = (await filesOf(path, entry, 1)).length === 0;
    }
    directories.set(directory, { names, isEmpty });
  }
  const replaced = new Set(baseline.flat().map(({ path }) => path));
  const stamped = new Map(copies.map((copy) => [copy.path, copy]));
  const withStamp = (file: TreeFile): IndexEntry =>
    sameEntry(file, stamped.get(file.path)) ? stamped.get(file.path)! : file;
  return {
    baseline: baseline.flat().map(withStamp),
    directories,
    isUntouched: (path) => scope.shows(path) && !replaced.has(path),
  };
}

/**
 * Those of `directories` that add to the view's directory, as against those deleted and made anew. The kernel notes
 * that in an attribute which Node cannot read, so we lay them over marked directories and see which marks show.
 */
async function mergedDirectories(
  repo: Repository,
  root: string,
  directories: readonly string[],
): Promise<Set<string>> {
  if (directories.length === 0) return new Set([""]);
  const shown = await repo.withScratch((stage) => {
    const [marks, mark] = [join(stage, "marks"), randomUUID()];
    makeDirectory(join(stage, "questions"));
    directories.forEach((directory, index) => {
      makeDirectory(onDisk(marks, directory));
      writeFileSync(onDisk(marks, childOf(directory, mark)), "");
      symlinkSync(
        onDisk(`../${MOUNT_POINT}`, childOf(directory, mark)),
        join(stage, "questions", `${index}`),
      );
    });
    const ask = 'cd questions && for each in *; do if [ -e "$each" ]; then echo "$each"; fi; done';
    return runTool(
      [...stageOverlays(stage, [{ name: MOUNT_POINT, layers: [root, marks] }]), "/bin/sh", "-c", ask],
      {
        cwd: stage,
        env: repo.env,
      },
    );
  });
  const indexes = new Set(shown.split("\n"));
  return new Set(["", ...directories.filter((_, index) => indexes.has(`${index}`))]);
}
