// The objects of a workspace's repository: those of the files that its view shows, and no others. They are packed by
// subtree, so views of any scope share the cached packs, and a new commit renews only the packs that it touches.
import { availableParallelism } from "node:os";
import { allFinished } from "../base/collections.js";
import { sha256 } from "../base/hash.js";
import { ancestorsOf, byPath, childOf } from "../base/paths.js";
import type { IndexEntry } from "../git/index-file.js";
import { writeLooseObjects } from "../git/loose.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, DIRECTORY, GITLINK, type TreeEntry, type TreeFile } from "../git/tree.js";
import { editTree, entryAt } from "../git/tree-walk.js";
import { cutByPath, placeCachedPart, type CopyTarget } from "./cached-part.js";
import { markAsGiven } from "./given-objects.js";
import { ObjectCopier, readFewObjects } from "./object-copier.js";
import type { Projection } from "./projection.js";
import { TreeSizes } from "./tree-sizes.js";
import { storeUnfiltered, type Unfiltered } from "./unfiltered.js";

/** The files in an average pack. Each pack costs two files in every workspace, and each change costs writing one again. */
const PACK_FILES = 600;
/** Where a view is too small for a bundle, a change would otherwise renew the pack of most of it. */
const SMALL_PACK_FILES = 100;
/** The packs of a tree with more files are also cached as one part, which spares reading and dividing it again. */
const BUNDLE_FILES = 3 * PACK_FILES;

export interface ViewContent extends Unfiltered {
  /** The tree of the workspace's commit. */
  tree: string;
}

export interface ObjectTerms {
  /** Use hard links, as `Destination` describes. */
  link?: boolean;
  /** Resolves to a directory that holds the view's files as they were checked out. */
  checkedOut?: () => Promise<string>;
  /** The repository has the objects of an earlier view already, which differs at these paths. */
  changed?: ReadonlySet<string> | undefined;
}

/** `batch` must read every tree of the projection, and have staged those that the database lacks. */
export async function writeViewObjects(
  repo: Repository,
  directory: string,
  batch: ObjectBatch,
  projection: Pick<Projection, "tree" | "attributes">,
  { link, checkedOut, changed }: ObjectTerms = {},
): Promise<ViewContent> {
  const loose = batch.batch();
  const destination = { directory, link };
  const copier = new ObjectCopier(repo);
  const [stored] = await allFinished([
    storeUnfiltered(repo, batch, projection, destination, { checkedOut, changed }),
    changed
      ? addChanged(repo, copier, loose, projection.tree, changed, directory)
      : addAll(repo, copier, batch, projection.tree, destination),
  ]).finally(() => copier.close());
  const edits = stored.unfiltered.map((file) => ({ path: file.path, after: file }));
  const tree = edits.length > 0 ? await editTree(loose, projection.tree, edits) : projection.tree;
  writeLooseObjects(directory, loose);
  // What lies in a layer is never taken for the agent's.
  if (!link) markAsGiven(directory);
  return { ...stored, tree };
}

/** The entries of the workspace's index: those of the view, with `others` put in. Each keeps the stamp of its path. */
export function withEntries(entries: readonly IndexEntry[], others: readonly TreeFile[]): IndexEntry[] {
  const merged = new Map(entries.map((entry) => [entry.path, entry]));
  for (const file of others) merged.set(file.path, { ...file, stamp: merged.get(file.path)?.stamp });
  return [...merged.values()].sort(byPath);
}

type Item = TreeEntry & { path: string; files: number };

async function addAll(
  repo: Repository,
  copier: ObjectCopier,
  batch: ObjectBatch,
  root: string,
  destination: CopyTarget,
): Promise<void> {
  const sizes = new TreeSizes(repo, batch);
  const packFiles = (await sizes.filesIn(root)) <= BUNDLE_FILES ? SMALL_PACK_FILES : PACK_FILES;
  const writeTree = async (top: string, into: CopyTarget): Promise<void> => {
    const loose = batch.batch();
    const items: Item[] = [];
    const bundled: string[] = [];
    const addTree = async (path: string, oid: string): Promise<void> => {
      const files = await sizes.filesIn(oid);
      if (!batch.staged.has(oid)) {
        if (files <= PACK_FILES) return void items.push({ mode: DIRECTORY, oid, path, files });
        if (files > BUNDLE_FILES && path !== "") return void bundled.push(oid);
      }
      const [tree, bytes] = await Promise.all([batch.tree(oid), batch.read(oid, "tree")]);
      loose.add("tree", bytes);
      for (const [name, entry] of tree) {
        if (entry.mode === DIRECTORY) await addTree(childOf(path, name), entry.oid);
        else if (entry.mode !== GITLINK)
          items.push({ mode: entry.mode, oid: entry.oid, path: childOf(path, name), files: 1 });
      }
    };
    const placeBundles = async (): Promise<void> => {
      for (const oid of bundled) {
        await placeCachedPart(repo, sha256(`bundle ${oid}`), into, async (directory) => {
          await writeTree(oid, { directory, link: true });
          return [];
        });
      }
    };
    await addTree("", top);
    const groups = cutByPath(items, ({ files }) => files / packFiles);
    await allFinished([placePacks(repo, copier, batch, groups, into), placeBundles()]);
    writeLooseObjects(into.directory, loose);
  };
  await writeTree(root, destination);
  sizes.save();
}

async function placePacks(
  repo: Repository,
  copier: ObjectCopier,
  batch: ObjectBatch,
  groups: readonly Item[][],
  destination: CopyTarget,
): Promise<void> {
  const objectsIn = async (entry: TreeEntry): Promise<TreeEntry[]> => {
    if (entry.mode !== DIRECTORY) return entry.mode === GITLINK ? [] : [entry];
    return [
      entry,
      ...(await Promise.all(Array.from((await batch.tree(entry.oid)).values(), objectsIn))).flat(),
    ];
  };
  const waiting = groups.values();
  const lane = async (): Promise<void> => {
    for (const group of waiting) {
      await placeCachedPart(repo, sha256(group.map(({ oid }) => oid).join()), destination, async (draft) => {
        await copier.copy(draft, (await Promise.all(group.map(objectsIn))).flat());
        return [];
      });
    }
  };
  await allFinished(Array.from({ length: availableParallelism() }, lane));
}

async function addChanged(
  repo: Repository,
  copier: ObjectCopier,
  loose: ObjectBatch,
  root: string,
  changed: ReadonlySet<string>,
  directory: string,
): Promise<void> {
  const blobs: TreeEntry[] = [];
  for (const path of new Set(["", ...[...changed].flatMap((file) => [file, ...ancestorsOf(file)])])) {
    const entry = await entryAt(loose, root, path);
    if (asDirectory(entry)) loose.add("tree", await loose.read(entry!.oid, "tree"));
    else if (entry && entry.mode !== GITLINK) blobs.push(entry);
  }
  // A pack for each refresh would soon slow the agent's Git.
  const few = await readFewObjects(repo, blobs);
  if (few) loose.absorb(few);
  else await copier.copy(directory, blobs);
}
