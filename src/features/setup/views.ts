// Gives a new view what its setup makes.
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import type { RunOptions, WorkspaceRecord } from "../../format/types.js";
import { lstat } from "../../system/files.js";
import { filesOf, type CacheLease } from "../../workspace/cache-lease.js";
import type { PlannedView } from "../view/create.js";
import { addLayer, setupLayer, type SetupLayer } from "./layer.js";
import { SETUP_RECORD } from "./make.js";

export interface Terms {
  lease: CacheLease;
  options: RunOptions;
  signal?: AbortSignal | undefined;
  /** Whether the view's user will find it at the repository's own path. */
  atOwnPath: boolean;
}

export async function setUpView(
  context: Context,
  { setup, request, additions, contents }: PlannedView,
  { lease, options, signal, atOwnPath }: Terms,
): Promise<SetupLayer> {
  const { baseCommit: commit, scope, branch: unlanded } = request;
  const layer = await setupLayer(context, lease, { setup, commit, scope, unlanded, options, signal });
  const paths = addLayer(additions, layer, { atOwnPath });
  contents.record.uncollected = contents.record.uncollected.concat(paths);
  contents.record.layer = layerNote(layer, paths);
  contents.warnings.push(...layer.warnings);
  return layer;
}

/** What a workspace's record says of the layer whose `paths` it has. */
export const layerNote = (
  { setup, sources, directory }: SetupLayer,
  paths: string[],
): NonNullable<WorkspaceRecord["layer"]> => ({
  setup,
  sources,
  root: filesOf(directory),
  madeAt: lstat(join(directory, SETUP_RECORD))!.mtimeMs,
  paths,
});
