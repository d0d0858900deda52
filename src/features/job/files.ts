// The files of a job: a copy of the view, or an overlay on the cache.
import { join } from "node:path";
import { allFinished, getOrCreate } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { ancestorsOf, onDisk } from "../../base/paths.js";
import { formatNumber, listSome } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ErrorReport, RunOptions } from "../../format/types.js";
import { GITLINK } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import type { ViewMount } from "../../sandbox/confinement.js";
import { probeSandbox } from "../../sandbox/probe.js";
import { readOnlyPaths } from "../../sandbox/read-only.js";
import { readOnlyInSubmodules } from "../../sandbox/read-only-submodules.js";
import { tryOnce } from "../../sandbox/trials.js";
import { Scope } from "../../scope/scope.js";
import { lstat } from "../../system/files.js";
import { ifAllowed } from "../../system/trash.js";
import { CacheLease } from "../../workspace/cache-lease.js";
import { MountedView, shouldMount, type Mounts } from "../../workspace/mounting.js";
import { probeOverlay } from "../../workspace/overlay.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import type { Stage } from "../job-plan/stage.js";
import { copyIn, type Filling } from "../view/create.js";
import { hasDownloads } from "./downloads.js";
import { addGitMv } from "./git-mv.js";

/** Each such path needs a mount, and each mount takes longer than the one before. */
const MAX_READ_ONLY_PATHS = 1000;
/** Where not all can be locked anyway, no more than these are worth their time, unless `--lock` asks. */
const FIRST_READ_ONLY_PATHS = 200;
const MAX_REOPENED_PATHS = 200;

const leases = new WeakMap<Stage, CacheLease>();
const views = new WeakMap<Stage, Promise<MountedView>>();

/** The hold that a stage has on the cache. */
export function stageLease({ repo }: Context, stage: Stage): CacheLease {
  if (!leases.has(stage)) {
    leases.set(stage, new CacheLease(repo));
    stage.defer(() => leases.get(stage)!.release());
  }
  return leases.get(stage)!;
}

function mountedView(
  context: Context,
  of: Pick<Job, "record" | "manifest">,
  stage: Stage,
): Promise<MountedView> {
  const { repo, registry } = context;
  if (!views.has(stage)) views.set(stage, MountedView.open(repo, registry, stageLease(context, stage), of));
  return views.get(stage)!;
}

/** Whether to mount the view rather than copy it. It refuses where the sandbox or the mount that is asked for cannot start. */
export async function chooseMount(
  { repo, home }: Context,
  { noSandbox, out, files }: RunOptions,
  { manifest, additions }: Filling,
  stage: Stage,
): Promise<boolean> {
  if (noSandbox) return false;
  const mayMount = process.platform === "linux" && out === undefined && files !== "copy";
  const isLentMuch = additions.provided.length > 0 || hasDownloads(additions);
  const wanted = mayMount && (files === "mount" || isLentMuch || (await shouldMount(repo, manifest)));
  const [sandboxFailure, overlayFailure] = await allFinished([
    tryOnce(home, "sandbox", repo.env, () => probeSandbox(repo.env)),
    wanted &&
      tryOnce(home, "overlay", repo.env, () => probeOverlay(join(stage.directory, "trial"), repo.env)),
  ]);
  if (sandboxFailure) throw sandboxFailure;
  if (overlayFailure && files === "mount") throw overlayFailure;
  return wanted && !overlayFailure;
}

/** Fills a new workspace, once, and notes in its record what a mount needs to know. Returns the number of files in the view. */
export async function fillWorkspace(
  context: Context,
  filling: Filling,
  stage: Stage,
  { noSandbox, copiesWriteScope = true }: { noSandbox?: boolean | undefined; copiesWriteScope?: boolean },
): Promise<number> {
  const { record } = filling;
  // The sandbox shows the view at the checkout's own path, so nothing that is provided needs another.
  const isAtOwnPath = !noSandbox && process.platform === "linux";
  const additions = { ...filling.additions, ...(isAtOwnPath && { checkout: undefined }) };
  if (!record.mounted) return copyIn(context, { ...filling, additions });
  const view = await mountedView(context, filling, stage);
  record.upper = await view.fill(record, additions, context.now(), copiesWriteScope);
  if (context.registry.filedAt(record.path)) context.registry.save(record);
  return view.files;
}

