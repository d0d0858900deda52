import { dirname, join, resolve } from "node:path";
import { listDirectory, lstat, readText } from "../system/files.js";
import type { Repository } from "./repository.js";
import type { Git } from "./run.js";

export interface WorkTree {
  path: string;
  gitDir: string;
  /** The file that Git uses in place of its index. */
  index?: string;
}

export function listWorkTrees(repo: Repository): WorkTree[] {
  const main = repo.mainWorkTree;
  const linked = listDirectory(join(repo.commonDir, "worktrees")).flatMap((name) => {
    const gitDir = join(repo.commonDir, "worktrees", name);
    // A work tree that was moved by hand still works, though Git's link to it is stale.
    if (gitDir === repo.gitDir && repo.workTree) return [{ path: repo.workTree, gitDir }];
    const link = readText(join(gitDir, "gitdir"))?.trimEnd();
    return link && lstat(resolve(gitDir, link)) ? [{ path: dirname(resolve(gitDir, link)), gitDir }] : [];
  });
  return main ? [{ path: main, gitDir: repo.commonDir }, ...linked] : linked;
}

/** Git in one of the user's own work trees, with its own index. */
export const gitIn = (repo: Repository, { path, gitDir, index }: WorkTree): Git =>
  repo.git.at(path, { GIT_DIR: gitDir, GIT_WORK_TREE: path, GIT_INDEX_FILE: index });

/** The full name of the branch that HEAD is on; undefined when it is detached. */
export async function currentBranch(repo: Repository, gitDir: string): Promise<string | undefined> {
  if (!repo.reftable) return /^ref: (.+)/.exec(readText(join(gitDir, "HEAD")) ?? "")?.[1];
  return (
    (await repo.git.text(["symbolic-ref", "--quiet", "HEAD"], { env: { GIT_DIR: gitDir }, allow: [1] })) ||
    undefined
  );
}

const isRebasing = (gitDir: string, branch: string): boolean =>
  ["rebase-merge", "rebase-apply"].some(
    (state) => readText(join(gitDir, state, "head-name"))?.trimEnd() === branch,
  );

/** The commit from which a rebase of `branch` set out, and at which it expects to find the branch when it ends. */
export const rebaseStart = (gitDir: string, branch: string): string | undefined =>
  isRebasing(gitDir, branch) ? readText(join(gitDir, "rebase-merge", "orig-head"))?.trimEnd() : undefined;

/** The work tree that has `branch` checked out, or is rebasing it. */
export async function workTreeOn(repo: Repository, branch: string): Promise<WorkTree | undefined> {
  for (const workTree of listWorkTrees(repo)) {
    if (isRebasing(workTree.gitDir, branch) || (await currentBranch(repo, workTree.gitDir)) === branch)
      return workTree;
  }
  return undefined;
}

/** Whether any work tree has `branch` checked out, also one that has moved or whose place Git does not record. */
export async function isCheckedOut(repo: Repository, branch: string): Promise<boolean> {
  const linked = join(repo.commonDir, "worktrees");
  const gitDirs = listDirectory(linked).map((name) => join(linked, name));
  if (!repo.config.isOn("core.bare", true)) gitDirs.push(repo.commonDir);
  for (const gitDir of gitDirs) if ((await currentBranch(repo, gitDir)) === branch) return true;
  return false;
}

/** The files in a Git directory that show a command stopped halfway. */
export const UNDER_WAY = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
} as const;

/** The Git command that has stopped halfway in this work tree, if any. */
export async function commandUnderWay(repo: Repository, workTree: WorkTree): Promise<string | undefined> {
  const found = Object.entries(UNDER_WAY).find(([name]) => lstat(join(workTree.gitDir, name)));
  if (found || !repo.reftable || !lstat(join(workTree.gitDir, "MERGE_MSG"))) return found?.[1];
  for (const name of ["CHERRY_PICK_HEAD", "REVERT_HEAD"] as const) {
    if (await gitIn(repo, workTree).text(["rev-parse", "--quiet", "--verify", name], { allow: [1] }))
      return UNDER_WAY[name];
  }
  return undefined;
}
