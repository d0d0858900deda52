// Gives a view or a resumed run what its setup makes.
import { join, relative } from "node:path";
import type { Context } from "../../context/context.js";
import type { Contract, RunOptions, WorkspaceRecord } from "../../format/types.js";
import { isInside, lstat } from "../../system/files.js";
import { filesOf, type CacheLease } from "../../workspace/cache-lease.js";
import type { PlannedView } from "../view/create.js";
import type { Setup } from "../view/presets.js";
import { addLayer, setupLayer, type SetupLayer } from "./layer.js";

interface Terms {
  lease: CacheLease;
  options: RunOptions;
  signal?: AbortSignal | undefined;
}

/** `atOwnPath` says whether the view's user will find it at the repository's own path. */
export async function setUpView(
  context: Context,
  { setup, request, additions, contents }: PlannedView,
  { lease, options, signal, atOwnPath }: Terms & { atOwnPath: boolean },
): Promise<SetupLayer> {
  const { baseCommit: commit, scope, branch: unlanded } = request;
  const layer = await setupLayer(context, lease, { setup, commit, scope, unlanded, options, signal });
  contents.record.uncollected = contents.record.uncollected.concat(addLayer(additions, layer, { atOwnPath }));
  contents.warnings.push(...layer.warnings);
  return layer;
}

/** A mounted workspace has its layer in the cache, which may have lost it, and a refresh may have changed its key. */
export async function renewSetup(
  context: Context,
  record: WorkspaceRecord,
  { baseCommit: commit, scope, branch: unlanded }: Contract,
  setup: Setup,
  { lease, options, signal }: Terms,
): Promise<WorkspaceRecord> {
  const { upper } = record;
  const old = upper?.setup;
  if (old === undefined) return record;
  const layer = await setupLayer(context, lease, { setup, commit, scope, unlanded, options, signal });
  const root = filesOf(layer.directory);
  if (root === old) return record;
  const overlaid = upper!.overlaid
    .map(({ path, source }) => ({
      path,
      source: isInside(source, old) ? join(root, relative(old, source)) : source,
    }))
    .filter(({ source }) => !isInside(source, root) || lstat(source)?.isDirectory());
  const bases = [...new Set([...upper!.bases, layer.commit])];
  const renewed = { ...record, upper: { ...upper!, setup: root, overlaid, bases } };
  context.registry.save(renewed);
  return renewed;
}