/** Says how the sandbox shows a workspace that is already filled, by this process or an earlier one. */
export async function mountWorkspace(context: Context, job: Job, plan: SandboxPlan): Promise<ViewMount> {
  const { repo, ledger } = context;
  const { record, manifest, options } = job;
  const policy = await (await ledger.read()).state.file("policy");
  const tree = await repo.objects.treeOf(manifest.baseCommit);
  const lock = options.lock ?? false;
  const [ofView, inSubmodules, reopenable, mounts] = await allFinished([
    readOnlyPaths(repo, { tree, rules: manifest.scope, policy, lock }),
    job.kind === "run" ? readOnlyInSubmodules(repo, tree, new Scope(manifest.scope), lock) : [],
    withoutSubmodules(context, tree, record.uncollected),
    record.mounted ? mountsOf(context, job, plan) : undefined,
  ]);
  const paths = [...new Set([...ofView, ...inSubmodules])];
  const most = lock || paths.length <= MAX_READ_ONLY_PATHS ? MAX_READ_ONLY_PATHS : FIRST_READ_ONLY_PATHS;
  if (paths.length > most) plan.warnings.push(tooManyPaths(most, paths.length));
  const { source = record.path, words: outer = [], provided: apart = [] } = mounts ?? {};
  const hasNoLink = linkFinder(record.path);
  const readOnly = paths.slice(0, most).filter(hasNoLink);
  const [locked, mounted] = [new Set(readOnly), new Set(apart.map(({ path }) => path))];
  const belowLocked = reopenable
    .filter(
      (path) => !mounted.has(path) && ancestorsOf(path).some((above) => locked.has(above)) && hasNoLink(path),
    )
    .slice(0, MAX_REOPENED_PATHS)
    .map((path) => ({ path, source: join(source, path) }));
  return { source, outer, readOnly, provided: [...apart, ...belowLocked] };
}

/** A submodule is never collected, like a provided path, but it is no scratch space. */
async function withoutSubmodules(
  { repo }: Context,
  tree: string,
  paths: readonly string[],
): Promise<string[]> {
  const entries = await Promise.all(paths.map((path) => entryAt(repo.objects, tree, path)));
  return paths.filter((_, index) => entries[index]?.mode !== GITLINK);
}

async function mountsOf(context: Context, job: Job, plan: SandboxPlan): Promise<Mounts> {
  const { record, manifest, stage } = job;
  const { upper } = record;
  const view = await mountedView(context, job, stage);
  const mounts = await view.mount(record, stage.directory, plan.openings.allowWrite, plan.overlays);
  if (upper && !upper.bases.includes(manifest.baseCommit))
    context.registry.save({ ...record, upper: { ...upper, bases: [...upper.bases, manifest.baseCommit] } });
  if (!upper?.isRenamable) addGitMv(job, plan);
  if (mounts.hasLostSetup || mounts.lost.length > 0) plan.warnings.push(noLongerThere(mounts));
  return mounts;
}

/** Bubblewrap follows links, and an earlier command in the workspace may have left one on the way to a path. */
function linkFinder(workspace: string): (path: string) => boolean {
  const kinds = new Map<string, "directory" | "absent" | "file" | "other">();
  const kindOf = (path: string) =>
    getOrCreate(kinds, path, () => {
      const stats = ifAllowed(() => lstat(onDisk(workspace, path)) ?? null);
      if (stats === null) return "absent";
      return stats?.isDirectory() ? "directory" : stats?.isFile() ? "file" : "other";
    });
  return (path) => {
    const first = [path, ...ancestorsOf(path)].reverse().find((each) => kindOf(each) !== "directory");
    return first === undefined || kindOf(first) === "absent" || (first === path && kindOf(first) === "file");
  };
}

export async function showsDirectory(context: Context, job: Job, path: string): Promise<boolean> {
  const stats = lstat(join(job.record.path, path));
  if (stats || !job.record.mounted) return !!stats?.isDirectory();
  return (await mountedView(context, job, job.stage)).hasDirectory(path);
}

const noLongerThere = ({ hasLostSetup, lost }: Mounts): ErrorReport =>
  new AwbsError(
    "E_NOT_FOUND",
    hasLostSetup
      ? "The cache no longer holds what the setup made, so the command runs without that."
      : `Your work tree no longer has ${listSome(lost)}, so the command runs without that.`,
    "The command can make it again, or a new run can start on this one's work with --from.",
  ).toJSON();

const tooManyPaths = (locked: number, amount: number): ErrorReport =>
  new AwbsError(
    "E_LIMIT",
    `Only ${formatNumber(locked)} of ${formatNumber(amount)} read-only paths were read-only to the command. A change to the others cannot land either.`,
    "Name whole directories with --read and --write, instead of patterns that mix the two in one directory.",
  ).toJSON();
