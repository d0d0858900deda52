// What an agent may be told of its own changes. A changeset is a difference from the whole base, so where the agent
// wrote over something outside its view, it holds that thing's name and old content.
import { WHOLE_VIEW } from "../../changeset/collect.js";
import type { Change, WorkspaceSubmitResult } from "../../format/types.js";
import { storeObjects } from "../../git/pack.js";
import { readablePatch } from "../../git/patch.js";
import type { Repository } from "../../git/repository.js";
import { editTree, type FileChange } from "../../git/tree-walk.js";
import type { ViewFiles } from "./view-files.js";

export type Findings = Pick<WorkspaceSubmitResult, "status" | "changes" | "violations" | "skipped">;

export function disclosedFindings(
  files: ViewFiles,
  { status, changes, violations, skipped }: Findings,
): Findings {
  const { scope } = files;
  const disclosed = (change: Change): Change[] => {
    const { path, from = path, oldMode, mode } = change;
    if (scope.shows(path)) return [scope.shows(from) ? change : { path, kind: "add", oldMode: null, mode }];
    return scope.shows(from) ? [{ path: from, kind: "delete", oldMode, mode: null }] : [];
  };
  // A path outside the view may be named if it is on disk, because the agent put it there.
  const known = violations.filter(
    ({ path }) => path === WHOLE_VIEW || scope.shows(path) || files.stat(path) !== undefined,
  );
  return { status, changes: changes.flatMap(disclosed), violations: known, skipped };
}

/** Two trees that hold nothing but `changes`, so that a patch between them cannot draw on any other file. */
export async function isolatedTrees(
  repo: Repository,
  changes: readonly FileChange[],
): Promise<[string, string]> {
  const batch = repo.objects.batch();
  const treeOf = (side: "before" | "after"): Promise<string> =>
    editTree(
      batch,
      undefined,
      changes.map((change) => ({ path: change.path, after: change[side] })),
    );
  const trees: [string, string] = [await treeOf("before"), await treeOf("after")];
  await storeObjects(repo, batch);
  return trees;
}

export const isolatedPatch = async (repo: Repository, changes: readonly FileChange[]): Promise<string> =>
  changes.length === 0 ? "" : readablePatch(repo, ...(await isolatedTrees(repo, changes)));
