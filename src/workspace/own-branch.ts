// Moves the workspace's own repository on after a refresh, by writing plain files. The views form one line of
// commits. A current branch that has the agent's commits gains a merge that holds just the new view, so nothing of the
// agent's is rewritten and `git status` lists what is to land.
import { lutimesSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import type { Contract } from "../format/types.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import { writeLooseObjects } from "../git/loose.js";
import type { Repository } from "../git/repository.js";
import { UNDER_WAY } from "../git/worktrees.js";
import { inDirectory, moveIn } from "../system/confined.js";
import { listDirectory, lstat, remove, replaceFile } from "../system/files.js";
import { agentHead, readOwnRef } from "./agent-git.js";
import { BRANCH, VIEW_REF } from "./own-repository.js";

/** The Git command that the agent is in the middle of. Aborting it later would undo a refresh. */
export const agentCommandUnderWay = (root: string): string | undefined =>
  inDirectory(
    root,
    ".git",
    { create: false },
    (at) => Object.entries(UNDER_WAY).find(([name]) => lstat(at(name)))?.[1],
  );

export interface OwnIndex {
  content: Buffer;
  /** Its modification time, if that is not now. */
  time?: Date | undefined;
}

interface Advance {
  /** A repository as a new view would get it. Its commit, objects and rules are taken. */
  staged: string;
  tree: string;
  contract: Contract;
  /** Undefined for a mounted view whose next layers bring it. */
  index: OwnIndex | undefined;
}

export async function advanceOwnRepository(
  repo: Repository,
  root: string,
  { staged, tree, contract, index }: Advance,
): Promise<void> {
  const branch = agentHead(root);
  if (!branch) return;
  const next = readFileSync(join(staged, BRANCH), "utf8").trim();
  const previous = readOwnRef(root, VIEW_REF) ?? branch.tip;
  // Only an interrupted try has got this far already.
  if (previous === next) return;
  const batch = repo.objects.batch();
  const refs = new Map<string, string>();
  if (readOwnRef(root, BRANCH) === previous) refs.set(BRANCH, next);
  if (!branch.tip || branch.tip === previous || branch.tip === next) refs.set(branch.file, next);
  else {
    const message = `Refresh to ${contract.baseCommit}\n`;
    const merge = ownCommit(tree, [branch.tip, next], message, contract.createdAt);
    refs.set(branch.file, batch.add("commit", encodeCommit(merge)));
  }
  refs.set(VIEW_REF, next);

  await repo.withScratch(async (scratch) => {
    writeLooseObjects(join(scratch, "objects"), batch);
    for (const [file, commit] of refs) replaceFile(join(scratch, file), `${commit}\n`);
    if (index) writeFileSync(join(scratch, "index"), index.content);
    else inDirectory(root, ".git", { create: false }, (at) => remove(at("index")));
    for (const path of ["objects", "info"]) moveIntoRepository(root, staged, path);
    for (const path of ["objects", "index", ...refs.keys()]) moveIntoRepository(root, scratch, path);
  });
  const time = index?.time;
  if (time) inDirectory(root, ".git", { create: false }, (at) => lutimesSync(at("index"), time, time));
}

/** Moves the files at `path` in our directory `from` to the same place in the workspace's repository. No link is followed. */
export function moveIntoRepository(root: string, from: string, path: string): void {
  if (lstat(join(from, path))?.isDirectory() !== false) {
    for (const name of listDirectory(join(from, path))) moveIntoRepository(root, from, childOf(path, name));
    return;
  }
  inDirectory(root, parentOf(`.git/${path}`), { create: true }, (at) => {
    if (!lstat(at(nameOf(path)))?.isDirectory()) moveIn(join(from, path), at, nameOf(path));
  });
}
