// Git asks the reference-transaction hook last, when files and index may have changed already. These hints say
// how to go on or back from there.
import { join } from "node:path";
import { shortId } from "../../../base/ids.js";
import type { RefUpdate } from "../../../git/refs.js";
import type { Repository } from "../../../git/repository.js";
import { commandUnderWay, currentBranch, gitIn } from "../../../git/worktrees.js";
import * as hints from "../../../hints/index.js";
import { branchRef } from "../../../ledger/ref-names.js";
import { lstat, readText } from "../../../system/files.js";
import { isObjectId, type BranchProblem } from "./rules.js";

/** Whether no branch, tag or ref of ours leads to `commit`. */
export async function isUnreferenced(repo: Repository, commit: string): Promise<boolean> {
  const others = ["--branches", "--remotes", "--tags", "--glob=refs/awbs/*"];
  return (await repo.git.text(["rev-list", "--max-count=1", commit, "--not", ...others])) !== "";
}

/** The command that has stopped halfway in the user's work tree. */
export async function stoppedCommand(repo: Repository): Promise<string | undefined> {
  if (lstat(join(repo.gitDir, "rebase-apply", "applying"))) return "am";
  return repo.workTree ? commandUnderWay(repo, { path: repo.workTree, gitDir: repo.gitDir }) : undefined;
}

/** `remedy` takes the place of the usual way on. */
export async function wayBack(
  repo: Repository,
  { ref, to }: RefUpdate,
  kind: BranchProblem["kind"],
  remedy?: string,
): Promise<string> {
  if (!to || !isObjectId(to)) return `${await rescueRenamedBranch(repo)}${hints.protectAnotherBranch()}`;
  const id = shortId(to);
  const isNew = kind === "outside" && (await isUnreferenced(repo, to));
  const usual = kind === "rewound" ? hints.revertInsteadOfReset() : hints.adoptRefusedCommit(to, isNew);
  const onward = remedy ?? usual;
  const stopped = await stoppedCommand(repo);
  if (stopped) return `Run \`git ${stopped} --abort\` first. ${onward}`;
  if (!repo.workTree || (await currentBranch(repo, repo.gitDir)) !== ref) return onward;
  return isNew && !remedy
    ? `${hints.commitInstead()} Or keep the refused commit with \`git branch NAME ${id}\`.`
    : `If Git has already changed your files, \`git stash\` puts them back and loses nothing. ${onward}`;
}

/**
 * `git branch -M` deletes the old name before it asks about the new one. Only its log, set aside, still has the
 * commit. That happens on the files backend alone, where another ref can be written meanwhile.
 */
async function rescueRenamedBranch(repo: Repository): Promise<string> {
  const log = readText(join(repo.commonDir, "logs", "refs", ".tmp-renamed-log"));
  const logged = log?.trimEnd().split("\n").at(-1)?.split(" ")[1];
  const commit = logged && (await repo.findCommit(logged));
  if (!commit) return "";
  if (!(await isUnreferenced(repo, commit)))
    return `If a branch that you were renaming is gone, \`git branch NAME ${shortId(commit)}\` brings it back. `;
  const name = `rescued-${shortId(commit)}`;
  await repo.git.run(["update-ref", branchRef(name), commit, ""]);
  return `The branch that you were renaming is now ${name}; \`git branch -m ${name} NAME\` gives it its name back. `;
}

/**
 * A merge writes its files before it asks, and so does a reset, such as that of a `git stash` which a landing has
 * overtaken. Left there, they would be staged for the user's next commit.
 */
export async function undoFastForward(repo: Repository, { ref, from, to }: RefUpdate): Promise<void> {
  const { workTree: path, gitDir, env } = repo;
  if (!path || !from || !to || !isObjectId(to)) return;
  if ((await currentBranch(repo, gitDir)) !== ref || (await stoppedCommand(repo))) return;
  const git = gitIn(repo, { path, gitDir });
  const hasGoneBack = async (): Promise<boolean> =>
    (await repo.isAncestor(to, from)) &&
    (await git.run(["diff-index", "--cached", "--quiet", to, "--"], { allow: "any" })).status === 0;
  if (env.GIT_REFLOG_ACTION?.startsWith("merge ") || (await hasGoneBack()))
    await git.run(["read-tree", "-m", "-u", to, from], { allow: "any" });
}
