// What a layer holds: the files, objects and index that take the layers below it to a newer tree.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { allFinished, mapInChunks } from "../base/collections.js";
import { ancestorsOf, encodePath, onDisk, parentOf } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { LayerRecord } from "../format/types.js";
import { ATTRIBUTES_FILE, checkoutFiles, ruleFilesAbove } from "../git/convert.js";
import { encodeIndex, type IndexEntry } from "../git/index-file.js";
import { patchIndex } from "../git/index-patch.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { asFile, GITLINK } from "../git/tree.js";
import { editTree, entryAt, type FileChange } from "../git/tree-walk.js";
import type { Scope } from "../scope/scope.js";
import { listDirectory, lstat, makeDirectory } from "../system/files.js";
import type { Layer } from "./layer-cache.js";
import { PACKS, writeLayerObjects } from "./layer-objects.js";
import { settleStamps } from "./materialise.js";
import { runTool } from "./overlay.js";
import type { OwnRepository } from "./own-repository.js";
import { IGNORE_FILE, project, type Projection } from "./projection.js";

export interface LayerTerms extends Pick<OwnRepository, "baseCommit" | "time" | "record"> {
  baseTree: string;
  scope: Scope;
}

export type LayerContent = Omit<LayerRecord, "formatVersion" | "family" | "below">;

const INDEX = join(".git", "index");

export async function writeWholeLayer(
  repo: Repository,
  root: string,
  terms: LayerTerms,
): Promise<LayerContent> {
  const batch = repo.objects.batch();
  const projection = await project(batch, terms.baseTree, terms.scope);
  const files = projection.files.length;
  repo.onProgress({ task: `Preparing a snapshot (${formatNumber(files)} files)` });
  const content = await write(repo, root, terms, projection, batch, [], (entries) => [
    encodeIndex(repo.objects.format, entries),
  ]);
  return { ...content, files, changed: 0 };
}

/** `changes` are those that the view shows between the top of `below` and the new tree. */
export async function writeChangedLayer(
  repo: Repository,
  root: string,
  terms: LayerTerms,
  below: readonly Layer[],
  changes: readonly FileChange[],
): Promise<LayerContent> {
  const { baseTree, scope } = terms;
  const top = below[0]!;
  const batch = treesOf(repo, below).batch();
  const tree = await editTree(batch, top.tree, changes);
  const files = changes.flatMap(({ path, after }) => (after ? [{ ...after, path }] : []));
  const governed = [...top.outerRules, ...files].map(({ path }) => path);
  const attributes = await ruleFilesAbove(repo.objects, baseTree, ATTRIBUTES_FILE, governed);
  const ignores = await ruleFilesAbove(repo.objects, baseTree, IGNORE_FILE, governed);
  const outerRules = [...attributes, ...ignores].filter(({ path }) => !scope.shows(path));
  const projection = { tree, files, sharedTrees: [], attributes, outerRules };
  const content = await write(repo, root, terms, projection, batch, below, (entries) => {
    const written = new Map(entries.map((entry) => [entry.path, entry]));
    const edits = changes.map(({ path }) => ({ path, entry: written.get(path) }));
    return patchIndex(repo.objects.format, readFileSync(join(top.root, INDEX)), edits);
  });
  const deleted = changes.filter(({ after }) => !after).map(({ path }) => path);
  await markDeleted(repo, root, batch, tree, deleted);
  const added = changes.filter(({ before }) => !before).length;
  return { ...content, files: top.files + added - deleted.length, changed: top.changed + changes.length };
}

/** A reader that also knows the trees which only these layers have. */
export function treesOf(repo: Repository, stack: readonly Layer[]): ObjectBatch {
  const batch = repo.objects.batch();
  for (const { ownTrees } of stack)
    for (const tree of ownTrees) batch.add("tree", Buffer.from(tree, "base64"));
  return batch;
}

async function write(
  repo: Repository,
  root: string,
  terms: LayerTerms,
  projection: Projection,
  batch: ObjectBatch,
  below: readonly Layer[],
  indexOf: (entries: IndexEntry[]) => Buffer[],
): Promise<Omit<LayerContent, "files" | "changed">> {
  const { tree, files, attributes, outerRules } = projection;
  const ownTrees = Array.from(batch.staged.values(), ({ data }) => data.toString("base64"));
  const hasGit = terms.record.git !== "none";
  makeDirectory(root);
  const [, objects] = await allFinished([
    checkoutFiles(repo, root, files, attributes),
    hasGit && writeLayerObjects(repo, root, batch, tree, below),
  ]);
  const { repeats, obsolete } = objects || { repeats: {}, obsolete: [] };
  await writeDeletionMarks(repo, root, obsolete);
  const entries: IndexEntry[] = files.map((file) => ({ ...file, stamp: lstat(onDisk(root, file.path)) }));
  const packs = join(root, PACKS);
  const sizes = [
    ...entries.map(({ stamp }) => stamp),
    ...listDirectory(packs).map((name) => lstat(join(packs, name))),
  ];
  let bytes = sizes.reduce((sum, stats) => sum + (stats?.size ?? 0), 0);
  if (hasGit) {
    makeDirectory(join(root, ".git"));
    await settleStamps(root, entries);
    const index = indexOf(entries);
    for (const part of index) {
      appendFileSync(join(root, INDEX), part);
      bytes += part.length;
    }
  }
  return { baseTree: terms.baseTree, tree, ownTrees, repeats, outerRules, bytes };
}

async function markDeleted(
  repo: Repository,
  root: string,
  batch: ObjectBatch,
  tree: string,
  deleted: readonly string[],
): Promise<void> {
  const marks = new Set<string>();
  await mapInChunks(deleted, async (path) => {
    for (const at of [path, ...ancestorsOf(path)].reverse()) {
      const entry = await entryAt(batch, tree, at);
      if (!entry) return void marks.add(at);
      // A file hides whatever lay at its path.
      if (asFile(entry) && entry.mode !== GITLINK) return;
    }
  });
  await writeDeletionMarks(repo, root, [...marks]);
}

/** An overlay takes the character device 0:0 for a deletion. Node cannot make one. */
async function writeDeletionMarks(repo: Repository, root: string, marks: readonly string[]): Promise<void> {
  if (marks.length === 0) return;
  for (const path of marks) makeDirectory(onDisk(root, parentOf(path)));
  const input = encodePath(marks.map((path) => `./${path}\0`).join(""));
  await runTool(["xargs", "-0", "-I", "{}", "mknod", "{}", "c", "0", "0"], {
    cwd: root,
    env: repo.env,
    input,
  });
}
