// Brings the cached layers of a view up to its base commit, and prepares the upper directory that goes over them.
import { join } from "node:path";
import { AwbsError, catching } from "../base/errors.js";
import { nameOf, parentOf } from "../base/paths.js";
import { FORMAT_VERSION, type ViewManifest, type WorkspaceRecord } from "../format/types.js";
import { ATTRIBUTES_FILE } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY } from "../git/tree.js";
import { diffTrees, type FileChange } from "../git/tree-walk.js";
import { Scope } from "../scope/scope.js";
import { makeDirectory } from "../system/files.js";
import { layerRoot, type Layer, type LayerLease } from "./layer-cache.js";
import { writeChangedLayer, writeWholeLayer, type LayerTerms } from "./layer-writing.js";
import { writeManifest } from "./manifest.js";
import { writeOwnRepository } from "./own-repository.js";
import { shownFiles } from "./projection.js";
import { familyOf } from "./snapshots.js";

/** Each layer slows the look-up of a name. Past this many, those above the lowest become one. */
const MAX_LAYERS = 16;
/** Past this share of the view, or for a small view this number of files, the stack starts afresh. */
const MAX_CHANGED_SHARE = 0.2;
const FEW_CHANGES = 200;

/** Below this a copy costs little, and in a copy any directory can be renamed. */
const MIN_FILES = 1000;

export async function shouldMount(
  { objects }: Repository,
  { baseCommit, scope }: ViewManifest,
): Promise<boolean> {
  const top = { mode: DIRECTORY, oid: await objects.treeOf(baseCommit) } as const;
  return (await shownFiles(objects, new Scope(scope), "", top, MIN_FILES)).length >= MIN_FILES;
}

/** Fills the claimed directory of `record` as an upper directory. Returns the layers under it, topmost first. */
export async function prepareMount(
  repo: Repository,
  lease: LayerLease,
  record: WorkspaceRecord,
  manifest: ViewManifest,
  time: string,
): Promise<Layer[]> {
  const { baseCommit } = manifest;
  const scope = new Scope(manifest.scope);
  const terms = { baseCommit, time, record, scope, baseTree: await repo.objects.treeOf(baseCommit) };
  const stack = await currentStack(repo, lease, terms);
  if (record.git !== "none") {
    const { tree, outerRules } = stack[0]!;
    const projection = { tree, outerRules, files: [], sharedTrees: [], attributes: [] };
    await writeOwnRepository(repo, join(record.path, ".git"), {
      ...terms,
      projection,
      batch: repo.objects.batch(),
    });
  }
  for (const path of scope.writePaths) makeDirectory(join(record.path, parentOf(path)));
  writeManifest(record.path, manifest);
  return stack;
}

async function currentStack(repo: Repository, lease: LayerLease, terms: LayerTerms): Promise<Layer[]> {
  const family = familyOf(repo, terms.scope.rules, [terms.record.git, lease.epoch]);
  const found = await lease.take(family);
  if (found[0]?.baseTree === terms.baseTree) return found;
  const wanted = found.length < MAX_LAYERS ? found : found.slice(-1);
  const changes = wanted[0] && (await changesSince(repo, wanted[0], terms));
  const below = changes ? wanted : [];
  return repo.withScratch(async (draft) => {
    const content = changes
      ? await writeChangedLayer(repo, layerRoot(draft), terms, below, changes)
      : await writeWholeLayer(repo, layerRoot(draft), terms);
    const names = below.map(({ name }) => name);
    return lease.add(draft, { formatVersion: FORMAT_VERSION, family, below: names, ...content }, below);
  });
}

/** What the view shows of the changes since `layer`; undefined when it is better written anew. */
async function changesSince(
  { objects }: Repository,
  layer: Layer,
  { baseTree, scope }: LayerTerms,
): Promise<FileChange[] | undefined> {
  const enter = (directory: string): boolean => scope.reaches(directory);
  const all = await catching(diffTrees(objects, layer.baseTree, baseTree, { enter }), "E_CORRUPT");
  // Other attributes may give any file other bytes.
  if (all instanceof AwbsError || all.some(({ path }) => nameOf(path) === ATTRIBUTES_FILE)) return undefined;
  const changes = all.filter(({ path }) => scope.shows(path));
  const most = Math.max(FEW_CHANGES, layer.files * MAX_CHANGED_SHARE);
  return layer.changed + changes.length <= most ? changes : undefined;
}
