// What the benchmarks of whole-tree views share.
import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Top-level directories of Linux, of 100 to 2,600 files. */
const OF_LINUX = ["fs", "mm", "net", "kernel", "lib", "crypto", "sound", "block", "security"];

export const writableDirectories = (repo, input) =>
  OF_LINUX.every((name) => repo.has(`${name}/Makefile`)) ? OF_LINUX : input.write;

/** The arguments of Git for a run that sees everything and lands a file in another directory each round. */
export function editIn(directories, round, flags = []) {
  const directory = directories[round % directories.length];
  const edit = ["sh", "-c", 'echo "# edited" >> "$0"', `${directory}/bench-${round}`];
  return ["awbs", "run", "--read=.", `--write=${directory}`, ...flags, "--apply", "--json", "--", ...edit];
}

/** Contenders that add and remove one linked work tree of `repo`, at `path`. */
export function workTrees(bench, repo) {
  const path = bench.world.freshPath("tree");
  const remove = () => void (existsSync(path) && repo.git("worktree", "remove", "--force", path));
  return {
    path,
    remove,
    add: { prepare: remove, run: () => repo.git("worktree", "add", "--quiet", "--detach", path) },
  };
}

/** Resolves once the processes that commands left behind have deleted their trees and filled the cache. */
export async function backgroundWork(repo) {
  const isBusy = (name) => existsSync(repo.path(name)) && readdirSync(repo.path(name)).length > 0;
  while ([".git/awbs/leavings", ".git/awbs/leases"].some(isBusy)) await sleep(20);
}
