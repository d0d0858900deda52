import { childOf } from "../base/paths.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { ATTRIBUTES_FILE, DIRECTORY, isRegular, type TreeEntry, type TreeFile } from "../git/tree.js";
import type { Scope } from "../scope/scope.js";

export const IGNORE_FILE = ".gitignore";
const TREES_AT_ONCE = 32;

/** What decides which files of a tree are shown. */
export type Sight = Pick<Scope, "shows" | "reaches">;

/** The part of a tree that a view shows. */
export interface Projection {
  /** The tree of just these files. What is new in it is in the batch. */
  tree: string;
  /** Sorted by path. */
  files: TreeFile[];
  /** The `.gitattributes` that govern the files, shown or not. */
  attributes: TreeFile[];
  /** The `.gitattributes` and `.gitignore` that govern the files from outside the view, topmost first. */
  outerRules: TreeFile[];
}

interface Directory {
  oid: string;
  isShared: boolean;
  /** Files and non-empty directories, in Git's order. */
  children: (TreeFile | Directory)[];
  rules: { file: TreeFile; shown: boolean }[];
}

export async function project(batch: ObjectBatch, root: string, scope: Sight): Promise<Projection> {
  const top = await projectDirectory(batch, root, "", scope);
  const projection: Projection = {
    tree: top.oid,
    files: [],
    attributes: [],
    outerRules: [],
  };
  const flatten = ({ children, rules }: Directory): void => {
    for (const { file, shown } of rules) {
      if (file.path.endsWith(ATTRIBUTES_FILE)) projection.attributes.push(file);
      if (!shown) projection.outerRules.push(file);
    }
    for (const child of children) {
      if ("children" in child) flatten(child);
      else projection.files.push(child);
    }
  };
  flatten(top);
  return projection;
}

async function projectDirectory(
  batch: ObjectBatch,
  oid: string,
  directory: string,
  scope: Sight,
): Promise<Directory> {
  const tree = await batch.tree(oid);
  const below = new Map<string, Promise<Directory>>();
  for (const [name, entry] of tree) {
    if (entry.mode !== DIRECTORY || !scope.reaches(childOf(directory, name))) continue;
    below.set(name, projectDirectory(batch, entry.oid, childOf(directory, name), scope));
  }
  await Promise.all(below.values());
  const result: Directory = { oid, isShared: true, children: [], rules: [] };
  const kept: [string, TreeEntry][] = [];
  for (const [name, entry] of tree) {
    if (entry.mode === DIRECTORY) {
      const child = await below.get(name);
      result.isShared &&= child?.isShared ?? false;
      if (!child?.children.length) continue;
      result.children.push(child);
      kept.push([name, { mode: DIRECTORY, oid: child.oid }]);
      continue;
    }
    const file = { path: childOf(directory, name), mode: entry.mode, oid: entry.oid };
    const shown = scope.shows(file.path);
    if ((name === ATTRIBUTES_FILE || name === IGNORE_FILE) && isRegular(file))
      result.rules.push({ file, shown });
    if (!shown) continue;
    result.children.push(file);
    kept.push([name, entry]);
  }
  result.isShared &&= kept.length === tree.size;
  if (!result.isShared) result.oid = batch.addTree(new Map(kept));
  return result;
}

/** The files that a view shows of `entry`, which lies at `path`. It stops looking once it has `most`. */
export async function shownFiles(
  objects: Objects,
  scope: Sight,
  path: string,
  entry: TreeEntry,
  most = Infinity,
): Promise<TreeFile[]> {
  const files: TreeFile[] = [];
  const visit = async (at: string, found: TreeEntry): Promise<void> => {
    if (found.mode !== DIRECTORY) {
      if (scope.shows(at)) files.push({ ...found, path: at });
    } else if (at === "" || scope.reaches(at)) {
      for (const [name, child] of await objects.tree(found.oid))
        if (files.length < most) await visit(childOf(at, name), child);
    }
  };
  await visit(path, entry);
  return files;
}

/** Whether the view of `root` has `least` files. It goes level by level, so that it seldom waits for a tree. */
export async function showsAtLeast(
  objects: Objects,
  scope: Sight,
  root: string,
  least: number,
): Promise<boolean> {
  const queue = [{ directory: "", oid: root }];
  let files = 0;
  while (queue.length > 0) {
    const some = queue.splice(0, TREES_AT_ONCE);
    const trees = await Promise.all(some.map(({ oid }) => objects.tree(oid)));
    for (const [at, { directory }] of some.entries()) {
      for (const [name, { mode, oid }] of trees[at]!) {
        const path = childOf(directory, name);
        if (mode === DIRECTORY && scope.reaches(path)) queue.push({ directory: path, oid });
        else if (mode !== DIRECTORY && scope.shows(path) && ++files >= least) return true;
      }
    }
  }
  return false;
}
