// What a view shows, in the form that a layer records, and what a layer must hold to turn one view into another.
import { AwbsError, catching } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { ancestorsOf, byPath, comparePaths, isWithin, nameOf, parentOf } from "../base/paths.js";
import { FORMAT_VERSION, type LayerRecord, type ScopeRules } from "../format/types.js";
import { ruleFilesAbove } from "../git/convert.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, ATTRIBUTES_FILE, type TreeFile } from "../git/tree.js";
import { diffTrees, editTree, entryAt, listFiles, type FileChange } from "../git/tree-walk.js";
import { fromContractPath, type Scope } from "../scope/scope.js";
import { IGNORE_FILE, type Projection } from "./projection.js";

/** Equal for scopes that show the same paths, whichever of them they may write. */
export function selectionOf({ read, write, readGlob, writeGlob, ...hiding }: ScopeRules): string {
  const named = new Set([...read, ...write].map(fromContractPath));
  const outermost = [...named].filter((path) => !ancestorsOf(path).some((above) => named.has(above)));
  return hashJson([named.has("") ? "all" : [outermost.sort(), readGlob, writeGlob], hiding]).slice(0, 32);
}

/** A reader of the trees of `views`. It has staged those that the database may lack. */
export function treesOf(repo: Repository, ...views: LayerRecord[]): ObjectBatch {
  const batch = repo.objects.batch();
  for (const { ownTrees } of views)
    for (const tree of ownTrees) batch.add("tree", Buffer.from(tree, "base64"));
  return batch;
}

export async function describeProjection(
  batch: ObjectBatch,
  baseTree: string,
  { tree, attributes, outerRules, files }: Projection,
): Promise<LayerRecord> {
  const ownTrees = await treesThatDiffer(batch, baseTree, tree);
  return {
    formatVersion: FORMAT_VERSION,
    baseTree,
    tree,
    ownTrees,
    attributes,
    outerRules,
    files: files.length,
  };
}

/** Brings the description of a view to another base, at the cost of what has changed. Undefined where it cannot. */
export async function describeLater(
  repo: Repository,
  earlier: LayerRecord,
  baseTree: string,
  scope: Scope,
): Promise<LayerRecord | undefined> {
  const enter = (directory: string): boolean => scope.reaches(directory);
  const all = await unlessPruned(diffTrees(repo.objects, earlier.baseTree, baseTree, { enter }));
  const isRule = ({ path }: FileChange): boolean =>
    nameOf(path) === ATTRIBUTES_FILE || (nameOf(path) === IGNORE_FILE && !scope.shows(path));
  if (!all || all.some(isRule)) return undefined;
  const changes = all.filter(({ path }) => scope.shows(path));
  const batch = treesOf(repo, earlier);
  const tree = await editTree(batch, earlier.tree, changes);
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  const [attributes, ignores] = [
    await ruleFilesAbove(repo.objects, baseTree, ATTRIBUTES_FILE, added),
    await ruleFilesAbove(repo.objects, baseTree, IGNORE_FILE, added),
  ];
  const outer = [...attributes, ...ignores].filter(({ path }) => !scope.shows(path));
  return {
    formatVersion: FORMAT_VERSION,
    baseTree,
    tree,
    ownTrees: await treesThatDiffer(batch, baseTree, tree),
    attributes: await thoseThatGovern(batch, tree, [...earlier.attributes, ...attributes]),
    outerRules: await thoseThatGovern(batch, tree, [...earlier.outerRules, ...outer]),
    files: earlier.files + added.length - changes.filter(({ after }) => !after).length,
  };
}

/** Undefined when Git has pruned a tree that `work` reads, as it may that of a check which never landed. */
export async function unlessPruned<T>(work: Promise<T>): Promise<T | undefined> {
  const result = await catching(work, "E_CORRUPT");
  return result instanceof AwbsError ? undefined : result;
}

/** The rule files of the directories that `tree` has, once each, topmost first. */
async function thoseThatGovern(batch: ObjectBatch, tree: string, rules: TreeFile[]): Promise<TreeFile[]> {
  const found = new Map<string, TreeFile>();
  for (const file of rules)
    if (asDirectory(await entryAt(batch, tree, parentOf(file.path)))) found.set(file.path, file);
  const place = ({ path }: TreeFile): string => path.slice(0, -nameOf(path).length);
  return [...found.values()].sort((a, b) => comparePaths(place(a), place(b)) || byPath(a, b));
}

/** In base64, the trees below `tree` that the tree `base` does not have at the same path. */
async function treesThatDiffer(
  batch: ObjectBatch,
  base: string | undefined,
  tree: string,
): Promise<string[]> {
  if (tree === base) return [];
  const [whole, shown] = [await batch.tree(base), await batch.tree(tree)];
  const found = [[(await batch.read(tree, "tree")).toString("base64")]];
  for (const [name, entry] of shown)
    if (asDirectory(entry)) found.push(await treesThatDiffer(batch, asDirectory(whole.get(name)), entry.oid));
  return found.flat();
}

/** The directories in which the same object may give other bytes in the two views, since their attributes differ. */
function directoriesWithOtherAttributes(one: readonly TreeFile[], other: readonly TreeFile[]): string[] {
  const only = (these: readonly TreeFile[], those: readonly TreeFile[]): string[] => {
    const known = new Map(those.map(({ path, oid }) => [path, oid]));
    return these.filter(({ path, oid }) => known.get(path) !== oid).map(({ path }) => parentOf(path));
  };
  const all = [...new Set([...only(one, other), ...only(other, one)])];
  return all.filter((directory) => !all.some((above) => above !== directory && isWithin(directory, above)));
}

/** The files to write and to delete over the view `from`, sorted by path. With `scope`, deletions outside it are left out. */
export async function changesOver(
  batch: ObjectBatch,
  from: LayerRecord | undefined,
  to: LayerRecord,
  scope?: Scope,
): Promise<Pick<FileChange, "path" | "after">[]> {
  const enter = (directory: string): boolean => scope?.reaches(directory) ?? true;
  const changes = await diffTrees(batch, from?.tree, to.tree, { enter });
  const converted = from ? directoriesWithOtherAttributes(from.attributes, to.attributes) : [];
  if (converted.length === 0) return changes;
  const all = new Map(changes.map(({ path, after }) => [path, after]));
  for (const directory of converted)
    for (const { path, ...file } of await listFiles(
      batch,
      asDirectory(await entryAt(batch, to.tree, directory)),
    ))
      all.set(directory ? `${directory}/${path}` : path, file);
  return Array.from(all, ([path, after]) => ({ path, after })).sort(byPath);
}
