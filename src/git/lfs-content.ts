// A pointer of Git LFS is worth nothing without its content, which lies outside Git's objects.
import { mapInChunks } from "../base/collections.js";
import { NothingLanded } from "../base/errors.js";
import { listSome } from "../base/text.js";
import { lstat } from "../system/files.js";
import { attributesOf, hashFiles, ruleFilesAbove } from "./convert.js";
import { hasLfs, lfsObjectOf, lfsObjectsIn, lfsStore, usesLfs } from "./lfs.js";
import { holdForAWhile } from "./lfs-holds.js";
import type { Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import { ATTRIBUTES_FILE, isRegular, type TreeFile } from "./tree.js";
import { diffTrees, type FileEdit } from "./tree-walk.js";

export interface Pointer {
  path: string;
  oid: string;
  /** The SHA-256 of the content. */
  content: string;
}

const mayHoldLfs = (repo: Repository): boolean => usesLfs(repo) || lstat(lfsStore(repo)) !== undefined;

/** A landing knows the size of each file that it has read. */
type SizedEdit = FileEdit & { after: { size?: number } | null };

/** The files that `edits` write and that read as pointers. */
async function pointersAmong(repo: Repository, edits: readonly SizedEdit[]): Promise<Pointer[]> {
  if (!mayHoldLfs(repo)) return [];
  const found = await mapInChunks(edits, async ({ path, after }) => {
    const size = after && isRegular(after) ? after.size || (await repo.objects.sizeOf(after.oid)) : undefined;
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

export const contentsOf = (pointers: readonly Pointer[]): string[] => pointers.map(({ content }) => content);

/** Returns those of `pointers` whose content is nowhere. */
function holdPointers(repo: Repository, pointers: readonly Pointer[]): Pointer[] {
  const missing = new Set(holdForAWhile(repo, contentsOf(pointers)));
  return pointers.filter(({ content }) => missing.has(content));
}

/** Stores files as `hashFiles` does, and keeps their content from a prune, which may even take it before this can. */
export async function storeFiles(
  repo: Repository,
  directory: string,
  paths: readonly string[],
  known: readonly TreeFile[],
): Promise<TreeFile[]> {
  const files = await hashFiles(repo, directory, paths, { known, store: true });
  if (!lstat(lfsStore(repo))) return files;
  const edits = files.map((file) => ({ path: file.path, after: file }));
  const pruned = holdPointers(repo, await pointersAmong(repo, edits));
  const again = pruned.map(({ path }) => path);
  await hashFiles(repo, directory, again, { known, store: true });
  holdPointers(repo, pruned);
  return files;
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
  /** The edits that turn the commit `parent` into `tree`. */
  edits: readonly SizedEdit[];
  /** The stored commit that the edits come from, which may have been fetched without its content. */
  fetched?: string | undefined;
}

/** Refuses a landing that brings a pointer whose content cannot be found. */
export async function requireLfsContent(
  repo: Repository,
  objects: Objects,
  { parent, tree, edits, fetched }: Arrival,
): Promise<void> {
  const lacking = await withoutContent(
    repo,
    objects,
    tree,
    holdPointers(repo, await pointersAmong(repo, edits)),
  );
  if (lacking.length === 0) return;
  // A pointer that is only moved or copied was there before, and its content may be on the server.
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
