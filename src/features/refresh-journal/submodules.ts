// A submodule whose commit has changed is replaced whole. The old checkout goes to the trash, with anything made in it.
import { join } from "node:path";
import { canonicalJson } from "../../base/hash.js";
import type { Contract, ScopeRules, WorkspaceRecord } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { GITLINK, sameEntry } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { listDirectory, lstat, move } from "../../system/files.js";
import { findSubmodules, type Submodule } from "../../workspace/submodules.js";

export async function planSubmodules(
  repo: Repository,
  record: WorkspaceRecord,
  earlier: Contract,
  { tree, scope }: { tree: string; scope: ScopeRules },
): Promise<{ leaving: string[]; arriving: Submodule[] }> {
  const { objects } = repo;
  const earlierTree = await objects.treeOf(earlier.baseCommit);
  const hidesTheSame =
    canonicalJson(scope.policyHidden ?? []) === canonicalJson(earlier.scope.policyHidden ?? []);
  const staying = new Set<string>();
  const leaving: string[] = [];
  for (const path of record.uncollected) {
    const before = await entryAt(objects, earlierTree, path);
    if (before?.mode !== GITLINK) continue;
    if (hidesTheSame && sameEntry(before, await entryAt(objects, tree, path))) staying.add(path);
    else leaving.push(path);
  }
  const submodules = await findSubmodules(repo, tree, new Scope(scope));
  // The agent may have put a clone of its own where the view had none.
  const isFree = (path: string): boolean =>
    leaving.includes(path) || listDirectory(join(record.path, path)).length === 0;
  return {
    leaving,
    arriving: submodules.filter(({ path, clone }) => clone && !staying.has(path) && isFree(path)),
  };
}

/** Moves a staged checkout into the workspace. It can be run again after a crash. */
export function placeSubmodule(root: string, stage: string, path: string): void {
  inDirectory(root, path, { create: true }, (at) => {
    for (const name of listDirectory(join(stage, path)))
      if (!lstat(at(name))) move(join(stage, path, name), at(name).toString());
  });
}
