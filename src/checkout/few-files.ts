// `read-tree` decodes, merges and encodes the whole index, which is most of a small landing in a large repository.
// So where a few untouched files change, they are written and just their entries replaced.
import { closeSync, lstatSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { ancestorsOf, byPath, childOf, directoriesOf, onDisk } from "../base/paths.js";
import { checkoutFiles, hashFiles } from "../git/convert.js";
import { extensionsAfter } from "../git/index-extensions.js";
import { digestBytes, sameStamp, type IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { StoredIndex } from "../git/stored-index.js";
import { ATTRIBUTES_FILE, isRegular, sameEntry, type TreeFile } from "../git/tree.js";
import type { FileChange } from "../git/tree-walk.js";
import { FEW_FILES } from "../git/verbatim.js";
import type { WorkTree } from "../git/worktrees.js";
import { lstat } from "../system/files.js";

const isPlain = ({ path, before, after }: FileChange): boolean =>
  (!before || isRegular(before)) && isRegular(after) && !path.endsWith(ATTRIBUTES_FILE);

/**
 * Makes `changes` if they only add or modify a few files that the user has not touched. The caller holds the index,
 * and has seen to it that nothing on disk is in the way of the new files.
 */
export async function updateFewFiles(
  repo: Repository,
  workTree: Required<WorkTree>,
  changes: readonly FileChange[],
): Promise<boolean> {
  const { config, objects } = repo;
  const root = workTree.path;
  if (changes.length > FEW_FILES || !changes.every(isPlain)) return false;
  const addsFiles = changes.some(({ before }) => !before);
  const needsGit =
    config.sharing ||
    config.isOn("core.ignorestat") ||
    config.isOn("extensions.worktreeconfig") ||
    (addsFiles && (config.isOn("core.sparsecheckout") || config.isOn("core.ignorecase")));
  const writtenAt = lstat(workTree.index)?.mtimeMs;
  const index = !needsGit && writtenAt && StoredIndex.of(objects.format, readFileSync(workTree.index));
  if (!index || !changes.every((change) => isReadyFor(index, change))) return false;
  const paths = changes.map(({ path }) => path);
  const directories = directoriesOf(paths);
  const extensions = extensionsAfter(index.extensions, {
    directories,
    addsFiles,
    idBytes: digestBytes(objects.format),
  });
  if (!extensions || !(await holdWhatIsListed(repo, root, index, paths, writtenAt))) return false;

  const files = changes.map(({ path, after }) => ({ ...after!, path })).sort(byPath);
  await checkoutFiles(repo, root, files, attributesAbove(index, paths));
  const edits = files.map((file) => ({
    path: file.path,
    entry: { ...file, stamp: lstatSync(onDisk(root, file.path)) },
  }));
  const draft = openSync(`${workTree.index}.lock`, "wx");
  try {
    for (const part of index.patched(edits, extensions)) writeFileSync(draft, part);
  } finally {
    closeSync(draft);
  }
  renameSync(`${workTree.index}.lock`, workTree.index);
  return true;
}

/** The index has the earlier version, or for a new file nothing at, above or below its path. */
function isReadyFor(index: StoredIndex, { path, before }: FileChange): boolean {
  const entry = index.find(path);
  if (before) return sameEntry(entry, before) && !entry!.isMarked;
  const isDirectory = index.pathAt(index.positionOf(`${path}/`))?.startsWith(`${path}/`);
  return !entry && !isDirectory && !ancestorsOf(path).some((above) => index.find(above));
}

const attributesAbove = (index: StoredIndex, paths: readonly string[]): TreeFile[] =>
  ["", ...directoriesOf(paths)].flatMap((directory) => index.find(childOf(directory, ATTRIBUTES_FILE)) ?? []);

/**
 * Whether the files at `paths` are unedited. So must be all that were written in the same second as the index: Git doubts
 * their stamps now, and would believe them in a newer index.
 */
async function holdWhatIsListed(
  repo: Repository,
  root: string,
  index: StoredIndex,
  paths: readonly string[],
  writtenAt: number,
): Promise<boolean> {
  const unsettled = index.unsettled(Math.floor(writtenAt / 1000));
  if (unsettled.length > FEW_FILES) return false;
  const recent = unsettled.map((position) => index.entryAt(position));
  const listed = paths.flatMap((path) => index.find(path) ?? []);
  const isInPlace = (entry: IndexEntry & { isMarked: boolean }): boolean => {
    if (entry.isMarked) return false;
    const stats = lstat(onDisk(root, entry.path));
    return !!stats?.isFile() && sameStamp(entry.stamp, stats);
  };
  if (![...listed, ...recent].every(isInPlace)) return false;
  const doubted = recent.map(({ path }) => path);
  const known = [...recent, ...attributesAbove(index, doubted)];
  const hashed = await hashFiles(repo, root, doubted, { known, store: false });
  return hashed.every((file) => sameEntry(file, index.find(file.path)));
}
