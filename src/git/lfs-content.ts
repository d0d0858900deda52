// A pointer of Git LFS is worth nothing without its content, which lies outside Git's objects.
import { constants, copyFileSync, linkSync } from "node:fs";
import { dirname, join } from "node:path";
import { mapInChunks } from "../base/collections.js";
import { hasCode, NothingLanded } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { listSome } from "../base/text.js";
import { listDirectory, lstat, makeDirectory, remove } from "../system/files.js";
import { isRefusal } from "../system/trash.js";
import { ATTRIBUTES_FILE, attributesOf, ruleFilesAbove } from "./convert.js";
import { hasLfs, keepLfs, lfsObjectOf, lfsObjectPath, lfsObjectsIn, lfsStore, usesLfs } from "./lfs.js";
import type { Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import { isRegular } from "./tree.js";
import { diffTrees, type FileEdit } from "./tree-walk.js";

export interface Pointer {
  path: string;
  oid: string;
  /** The SHA-256 of the content. */
  content: string;
}

const keptDirectory = (repo: Repository): string => join(repo.localDirectory, "lfs");

const waitingDirectory = (repo: Repository): string => join(repo.localDirectory, "lfs-waiting");

const mayHoldLfs = (repo: Repository): boolean => usesLfs(repo) || lstat(lfsStore(repo)) !== undefined;

/** The files that `edits` write and that read as pointers. */
async function pointersAmong(repo: Repository, edits: readonly FileEdit[]): Promise<Pointer[]> {
  if (!mayHoldLfs(repo)) return [];
  const found = await mapInChunks(edits, async ({ path, after }) => {
    const size = after && isRegular(after) ? await repo.objects.sizeOf(after.oid) : undefined;
    const target = size === undefined ? undefined : await lfsObjectOf(repo.objects, after!.oid, size);
    return target ? [{ path, oid: after!.oid, content: target.oid }] : [];
  });
  return found.flat();
}

/** The pointers that `tree` brings to the commit `base`. */
export async function pointersOf(repo: Repository, tree: string, base: string): Promise<Pointer[]> {
  if (!mayHoldLfs(repo)) return [];
  return pointersAmong(repo, await diffTrees(repo.objects, await repo.objects.treeOf(base), tree));
}

/** A second name costs no space. Only a store on another file system needs a copy. */
function duplicate(from: string, to: string): void {
  makeDirectory(dirname(to));
  try {
    linkSync(from, to);
  } catch (error) {
    if (!hasCode(error, "EEXIST")) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  }
}

function hold(repo: Repository, directory: string, contents: readonly string[]): void {
  for (const content of contents.filter((oid) => hasLfs(repo, oid)))
    duplicate(lfsObjectPath(repo, content), join(directory, content));
}

async function restore(repo: Repository, directory: string): Promise<void> {
  for (const content of listDirectory(directory).filter((name) => !hasLfs(repo, name))) {
    await repo.withScratch(async (draft) => {
      duplicate(join(directory, content), draft);
      keepLfs(repo, content, draft);
    });
  }
}

/** `git lfs prune` does not know our refs, so a changeset holds on to its content in a directory of its own. */
export const holdLfsContent = (repo: Repository, changesetId: string, pointers: readonly Pointer[]): void =>
  hold(
    repo,
    join(keptDirectory(repo), changesetId),
    pointers.map(({ content }) => content),
  );

/** Puts back into the store what `git lfs prune` has taken from a changeset. */
export const restoreLfsContent = (repo: Repository, changesetId: string): Promise<void> =>
  restore(repo, join(keptDirectory(repo), changesetId));

/** What has landed is also on none of the user's refs while `branch` waits to move to `landed`. Null ends the wait. */
export async function holdWaitingContent(
  repo: Repository,
  branch: string,
  landed: string | null,
): Promise<void> {
  const directory = join(waitingDirectory(repo), sha256(branch));
  if (!landed) return remove(directory);
  if (!lstat(lfsStore(repo))) return;
  const waiting = await lfsObjectsIn(repo, [landed], [branch]);
  hold(
    repo,
    directory,
    waiting.map(({ oid }) => oid),
  );
}

/** Puts back what `git lfs prune` has taken from such landings. Views, checkouts and transfers all need it. */
export async function restoreWaitingContent(repo: Repository): Promise<void> {
  try {
    for (const name of listDirectory(waitingDirectory(repo)))
      await restore(repo, join(waitingDirectory(repo), name));
  } catch (error) {
    // Someone who may only read the repository can still use it.
    if (!isRefusal(error)) throw error;
  }
}

/** Lets go of the content of each changeset that `isKept` denies. */
export async function releaseLfsContent(
  repo: Repository,
  isKept: (changesetId: string) => Promise<boolean>,
): Promise<void> {
  for (const id of listDirectory(keptDirectory(repo)))
    if (!(await isKept(id))) remove(join(keptDirectory(repo), id));
}

/** Those of `pointers` whose content is not here. A file that `tree` does not give to Git LFS is only text. */
async function withoutContent(
  repo: Repository,
  objects: Objects,
  tree: string,
  pointers: readonly Pointer[],
): Promise<Pointer[]> {
  const lacking = pointers.filter(({ content }) => !hasLfs(repo, content));
  if (lacking.length === 0) return [];
  const paths = lacking.map(({ path }) => path);
  const known = await ruleFilesAbove(objects, tree, ATTRIBUTES_FILE, paths);
  const attributes = await attributesOf(repo, undefined, paths, { known, names: ["filter"] });
  return lacking.filter(({ path }) => attributes.get(path)?.filter === "lfs");
}

/** Those of `pointers`, which `commit` holds, that no remote's branch has. A push sends the content along. */
async function unpublished(repo: Repository, commit: string, pointers: Pointer[]): Promise<Pointer[]> {
  if (pointers.length === 0) return [];
  const published = [...(await repo.refs.list("refs/remotes/")).values()];
  const onlyHere = new Set((await lfsObjectsIn(repo, [commit], published)).map(({ oid }) => oid));
  return pointers.filter(({ content }) => onlyHere.has(content));
}

/** The paths among the `pointers` of `commit` whose content is neither here nor known to be on a server. */
export async function lostLfsFiles(
  repo: Repository,
  commit: string,
  pointers: readonly Pointer[],
): Promise<string[]> {
  if (!mayHoldLfs(repo)) return [];
  const lacking = await withoutContent(repo, repo.objects, await repo.objects.treeOf(commit), pointers);
  return (await unpublished(repo, commit, lacking)).map(({ path }) => path).sort();
}

interface Arrival {
  parent: string;
  tree: string;
  /** What leads from the commit `parent` to `tree`. */
  edits: readonly FileEdit[];
  /** The stored commit that the edits come from, which may have been fetched without its content. */
  fetched?: string | undefined;
}

/** Refuses a landing that brings a pointer which leads nowhere. */
export async function requireLfsContent(
  repo: Repository,
  objects: Objects,
  { parent, tree, edits, fetched }: Arrival,
): Promise<void> {
  const lacking = await withoutContent(repo, objects, tree, await pointersAmong(repo, edits));
  if (lacking.length === 0) return;
  // A pointer that is only moved or copied is no worse than it was: its content may be on the server.
  const files = await diffTrees(objects, undefined, await objects.treeOf(parent));
  const present = new Set(files.map(({ after }) => after!.oid));
  const strangers = lacking.filter(({ oid }) => !present.has(oid));
  const paths = (fetched ? await unpublished(repo, fetched, strangers) : strangers).map(({ path }) => path);
  if (paths.length === 0) return;
  throw new NothingLanded(
    "E_CORRUPT",
    `These files are Git LFS pointers whose content is not in this repository: ${listSome(paths)}.`,
    "If a server has the content, get it with `git lfs fetch --all`. Otherwise put the real files in place, and collect or stage them again.",
    { paths },
  );
}
