// Takes a workspace apart. Only what is known to exist elsewhere is deleted; all the rest goes to the trash.
import type { Stats } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "../base/errors.js";
import { ancestorsOf, childOf, comparePaths, directoriesOf, onDisk, VIEW_MANIFEST } from "../base/paths.js";
import type { WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { copyTree } from "../system/copy-tree.js";
import { ifInReach, listDirectory, listEntries, lstat, makeDirectory } from "../system/files.js";
import { removeInBackground } from "../system/leavings.js";
import { mountPointsIn } from "../system/mount-points.js";
import {
  ifAllowed,
  isDeep,
  isRefusal,
  liftDeepDirectories,
  newTrashDirectory,
  removeOwnTree,
  removeWhatCanGo,
  renameIfSameDisk,
  unlockDirectory,
} from "../system/trash.js";
import { holdsOwnWork } from "./own-repository.js";
import type { Registry } from "./registry.js";
import { showInStatus } from "./site.js";

/** The topmost paths that hold anything but the files `spent` and the untouched additions. No link is followed. */
export function findLeftovers(record: WorkspaceRecord, spent: ReadonlySet<string>): string[] {
  const { path: root, addedAt = 0 } = record;
  const added = new Set(record.uncollected);
  let shared: Set<string> | undefined;
  const isShared = (directory: string): boolean =>
    (shared ??= directoriesOf([...spent, ...added])).has(directory);
  // A time from before the workspace was made shows an edit after the clock went back.
  const madeAt = lstat(root)?.birthtimeMs ?? 0;
  const isAsAdded = ({ ctimeMs }: Stats): boolean => ctimeMs >= madeAt && ctimeMs < addedAt + 1;
  const visit = (path: string, inAddition: boolean): string[] => {
    if (path === ".git" && record.git !== "none") return holdsOwnWork(join(root, path)) ? [path] : [];
    const stats = lstat(onDisk(root, path));
    const isAdded = inAddition || added.has(path);
    if (!stats?.isDirectory() && (spent.has(path) || path === VIEW_MANIFEST)) return [];
    if (!stats?.isDirectory()) return holdsContent(stats) && !(isAdded && isAsAdded(stats!)) ? [path] : [];
    const below = listEntries(onDisk(root, path)).flatMap(({ name, isDirectory }) =>
      !isDirectory && spent.has(childOf(path, name)) ? [] : inspect(childOf(path, name), isAdded),
    );
    return below.length === 0 || ((isAdded || isShared(path)) && !isDeep(path)) ? below : [path];
  };
  // What cannot be looked at may be anything.
  const inspect = (path: string, inAddition: boolean): string[] =>
    ifInReach(
      () => ifAllowed(() => visit(path, inAddition)),
      () => undefined,
    ) ?? [path];
  return listDirectory(root)
    .flatMap((name) => inspect(name, false))
    .sort(comparePaths);
}

const holdsContent = (stats: Stats | undefined): boolean =>
  !!stats && (stats.isFile() || stats.isSymbolicLink());

/** Removes a workspace whose record says `removing`, and returns the trash directory that holds `leftovers`, if there are any. */
export async function dismantle(
  repo: Repository,
  registry: Registry,
  record: WorkspaceRecord,
  leftovers: readonly string[],
  trash: string | null = null,
): Promise<string | null> {
  const root = record.path;
  const inTrash = (): string => (trash ??= newTrashDirectory(repo.localDirectory, record.viewId.slice(0, 8)));
  const immovable: string[] = [];
  for (const path of leftovers) {
    for (const directory of ["", ...ancestorsOf(path).reverse(), path])
      unlockDirectory(onDisk(root, directory));
    await moveToTrash(root, inTrash(), path).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      immovable.push(`${root}/${path}`);
    });
  }
  const canGoWhole = immovable.length === 0 && mountPointsIn(root).length === 0;
  if (
    !canGoWhole ||
    ![repo.localDirectory, registry.home].some((own) =>
      removeInBackground(own, root, { hasCompany: record.mounted }),
    )
  )
    removeWhatCanGo(root, immovable);
  // Another user's files, such as a container leaves, can be neither deleted nor moved, but the directory around them can.
  if (lstat(root) && listDirectory(root).length > 0 && mountPointsIn(root).length === 0)
    ifAllowed(() => renameIfSameDisk(root, join(inTrash(), "undeletable")));
  await forgetWorkspace(repo, registry, record);
  return trash;
}

/** The lock keeps `info/exclude` from losing a line that a new view adds meanwhile. */
export function forgetWorkspace(
  repo: Repository,
  registry: Registry,
  record: WorkspaceRecord,
): Promise<void> {
  return repo.writeLock.hold(async () => {
    if (registry.filedAt(record.path)?.viewId !== record.viewId) return;
    showInStatus(repo, record.path);
    registry.forget(record);
  });
}

/** On another file system, it leaves the original for the caller to delete. */
export async function moveToTrash(root: string, trash: string, path: string): Promise<void> {
  makeDirectory(onDisk(trash, dirname(path)));
  if (!renameIfSameDisk(onDisk(root, path), onDisk(trash, path)))
    await copyToTrash(`${root}/${path}`, `${trash}/${path}`);
}

/** Locked directories are opened. Paths that are too long to copy lose their shape, but not their content. */
async function copyToTrash(from: string, to: string): Promise<void> {
  try {
    await copyTree(from, to);
  } catch (error) {
    if (!hasCode(error, "ENAMETOOLONG", "EACCES")) throw error;
    removeOwnTree(to);
    liftDeepDirectories(from);
    await copyTree(from, to);
  }
}

/** The bytes in the files under `root`. */
export function sizeOnDisk(root: string, directory = ""): number {
  return (ifAllowed(() => listDirectory(onDisk(root, directory))) ?? []).reduce((sum, name) => {
    const stats = ifInReach(
      () => ifAllowed(() => lstat(onDisk(root, childOf(directory, name)))),
      () => undefined,
    );
    return sum + (stats?.isDirectory() ? sizeOnDisk(root, childOf(directory, name)) : (stats?.size ?? 0));
  }, 0);
}
