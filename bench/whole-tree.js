// What the benchmarks of whole-tree views share.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Top-level directories of Linux, of 100 to 2,600 files. */
const OF_LINUX = ["fs", "mm", "net", "kernel", "lib", "crypto", "sound", "block", "security"];

export const writableDirectories = (repo, input) =>
  OF_LINUX.every((name) => repo.has(`${name}/Makefile`)) ? OF_LINUX : input.write;

export const appendTo = (path) => ["sh", "-c", 'echo "# edited" >> "$0"', path];

/** The arguments of Git for a run that sees everything and lands a file in another directory each round. */
export function editIn(directories, round, flags = []) {
  const directory = directories[round % directories.length];
  const edit = appendTo(`${directory}/bench-${round}`);
  return ["awbs", "run", "--read=.", `--write=${directory}`, ...flags, "--apply", "--json", "--", ...edit];
}

export const WORK_TREE_ADD = "`git worktree add`";

/**
 * `add` makes a linked work tree of the input, and returns its path. None is removed unasked: for a minute after a
 * large deletion ext4 is slow to make files, which would flatter us.
 */
export function workTrees(bench, { source }) {
  const repo = bench.world.place(bench.world.freshPath("repo"));
  bench.world.place().git("clone", "--quiet", "--no-checkout", source, repo.dir);
  const paths = [];
  return {
    paths,
    add() {
      paths.push(bench.world.freshPath("tree"));
      repo.git("worktree", "add", "--quiet", "--detach", paths.at(-1));
      return paths.at(-1);
    },
    remove: () => repo.git("worktree", "remove", "--force", paths.pop()),
  };
}

/** Resolves once the processes that commands left behind have deleted their trees and filled the cache. */
export async function backgroundWork(repo) {
  const places = [
    repo.path(".git/awbs/leavings"),
    repo.path(".git/awbs/leases"),
    join(repo.world.home, "leavings"),
  ];
  while (places.some((path) => existsSync(path) && readdirSync(path).length > 0)) await sleep(5);
}
