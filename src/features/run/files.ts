// The files of a job: a copy of the view, or an overlay on the cache.
import { join } from "node:path";
import { allFinished } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { formatNumber } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ErrorReport, RunOptions } from "../../format/types.js";
import { DIRECTORY } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import type { ViewMount } from "../../sandbox/confinement.js";
import { probeSandbox } from "../../sandbox/probe.js";
import { readOnlyPaths } from "../../sandbox/read-only.js";
import { tryOnce } from "../../sandbox/trials.js";
import { lstat } from "../../system/files.js";
import { writeAdditions } from "../../workspace/additions.js";
import { LayerLease, type Layer } from "../../workspace/layer-cache.js";
import { treesOf } from "../../workspace/layer-writing.js";
import { prepareMount, shouldMount } from "../../workspace/mounting.js";
import { MOUNT_POINT, probeOverlay, stageOverlay } from "../../workspace/overlay.js";
import { copyIn, type Filling } from "../view/create.js";
import type { Job, SandboxPlan } from "./job.js";
import type { Stage } from "./stage.js";

/** Each is a mount, and each mount takes longer than the one before. */
const MAX_READ_ONLY_PATHS = 1000;

/** The layers that a stage has leased, topmost first. */
const leased = new WeakMap<Stage, Layer[]>();

/** Whether to mount the view rather than copy it. It refuses where the sandbox or the mount that is asked for cannot start. */
export async function chooseMount(
  { repo, home }: Context,
  { noSandbox, out, files }: RunOptions,
  { manifest }: Filling,
  stage: Stage,
): Promise<boolean> {
  if (noSandbox) return false;
  const mayMount = process.platform === "linux" && out === undefined && files !== "copy";
  const wanted = mayMount && (files === "mount" || (await shouldMount(repo, manifest)));
  const [sandboxFailure, overlayFailure] = await allFinished([
    tryOnce(home, "sandbox", repo.env, () => probeSandbox(repo.env)),
    wanted &&
      tryOnce(home, "overlay", repo.env, () => probeOverlay(join(stage.directory, "trial"), repo.env)),
  ]);
  if (sandboxFailure) throw sandboxFailure;
  if (overlayFailure && files === "mount") throw overlayFailure;
  return wanted && !overlayFailure;
}

/** Fills a new workspace, once. Returns the number of files in the view. */
export async function fillWorkspace(context: Context, filling: Filling, stage: Stage): Promise<number> {
  const { record, manifest, additions } = filling;
  if (!record.mounted) return copyIn(context, filling);
  const lease = new LayerLease(context.repo);
  stage.defer(() => lease.release());
  const layers = await prepareMount(context.repo, lease, record, manifest, context.now());
  leased.set(stage, layers);
  await writeAdditions(record.path, additions);
  return layers[0]!.files;
}

/** Says how the sandbox shows a workspace that is already filled. */
export async function mountWorkspace(
  { repo, ledger }: Context,
  { record, manifest, stage }: Job,
  plan: SandboxPlan,
): Promise<ViewMount> {
  const policy = await (await ledger.read()).state.file("policy");
  const tree = await repo.objects.treeOf(manifest.baseCommit);
  const paths = await readOnlyPaths(repo.objects, tree, manifest.scope, policy);
  if (paths.length > MAX_READ_ONLY_PATHS) plan.warnings.push(tooManyPaths(paths.length));
  const readOnly = paths.slice(0, MAX_READ_ONLY_PATHS);
  if (!record.mounted) return { source: record.path, outer: [], readOnly };
  const roots = leased.get(stage)!.map(({ root }) => root);
  const outer = stageOverlay(stage.directory, roots, record.path);
  return { source: join(stage.directory, MOUNT_POINT), outer, readOnly };
}

export async function showsDirectory(
  { repo }: Context,
  { record, stage }: Job,
  path: string,
): Promise<boolean> {
  if (lstat(join(record.path, path))?.isDirectory()) return true;
  const layers = leased.get(stage);
  return !!layers && (await entryAt(treesOf(repo, layers), layers[0]!.tree, path))?.mode === DIRECTORY;
}

const tooManyPaths = (amount: number): ErrorReport =>
  new AwbsError(
    "E_LIMIT",
    `Only ${formatNumber(MAX_READ_ONLY_PATHS)} of ${formatNumber(amount)} read-only paths were read-only to the command. A change to the others cannot land either.`,
    "Name whole directories with --read and --write, instead of patterns that mix the two in one directory.",
  ).toJSON();
