// Reading, comparing and editing nested trees. Each costs in proportion to the directories that it must open.
import { getOrCreate, mapInChunks } from "../base/collections.js";
import { limitError, LIMITS } from "../base/limits.js";
import { byPath, childOf } from "../base/paths.js";
import type { FileVersion } from "../format/types.js";
import type { ObjectBatch, Objects } from "./objects.js";
import { asDirectory, asFile, DIRECTORY, sameEntry, type TreeEntry, type TreeFile } from "./tree.js";

export interface FileChange {
  path: string;
  before: FileVersion | null;
  after: FileVersion | null;
}

export async function entryAt(objects: Objects, root: string, path: string): Promise<TreeEntry | undefined> {
  let entry: TreeEntry | undefined = { mode: DIRECTORY, oid: root };
  for (const name of path ? path.split("/") : []) {
    if (entry?.mode !== DIRECTORY) return undefined;
    entry = (await objects.tree(entry.oid)).get(name);
  }
  return entry;
}

interface DiffOptions {
  /** Whether to look inside a directory. */
  enter?: (directory: string) => boolean;
  /** Refuse once this many files and directories differ. */
  limit?: number;
}

/** The files that differ, sorted by path. An undefined tree is empty. */
export async function diffTrees(
  objects: Objects,
  from: string | undefined,
  to: string | undefined,
  { enter = () => true, limit = Infinity }: DiffOptions = {},
): Promise<FileChange[]> {
  const changes: FileChange[] = [];
  let level = from === to ? [] : [{ directory: "", from, to }];
  let opened = 0;
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > LIMITS.pathBytes / 2) throw limitError("The length of a path", LIMITS.pathBytes);
    const next: typeof level = [];
    const compare = (directory: string, name: string, before?: TreeEntry, after?: TreeEntry): void => {
      if (sameEntry(before, after)) return;
      const path = childOf(directory, name);
      if (asFile(before) || asFile(after))
        changes.push({ path, before: asFile(before), after: asFile(after) });
      const below = { directory: path, from: asDirectory(before), to: asDirectory(after) };
      if ((below.from || below.to) && enter(path)) next.push(below);
      if (Math.max(changes.length, opened + next.length) > limit)
        throw limitError("The number of changes", limit);
    };
    await mapInChunks(level, async (pair) => {
      const [before, after] = await Promise.all([objects.tree(pair.from), objects.tree(pair.to)]);
      let inBoth = 0;
      before.forEach((entry, name) => {
        const other = after.get(name);
        if (other) inBoth++;
        if (other !== entry) compare(pair.directory, name, entry, other);
      });
      if (inBoth === after.size) return;
      for (const [name, entry] of after)
        if (!before.has(name)) compare(pair.directory, name, undefined, entry);
    });
    opened += next.length;
    level = next;
  }
  return changes.sort(byPath);
}

export async function diffCommits(
  objects: Objects,
  from: string,
  to: string,
  options?: DiffOptions,
): Promise<FileChange[]> {
  const [before, after] = await Promise.all([objects.treeOf(from), objects.treeOf(to)]);
  return diffTrees(objects, before, after, options);
}

/** Every file under `root`, sorted by path. */
export async function listFiles(
  objects: Objects,
  root: string | undefined,
  options?: DiffOptions,
): Promise<TreeFile[]> {
  return (await diffTrees(objects, undefined, root, options)).map(({ path, after }) => ({ path, ...after! }));
}

export interface FileEdit {
  path: string;
  /** Null deletes the file. */
  after: FileVersion | null;
}

/** The tree with `edits` made. A new file replaces whatever is in its way, and empty directories go. */
export async function editTree(
  batch: ObjectBatch,
  root: string | undefined,
  edits: readonly FileEdit[],
): Promise<string> {
  return (await editDirectory(batch, root, edits, 0)) ?? batch.addTree(new Map());
}

async function editDirectory(
  batch: ObjectBatch,
  oid: string | undefined,
  edits: readonly FileEdit[],
  nameStart: number,
): Promise<string | undefined> {
  const entries = new Map(await batch.tree(oid));
  const below = new Map<string, FileEdit[]>();
  const files: [string, FileVersion][] = [];
  for (const edit of edits) {
    const slash = edit.path.indexOf("/", nameStart);
    const name = edit.path.slice(nameStart, slash < 0 ? undefined : slash);
    if (slash >= 0) getOrCreate(below, name, () => []).push(edit);
    else if (edit.after) files.push([name, { mode: edit.after.mode, oid: edit.after.oid }]);
    else if (asFile(entries.get(name))) entries.delete(name);
  }
  await mapInChunks([...below], async ([name, nested]) => {
    const current = asDirectory(entries.get(name));
    const edited = await editDirectory(batch, current, nested, nameStart + name.length + 1);
    if (edited) entries.set(name, { mode: DIRECTORY, oid: edited });
    else if (current) entries.delete(name);
  });
  for (const [name, file] of files) entries.set(name, file);
  return entries.size > 0 ? batch.addTree(entries) : undefined;
}
