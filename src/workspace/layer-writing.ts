// Writes a layer: the files that differ from the layers below it, marks for those that must not show, and an index.
import { linkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { ancestorsOf, onDisk, parentOf } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { LayerRecord } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { asFile, GITLINK } from "../git/tree.js";
import { entryAt, type FileEdit } from "../git/tree-walk.js";
import { lstat, makeDirectory, remove } from "../system/files.js";
import { filesOf } from "./cache-lease.js";
import type { CacheEntry, Measure } from "./cache-shelves.js";
import { writeFiles } from "./file-writing.js";
import { writeLayerIndex } from "./layer-index.js";
import { runTool } from "./overlay.js";

export const LAYER_RECORD = "layer.json";

const WORTH_MENTIONING = 1000;

/** Fills the directory `draft`. `below` is the stack on which `changes` make the view. */
export async function writeLayer(
  repo: Repository,
  draft: string,
  batch: ObjectBatch,
  view: LayerRecord,
  changes: readonly FileEdit[],
  below: readonly CacheEntry[],
): Promise<Measure> {
  const root = filesOf(draft);
  const files = changes
    .filter(({ after }) => after)
    .map(({ path, after }) => ({ path, mode: after!.mode, oid: after!.oid }));
  if (files.length >= WORTH_MENTIONING)
    repo.onProgress({ task: `Filling the cache (${formatNumber(files.length)} files)` });
  makeDirectory(root);
  const { entries } = await writeFiles(repo, root, { files, attributes: view.attributes });
  const deleted = changes.filter(({ after }) => !after).map(({ path }) => path);
  const marks = await topmostAbsent(batch, view.tree, deleted);
  await writeDeletionMarks(repo, root, marks);

  const size = { files: marks.length, bytes: 0 };
  for (const { path, stamp } of entries.filter(({ mode }) => mode !== GITLINK)) {
    size.files++;
    size.bytes += (stamp ?? lstat(onDisk(root, path))!).size;
  }
  const written = entries.values();
  const edits = new Map(changes.map(({ path, after }) => [path, after ? written.next().value : undefined]));
  writeFileSync(join(draft, LAYER_RECORD), JSON.stringify(view));
  const ownBytes =
    writeLayerIndex(repo.objects.format, draft, below, edits) + lstat(join(draft, LAYER_RECORD))!.size;
  return { files: size.files + 2, bytes: size.bytes + ownBytes };
}

/** For each deleted file, the topmost path above it that `tree` lacks. */
async function topmostAbsent(
  batch: ObjectBatch,
  tree: string,
  deleted: readonly string[],
): Promise<string[]> {
  const marks = new Set<string>();
  for (const path of deleted) {
    for (const at of [path, ...ancestorsOf(path)].reverse()) {
      const entry = marks.has(at) ? undefined : await entryAt(batch, tree, at);
      if (!entry) marks.add(at);
      // A file hides whatever lay at its path.
      if (!entry || (asFile(entry) && entry.mode !== GITLINK)) break;
    }
  }
  return [...marks];
}

/** An overlay takes the character device 0:0 for a deletion. Node cannot make one, but it can link to one. */
export async function writeDeletionMarks(
  { env }: Repository,
  root: string,
  paths: readonly string[],
): Promise<void> {
  const original = `${root}.mark`;
  for (const path of paths) {
    makeDirectory(onDisk(root, parentOf(path)));
    try {
      linkSync(original, onDisk(root, path));
    } catch (error) {
      // There is none yet, or it has as many links as the file system allows.
      if (!hasCode(error, "ENOENT", "EMLINK")) throw error;
      remove(original);
      await runTool(["mknod", original, "c", "0", "0"], { cwd: root, env });
      linkSync(original, onDisk(root, path));
    }
  }
  remove(original);
}
