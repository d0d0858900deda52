// From a filled workspace to the script and the environment that start its command.
import { join } from "node:path";
import { parseAddress } from "../../rpc/address.js";
import { AwbsError } from "../../base/errors.js";
import { formatNumber } from "../../base/text.js";
import type { ErrorReport, RunOptions, ViewManifest, WorkspaceRecord } from "../../format/types.js";
import { withoutGitLocation } from "../../git/run.js";
import { listWorkTrees } from "../../git/worktrees.js";
import { allowedVariables, chosenVariables, pathsNamedIn } from "../../sandbox/environment.js";
import type { Openings } from "../../sandbox/profiles.js";
import { planReach, type Guarded } from "../../sandbox/reach.js";
import { readOnlyPaths } from "../../sandbox/read-only.js";
import { confined, unconfined, type Start } from "../../sandbox/script.js";
import { lstat } from "../../system/files.js";
import { entryAt } from "../../git/tree-walk.js";
import { DIRECTORY } from "../../git/tree.js";
import type { Layer } from "../../workspace/layer-cache.js";
import { treesOf } from "../../workspace/layer-writing.js";
import { MOUNT_POINT, stageOverlay } from "../../workspace/overlay.js";
import { serviceAddress } from "../../context/authority-route.js";
import type { Context } from "../../context/context.js";

/** Where a sandboxed command finds a view that was given no directory, so that AWBS_HOME need not show. */
const DEFAULT_PLACE = "/run/workspace";
/** Each is a mount, and each mount takes longer than the one before. */
const MAX_READ_ONLY_PATHS = 1000;

export interface PlannedStart extends Start {
  warnings: ErrorReport[];
}

interface Setting {
  options: RunOptions;
  openings: Openings;
  record: WorkspaceRecord;
  manifest: ViewManifest;
  layers: Layer[] | undefined;
  stage: string;
}

export async function planStart(context: Context, setting: Setting): Promise<PlannedStart> {
  const { options, openings, record, manifest, layers, stage } = setting;
  const { repo, ledger } = context;
  const host = repo.env;
  const chosen = chosenVariables(host, openings.env);
  const directory = (await showsDirectory(context, setting)) ? context.prefix : "";
  if (options.noSandbox) {
    const { script } = unconfined(join(record.path, directory), options.command);
    return { script, env: { ...withoutGitLocation(host), ...chosen }, warnings: [] };
  }
  const policy = await (await ledger.read()).state.file("policy");
  const tree = await repo.objects.treeOf(manifest.baseCommit);
  const readOnly = await readOnlyPaths(repo.objects, tree, manifest.scope, policy);
  const allowed = allowedVariables(host);
  const network = !options.noNetwork;
  const confinement = {
    reach: planReach(host, guardedBy(context, record), openings, { network, needed: pathsNamedIn(allowed) }),
    source: layers ? join(stage, MOUNT_POINT) : record.path,
    place: options.out === undefined && process.platform === "linux" ? DEFAULT_PLACE : record.path,
    readOnly: readOnly.slice(0, MAX_READ_ONLY_PATHS),
    directory,
    network,
    stage,
    host,
  };
  const mount = layers
    ? stageOverlay(
        stage,
        layers.map(({ root }) => root),
        record.path,
      )
    : [];
  const { script, env } = confined(confinement, mount, options.command, chosen.PATH ?? allowed.PATH!);
  const warnings = readOnly.length > MAX_READ_ONLY_PATHS ? [tooManyPaths(readOnly.length)] : [];
  return { script, env: { ...allowed, ...env, ...chosen }, warnings };
}

/** Whether the view has the directory that the user is in. */
async function showsDirectory({ repo, prefix }: Context, { record, layers }: Setting): Promise<boolean> {
  if (lstat(join(record.path, prefix))?.isDirectory()) return true;
  return !!layers && (await entryAt(treesOf(repo, layers), layers[0]!.tree, prefix))?.mode === DIRECTORY;
}

function guardedBy(context: Context, own: WorkspaceRecord): Guarded {
  const { repo, registry, home } = context;
  const workTrees = listWorkTrees(repo).map(({ path }) => path);
  const others = registry.all().filter(({ viewId }) => viewId !== own.viewId);
  const service = serviceAddress(context);
  const address = service === undefined ? undefined : parseAddress(service);
  return {
    sealed: [
      repo.commonDir,
      home,
      ...workTrees.map((path) => join(path, ".awbs")),
      ...others.map(({ path }) => path),
    ],
    workTrees: repo.workTree ? [...workTrees, repo.workTree] : workTrees,
    sockets: address && "socket" in address ? [address.socket] : [],
  };
}

const tooManyPaths = (amount: number): ErrorReport =>
  new AwbsError(
    "E_LIMIT",
    `Only ${formatNumber(MAX_READ_ONLY_PATHS)} of ${formatNumber(amount)} read-only paths were read-only to the command. A change to the others cannot land either.`,
    "Name whole directories with --read and --write, instead of patterns that mix the two in one directory.",
  ).toJSON();
