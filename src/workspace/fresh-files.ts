// Build tools take a source that is older than their output for unchanged. A cached file is as old as the cache, so
// wherever output within reach may have been made from other content, the view gets a new copy of the file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { childOf, onDisk, splitNul } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import { StoredIndex } from "../git/stored-index.js";
import { DIRECTORY, GITLINK, type TreeFile } from "../git/tree.js";
import { diffTrees, entryAt, listFiles } from "../git/tree-walk.js";
import { gitIn } from "../git/worktrees.js";
import { ifPresent, listDirectory, lstat, realPath } from "../system/files.js";
import { ifAllowed } from "../system/trash.js";
import { filesOf } from "./cache-lease.js";
import { stackEntries, stackEntriesAt } from "./layer-index.js";
import { treesOf, unlessPruned } from "./layer-plan.js";
import type { Stack } from "./layers.js";

/** Looking further than this through an opened directory would cost more than it is likely to save. */
const MOST_LOOKED_AT = 5000;

/** Where a build in the view may find output that it did not make itself. */
interface Outputs {
  /** Something is provided from the user's work tree. */
  isProvided: boolean;
  /** Commits that output was made from, as by a setup or before a refresh. */
  madeFrom: readonly string[];
  /** Paths outside the view that the command may write, and so may others. */
  shared: readonly string[];
}

/** The files of the stack's view that must be younger than the cache has them. */
export async function filesToRenew(repo: Repository, stack: Stack, outputs: Outputs): Promise<TreeFile[]> {
  const { view } = stack;
  const batch = treesOf(repo, view);
  const all = async (): Promise<TreeFile[]> =>
    (await listFiles(batch, view.tree)).filter(({ mode }) => mode !== GITLINK);
  // Nobody can tell what the output in a shared directory was made from.
  if (outputs.shared.some((path) => mayHoldFileAfter(realPath(path), cachedAt(stack)))) return all();

  const paths = new Set(outputs.isProvided ? await changedInWorkTree(repo, stack) : []);
  for (const commit of outputs.madeFrom) {
    const since = async (): Promise<{ path: string }[]> =>
      diffTrees(repo.objects, await repo.objects.treeOf(commit), view.baseTree);
    const changes = await unlessPruned(since());
    if (!changes) return all();
    for (const { path } of changes) paths.add(path);
  }
  const files: TreeFile[] = [];
  for (const path of paths) {
    const entry = await entryAt(batch, view.tree, path);
    if (entry && entry.mode !== DIRECTORY && entry.mode !== GITLINK) files.push({ ...entry, path });
  }
  return files;
}

/** No file of the stack is older. */
const cachedAt = ({ layers }: Stack): number => lstat(filesOf(layers.at(-1)!.directory))?.birthtimeMs ?? 0;

/** The paths at which the user's work tree has other content, or has had since the cache got its file. */
async function changedInWorkTree(repo: Repository, stack: Stack): Promise<string[]> {
  const { view, layers } = stack;
  const { format } = repo.objects;
  const workTree = repo.workTree!;
  const differing = gitIn(repo, { path: workTree, gitDir: repo.gitDir }).run([
    "diff-index",
    "--name-only",
    "--no-renames",
    "--ignore-submodules",
    "-z",
    view.baseTree,
  ]);
  const recent = indexedSince(repo, cachedAt(stack));
  const cached = recent
    ? stackEntriesAt(format, layers, recent)
    : [...(stackEntries(format, layers)?.values() ?? [])];
  const rewritten = cached.filter(
    ({ path, stamp }) =>
      (ifAllowed(() => lstat(onDisk(workTree, path)))?.ctimeMs ?? 0) > (stamp?.mtimeMs ?? 0),
  );
  return [...splitNul((await differing).stdout), ...rewritten.map(({ path }) => path)];
}

/**
 * Git reports each file whose change time is not the one in the user's index, so of the others only those that the
 * index shows as changed since `time` need a look. Undefined where the index cannot tell.
 */
function indexedSince({ config, gitDir, objects }: Repository, time: number): string[] | undefined {
  if (!config.isOn("core.trustctime", true) || config.get("core.checkstat")?.toLowerCase() === "minimal")
    return undefined;
  const data = ifPresent(() => readFileSync(join(gitDir, "index")));
  const index = data && StoredIndex.of(objects.format, data);
  // A split index, which has this extension, holds only some of the entries.
  return index && !index.extensions.includes("link")
    ? index.changedSince(Math.floor(time / 1000))
    : undefined;
}

function mayHoldFileAfter(root: string, time: number): boolean {
  if (!lstat(root)?.isDirectory()) return false;
  const queue = [""];
  for (const path of queue) {
    const stats = ifAllowed(() => lstat(onDisk(root, path)));
    if (queue.length > MOST_LOOKED_AT || (stats?.isFile() && stats.mtimeMs >= time)) return true;
    if (!stats?.isDirectory()) continue;
    for (const name of ifAllowed(() => listDirectory(onDisk(root, path))) ?? [])
      queue.push(childOf(path, name));
  }
  return false;
}
