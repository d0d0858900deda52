// Moves the workspace's own repository on after a refresh, by writing plain files. Its current branch gains a
// commit that holds the new view, so nothing of the agent's is rewritten and `git status` lists what is to land.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../base/limits.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import type { Contract } from "../format/types.js";
import { writeLooseObjects } from "../git/loose.js";
import type { Repository } from "../git/repository.js";
import { UNDER_WAY } from "../git/worktrees.js";
import { inDirectory, moveIn } from "../system/confined.js";
import { listDirectory, lstat, makeDirectory, readUntrustedFile } from "../system/files.js";
import { addViewCommit } from "./own-repository.js";

/** The Git command that the agent is in the middle of. Aborting it later would undo a refresh. */
export const commandUnderWay = (root: string): string | undefined =>
  inDirectory(
    root,
    ".git",
    { create: false },
    (at) => Object.entries(UNDER_WAY).find(([name]) => lstat(at(name)))?.[1],
  );

function readGitFile(root: string, path: string): string | undefined {
  const read = inDirectory(root, parentOf(`.git/${path}`), { create: false }, (at) =>
    readUntrustedFile(at(nameOf(path)), LIMITS.recordBytes),
  );
  return read?.toString().trim();
}

/** The file that holds the current commit, and that commit. Undefined if the agent made the repository into something else. */
function currentBranch(
  root: string,
  idLength: number,
): { file: string; tip: string | undefined } | undefined {
  const asId = (text = ""): string | undefined =>
    text.length === idLength && /^[0-9a-f]+$/.test(text) ? text : undefined;
  const head = readGitFile(root, "HEAD");
  if (asId(head)) return { file: "HEAD", tip: head };
  const ref = /^ref: (refs\/heads(?:\/[^./\s\0][^/\s\0]{0,200}){1,16})$/.exec(head ?? "")?.[1];
  if (!ref) return undefined;
  const packed = (): string | undefined =>
    readGitFile(root, "packed-refs")
      ?.split("\n")
      .find((line) => line.slice(idLength) === ` ${ref}`)
      ?.slice(0, idLength);
  return { file: ref, tip: asId(readGitFile(root, ref) ?? packed()) };
}

interface Advance {
  /** A repository as a new view would get it. Its objects and rules are taken. */
  staged: string;
  tree: string;
  contract: Contract;
  index: Buffer;
}

export async function advanceOwnRepository(
  repo: Repository,
  root: string,
  { staged, tree, contract, index }: Advance,
): Promise<void> {
  const branch = currentBranch(root, tree.length);
  if (!branch) return;
  const moveAll = (from: string, path: string): void => {
    if (lstat(join(from, path))?.isDirectory())
      return listDirectory(join(from, path)).forEach((name) => moveAll(from, childOf(path, name)));
    inDirectory(root, parentOf(`.git/${path}`), { create: true }, (at) => {
      if (!lstat(at(nameOf(path)))?.isDirectory()) moveIn(join(from, path), at, nameOf(path));
    });
  };
  await repo.withScratch(async (scratch) => {
    const batch = repo.objects.batch();
    const commit = addViewCommit(
      batch,
      tree,
      branch.tip ? [branch.tip] : [],
      contract.baseCommit,
      contract.createdAt,
    );
    writeLooseObjects(join(scratch, "objects"), batch);
    makeDirectory(join(scratch, parentOf(branch.file)));
    writeFileSync(join(scratch, branch.file), `${commit}\n`);
    writeFileSync(join(scratch, "index"), index);
    for (const path of ["objects", "info"]) moveAll(staged, path);
    for (const path of ["objects", branch.file, "index"]) moveAll(scratch, path);
  });
}
