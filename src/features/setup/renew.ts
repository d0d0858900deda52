// A refresh or a grant may change the key of a resumed run's setup. The run then gets the new layer in place of the old.
import { lutimesSync } from "node:fs";
import { isWithin, nameOf, onDisk, parentOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { Contract, WorkspaceRecord } from "../../format/types.js";
import { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { isInside, lstat, makeDirectory } from "../../system/files.js";
import { newTrashDirectory, removeOwnTree } from "../../system/trash.js";
import { writeAdditions, type Additions, type Provided } from "../../workspace/additions.js";
import { readEdits } from "../../workspace/edits.js";
import { divideProvided } from "../../workspace/provided-mounts.js";
import type { Setup } from "../view/presets.js";
import { copyDownloads } from "./downloads.js";
import { addLayer, setupLayer, type SetupLayer } from "./layer.js";
import { moveOut } from "./move-out.js";
import { layerNote, type Terms } from "./views.js";

/** Nothing may be running in the workspace or in its private `home`. An interrupted call can be repeated. */
export async function renewSetup(
  context: Context,
  record: WorkspaceRecord,
  contract: Contract,
  setup: Setup,
  { lease, options, signal, atOwnPath, home }: Terms & { home: string },
): Promise<{ record: WorkspaceRecord; notices: string[] }> {
  const { repo, registry } = context;
  const { baseCommit: commit, scope, branch: unlanded } = contract;
  const layer = await setupLayer(context, lease, { setup, commit, scope, unlanded, options, signal });
  const [old, note] = [record.layer, layerNote(layer, record.layer?.paths ?? [])];
  // A layer that the cache has lost is made again under the same name, which only a mounted view can tell.
  if (!old || (old.root === note.root && (old.madeAt === note.madeAt || !record.mounted)))
    return { record, notices: [] };

  const { edits, baseline } = await readEdits(repo, registry, { record, contract, store: false });
  const edited = edits.map(({ path }) => path);
  renewTimes(record.path, [...baseline.map(({ path }) => path), ...edited]);
  const renewed: WorkspaceRecord = { ...record, layer: note };
  if (record.upper)
    renewed.upper = { ...record.upper, bases: [...new Set([...record.upper.bases, layer.commit])] };
  const notices: string[] = [];
  if (old.root !== note.root) {
    const paths = layer.paths.filter((path) => !edited.some((each) => isWithin(each, path)));
    const terms = { old, scope: new Scope(scope), atOwnPath };
    const trash = await replaceLayer(context, renewed, { ...layer, paths }, terms);
    if (!options.noSandbox) await copyDownloads(layer.directory, home);
    notices.push(
      `The key of its setup has changed, so it gets the new files.${trash ? ` The old ones went to ${printable(trash)}` : ""}`,
    );
  }
  registry.save(renewed);
  return { record: renewed, notices };
}

/** The new layer's build output is younger than the agent's edits, and was not made from them. */
function renewTimes(root: string, sources: readonly string[]): void {
  const now = new Date();
  for (const path of sources)
    inDirectory(root, parentOf(path), { create: false }, (at) => {
      if (lstat(at(nameOf(path)))?.isFile()) lutimesSync(at(nameOf(path)), now, now);
    });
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
