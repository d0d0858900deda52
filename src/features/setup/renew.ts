// A refresh or a grant may change the key of a workspace's setup. The workspace then gets the new layer in place of the old.
import { lutimesSync } from "node:fs";
import { isWithin, nameOf, onDisk, parentOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { Contract, RefreshReport, WorkspaceRecord } from "../../format/types.js";
import { requireView } from "../../ledger/views.js";
import { runtimesOf } from "../../sandbox/runtimes.js";
import { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { isInside, lstat, makeDirectory } from "../../system/files.js";
import { newTrashDirectory, removeOwnTree } from "../../system/trash.js";
import { writeAdditions, type Additions, type Provided } from "../../workspace/additions.js";
import { withLease } from "../../workspace/cache-lease.js";
import { readEdits } from "../../workspace/edits.js";
import { divideProvided } from "../../workspace/provided-mounts.js";
import { giveDownloads } from "../job/downloads.js";
import type { Setup } from "../view/presets.js";
import { setupScope, sourcesKey } from "./key.js";
import { addLayer, setupLayer, type SetupLayer } from "./layer.js";
import { moveOut } from "./move-out.js";
import { layerNote, type Terms } from "./views.js";

/** Nothing may be running in the workspace or in its private `home`. An interrupted call can be repeated. */
export async function renewSetupOfRun(
  context: Context,
  record: WorkspaceRecord,
  contract: Contract,
  { lease, options, signal, atOwnPath, home }: Terms & { home: string },
): Promise<{ record: WorkspaceRecord; notices: string[] }> {
  if (!record.layer) return { record, notices: [] };
  const layer = await setupLayer(context, lease, {
    ...requestFor(record.layer.setup, contract),
    options,
    signal,
  });
  const { renewed, replaced } = await takeLayer(context, record, contract, layer, { atOwnPath });
  if (!replaced) return { record: renewed, notices: [] };
  if (!options.noSandbox) await giveDownloads(layer.directory, home, renewed);
  const whereabouts = replaced.trash ? ` The old ones went to ${printable(replaced.trash)}` : "";
  return {
    record: renewed,
    notices: [`The key of its setup has changed, so it gets the new files.${whereabouts}`],
  };
}

/** For a workspace from `view create`, which has a copy of its layer. An interrupted call can be repeated. */
export async function renewSetupOfView(
  context: Context,
  record: WorkspaceRecord,
): Promise<RefreshReport["setup"]> {
  const { repo, registry, ledger } = context;
  const { setup, sources } = record.layer!;
  const { contract } = await requireView((await ledger.read()).state, record.viewId);
  const tree = await repo.objects.treeOf(contract.baseCommit);
  const key = await sourcesKey(repo, tree, setupScope(contract.scope), setup, runtimesOf(repo.env));
  if (key === sources) return undefined;
  return withLease(repo, async (lease) => {
    const layer = await setupLayer(context, lease, { ...requestFor(setup, contract), options: {} });
    return repo.writeLock.hold(async () => {
      // Another command may have refreshed or removed the workspace while the setup ran.
      const current = registry.filedAt(record.path);
      if (current?.viewId !== record.viewId || current.removing) return undefined;
      return (await takeLayer(context, current, contract, layer, { atOwnPath: false })).replaced;
    });
  });
}

const requestFor = (setup: Setup, { baseCommit, scope, branch }: Contract) => ({
  setup,
  commit: baseCommit,
  scope,
  unlanded: branch,
});

async function takeLayer(
  context: Context,
  record: WorkspaceRecord,
  contract: Contract,
  layer: SetupLayer,
  { atOwnPath }: { atOwnPath: boolean },
): Promise<{ renewed: WorkspaceRecord; replaced?: RefreshReport["setup"] }> {
  const old = record.layer!;
  const note = layerNote(layer, old.paths);
  // A layer that the cache has lost is made again under the same name, which only a mounted view can tell.
  if (old.root === note.root && (old.madeAt === note.madeAt || !record.mounted)) return { renewed: record };

  const edited = await renewSources(context, record, contract);
  const renewed: WorkspaceRecord = { ...record, layer: note };
  if (record.upper)
    renewed.upper = { ...record.upper, bases: [...new Set([...record.upper.bases, layer.commit])] };
  const paths = layer.paths.filter((path) => !edited.some((each) => isWithin(each, path)));
  const terms = { old, scope: new Scope(contract.scope), atOwnPath };
  const replaced =
    old.root === note.root
      ? undefined
      : { trash: (await replaceLayer(context, renewed, { ...layer, paths }, terms)) ?? null };
  context.registry.save(renewed);
  return { renewed, replaced };
}

/**
 * Gives the workspace's sources the present time, so that no build trusts output that was made from other content.
 * Returns the paths that the agent has edited.
 */
export async function renewSources(
  { repo, registry }: Context,
  record: WorkspaceRecord,
  contract: Contract,
): Promise<string[]> {
  const { edits, baseline } = await readEdits(repo, registry, { record, contract, store: false });
  const now = new Date();
  for (const { path } of [...baseline, ...edits])
    inDirectory(record.path, parentOf(path), { create: false }, (at) => {
      if (lstat(at(nameOf(path)))?.isFile()) lutimesSync(at(nameOf(path)), now, now);
    });
  return edits.map(({ path }) => path);
}

/** Changes `record` to fit, and returns the trash directory if the workspace held any of the old files. */
async function replaceLayer(
  { repo }: Context,
  record: WorkspaceRecord,
  layer: SetupLayer,
  { old, scope, atOwnPath }: { old: { root: string; paths: string[] }; scope: Scope; atOwnPath: boolean },
): Promise<string | undefined> {
  const { path: root, upper } = record;
  const outdated = new Set(old.paths);
  const others = record.uncollected.filter((path) => !outdated.has(path));
  const provided = others.map((path): Provided => ({ path, source: path }));
  const additions: Additions = { provided, written: new Map(), scope };
  const paths = addLayer(additions, layer, { atOwnPath });
  additions.provided = provided.slice(others.length);

  let trash: string | undefined;
  for (const path of new Set([...record.uncollected.filter((each) => outdated.has(each)), ...paths])) {
    const stats = inDirectory(root, parentOf(path), { create: false }, (at) => lstat(at(nameOf(path))));
    if (!stats) continue;
    if (!stats.isCharacterDevice())
      await moveOut(
        root,
        (trash ??= newTrashDirectory(repo.localDirectory, record.viewId.slice(0, 8))),
        path,
      );
    removeOwnTree(`${root}/${path}`);
  }

  const { overlaid, toCopy } = upper
    ? divideProvided(repo, additions, upper.copied)
    : { overlaid: [], toCopy: additions.provided };
  // The agent may have left a link or a file on the way.
  const hasPlace = ({ path }: Provided): boolean =>
    !!inDirectory(root, parentOf(path), { create: true }, () => true);
  await writeAdditions(root, { ...additions, provided: toCopy.filter(hasPlace) });
  for (const { path } of overlaid.filter(hasPlace)) makeDirectory(onDisk(root, path));

  record.uncollected = [...others, ...paths];
  record.layer = layerNote(layer, paths);
  if (upper) {
    upper.setup = record.layer.root;
    upper.overlaid = [...upper.overlaid.filter(({ source }) => !isInside(source, old.root)), ...overlaid];
  }
  return trash;
}
