// Whether a database can be rebuilt, and what that will involve. It changes nothing.
import { randomUUID } from "node:crypto";
import { basename, dirname, relative } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { ancestorsOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import { branchState } from "../../checkout/branch-state.js";
import { gitDirOf, rebuildIn, type Rebuild } from "../../context/rebuild-places.js";
import { FORMAT_VERSION } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { asFile } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { listWorkTrees, workTreeOn } from "../../git/worktrees.js";
import * as hints from "../../hints/index.js";
import type { Ledger, Snapshot } from "../../ledger/ledger.js";
import { branchRef } from "../../ledger/ref-names.js";
import { isInside, lstat } from "../../system/files.js";
import { Registry } from "../../workspace/registry.js";
import { isUnreferenced } from "../hooks/checks/way-back.js";

export interface RebuildTerms {
  home: string;
  time: string;
  operationId?: string | undefined;
}

const refuse = (problem: string, hint: string): AwbsError =>
  new AwbsError("E_CHECKOUT_BLOCKED", `The directory cannot be rebuilt: ${problem}.`, hint);

export async function planRebuild(
  { repo, pins }: Ledger,
  { head, state }: Snapshot,
  { home, time, operationId = `rebuild-${randomUUID()}` }: RebuildTerms,
): Promise<Rebuild> {
  const top = repo.mainWorkTree;
  if (!top || gitDirOf(top) !== repo.commonDir) {
    throw refuse("it is bare, or its Git directory lies elsewhere", hints.cloneInsteadOfRebuild());
  }
  if (isInside(home, top))
    throw refuse("the keys and pins lie inside it", "Move them out, and set AWBS_HOME.");
  const { protectedBranch } = await state.file("policy");
  const { trustedCommit } = head.entry;
  const holder = await workTreeOn(repo, branchRef(protectedBranch));
  if (holder && holder.path !== top) {
    throw refuse(
      `${protectedBranch} is checked out in ${printable(holder.path)}`,
      "Run `git switch --detach` there, then run the command again.",
    );
  }
  const diverged = (await branchState(repo, branchRef(protectedBranch), trustedCommit)) === "diverged";
  const current = await repo.refs.read("HEAD");
  const stranded = current && (await isUnreferenced(repo, current));
  const carried = await nestedDirectories(repo, top, await repo.objects.treeOf(trustedCommit));
  for (let at = Date.parse(time); ; at += 1000) {
    const stamp = new Date(at).toISOString().replace(/[-:]|\.\d+/g, "");
    const rebuild = rebuildIn(dirname(top), {
      formatVersion: FORMAT_VERSION,
      name: basename(top),
      stamp,
      cloneId: pins.find()!.cloneId,
      operationId,
      carried,
      outsideBranch: diverged ? `${protectedBranch}.outside-${stamp}` : null,
      detachedBranch: stranded ? `detached-${stamp}` : null,
    });
    if (!lstat(rebuild.backup) && !lstat(rebuild.draft)) return rebuild;
  }
}

/** The outermost workspaces and linked work trees under `top`, each of which needs its place in `tree` free. */
async function nestedDirectories(repo: Repository, top: string, tree: string): Promise<string[]> {
  const nested = new Set(
    [...listWorkTrees(repo), ...new Registry(repo).all()]
      .filter(({ path }) => path !== top && isInside(path, top) && lstat(path)?.isDirectory())
      .map(({ path }) => relative(top, path)),
  );
  const outermost = [...nested].filter((path) => !ancestorsOf(path).some((above) => nested.has(above)));
  for (const path of outermost) {
    const [own, ...above] = await Promise.all(
      [path, ...ancestorsOf(path)].map((place) => entryAt(repo.objects, tree, place)),
    );
    if (own || above.some(asFile) || path.startsWith(".git/")) {
      throw refuse(
        `the clean directory needs the place of ${printable(path)}`,
        "Move that workspace with `mv`, or that work tree with `git worktree move`, then run the command again.",
      );
    }
  }
  return outermost;
}
