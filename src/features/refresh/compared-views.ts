// The two views between which a refresh goes. For a mounted view, knowing them costs only as much as they differ.
import { comparePaths } from "../../base/paths.js";
import type { Context } from "../../context/context.js";
import type { Contract, LayerRecord, WorkspaceRecord } from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import type { ObjectBatch } from "../../git/objects.js";
import { asFile, type TreeFile } from "../../git/tree.js";
import { diffTrees, entryAt, type FileEdit } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { withLease } from "../../workspace/cache-lease.js";
import { baselineOf } from "../../workspace/edits.js";
import { treesOf } from "../../workspace/layer-plan.js";
import { Layers } from "../../workspace/layers.js";
import { project, type Projection } from "../../workspace/projection.js";

type Basis = Pick<Contract, "baseCommit" | "scope">;
type Outline = Pick<Projection, "tree" | "attributes" | "outerRules">;

/** Of a mounted view, the lists hold only the files that differ, have landed or were copied into its directory. */
export interface ComparedViews {
  /** It reads the trees of both. */
  batch: ObjectBatch;
  /** The files of the earlier view, with their stamps. */
  baseline: readonly IndexEntry[];
  /** The files of the new view. */
  files: readonly TreeFile[];
  next: Outline;
  /** What the layers of a mounted view held. */
  inLayers?: Outline;
}

export async function compareViews(
  context: Context,
  record: WorkspaceRecord,
  [contract, successor]: [Contract, Basis],
  landed: readonly FileEdit[],
): Promise<ComparedViews> {
  const { repo, registry } = context;
  if (!record.mounted) {
    const batch = repo.objects.batch();
    const next = await project(batch, await batch.treeOf(successor.baseCommit), new Scope(successor.scope));
    return { batch, baseline: await baselineOf(repo, registry, contract), files: next.files, next };
  }
  const [inLayers, next] = [await describe(context, contract), await describe(context, successor)];
  const batch = treesOf(repo, inLayers, next);
  const copies = new Map(registry.baseline(record.viewId)?.map((copy) => [copy.path, copy]));
  const changes = [...(await diffTrees(batch, inLayers.tree, next.tree)), ...landed];
  const paths = [...new Set([...copies.keys(), ...changes.map(({ path }) => path)])].sort(comparePaths);
  const filesIn = async (tree: string): Promise<TreeFile[]> => {
    const files: TreeFile[] = [];
    for (const path of paths) {
      const file = asFile(await entryAt(batch, tree, path));
      if (file) files.push({ path, mode: file.mode, oid: file.oid });
    }
    return files;
  };
  const baseline = (await filesIn(inLayers.tree)).map((file) => copies.get(file.path) ?? file);
  return { batch, baseline, files: await filesIn(next.tree), next, inLayers };
}

async function describe({ repo }: Context, { baseCommit, scope }: Basis): Promise<LayerRecord> {
  return withLease(repo, async (lease) => {
    const layers = Layers.of(repo, lease, new Scope(scope));
    return layers.describe(await repo.objects.treeOf(baseCommit), await layers.latest());
  });
}
