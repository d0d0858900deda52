// How provided paths get into a mounted view. A large directory is an overlay of its own on the user's directory,
// since a layer on the whole work tree would show all the rest too. What is small is copied.
import { join } from "node:path";
import { childOf, isWithin, onDisk } from "../base/paths.js";
import type { WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import type { Scope } from "../scope/scope.js";
import { inDirectory } from "../system/confined.js";
import { copyTree } from "../system/copy-tree.js";
import { listDirectory, lstat } from "../system/files.js";
import { mountPointsIn } from "../system/mount-points.js";
import { isFromSetup, type Additions, type Provided } from "./additions.js";
import type { CacheLease } from "./cache-lease.js";
import type { Overlay } from "./overlay.js";
import { mayMatchBelow } from "./scratch-space.js";

/** Copying this much takes about as long as a mount. */
const SMALL = { entries: 200, bytes: 16 * 1024 ** 2 };
const MAX_OVERLAYS = 200;

/** `covered` are the directories in which no layer shows. */
export function divideProvided(
  repo: Repository,
  additions: Additions,
  covered: readonly string[],
): { overlaid: Provided[]; toCopy: Provided[] } {
  const [overlaid, toCopy] = [[] as Provided[], [] as Provided[]];
  const { dev } = lstat(repo.commonDir)!;
  for (const each of additions.provided) {
    const { path, source } = each;
    if (isFromSetup(additions, each) && !covered.some((top) => isWithin(path, top))) continue;
    const stats = lstat(source)!;
    // An overlay cannot copy up another user's files, and not every file system or mount point can lie under one.
    const canOverlay = stats.isDirectory() && stats.dev === dev && stats.uid === process.getuid!();
    if (
      canOverlay &&
      overlaid.length < MAX_OVERLAYS &&
      !isSmall(source) &&
      mountPointsIn(source).length === 0
    )
      overlaid.push(each);
    else toCopy.push(each);
  }
  return { overlaid, toCopy };
}

function isSmall(root: string): boolean {
  const queue = [""];
  let bytes = 0;
  for (const path of queue) {
    const stats = lstat(onDisk(root, path));
    if (stats?.isDirectory())
      for (const name of listDirectory(onDisk(root, path))) queue.push(childOf(path, name));
    else bytes += stats?.size ?? 0;
    if (queue.length > SMALL.entries || bytes > SMALL.bytes) return false;
  }
  return true;
}

/** What the command writes in one goes to the workspace's directory of the same path. */
export async function providedOverlays(
  lease: CacheLease,
  record: WorkspaceRecord,
  overlaid: readonly Provided[],
  scope: Scope,
): Promise<(Overlay & { path: string })[]> {
  const overlays: (Overlay & { path: string })[] = [];
  for (const { path, source } of overlaid) {
    // An earlier command in this workspace may have moved a directory above it, and left a link there.
    if (!inDirectory(record.path, path, { create: false }, () => true)) continue;
    const { hide, policyHidden = [] } = scope.rules;
    const mayHide = mayMatchBelow([...hide, ...policyHidden], path);
    const layer = mayHide ? lease.lend() : source;
    if (mayHide) await linkShown({ path, source }, layer, scope);
    overlays.push({
      path,
      name: `provided${overlays.length}`,
      layers: [layer],
      upper: join(record.path, path),
    });
  }
  return overlays;
}

/**
 * An overlay shows a file as soon as the user adds it, whatever its name. So where the view could hide one, the overlay
 * lies on `target` instead, which gets a hard link to each file that is there now and is not hidden.
 */
const linkShown = ({ path, source }: Provided, target: string, scope: Scope): Promise<void> =>
  copyTree(source, target, (below, isDirectory) => !scope.hides(childOf(path, below), isDirectory), {
    link: true,
  });
