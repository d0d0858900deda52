import { cpSync } from "node:fs";
import { join } from "node:path";
import { encodePath } from "../base/paths.js";
import type { CheckoutReport } from "../format/types.js";
import { checkoutVersions, mergeWithFiles } from "../git/merge-file.js";
import type { Repository } from "../git/repository.js";
import { sameEntry } from "../git/tree.js";
import { gitIn, type WorkTree } from "../git/worktrees.js";
import { lstat, replaceFile } from "../system/files.js";
import { newTrashDirectory } from "../system/trash.js";
import type { Diagnosis } from "./obstacles.js";

/**
 * Turns the user's overlapping edits into unstaged changes on top of the incoming commit. Their files and
 * what they had staged are saved first.
 */
export async function mergeOverlaps(
  repo: Repository,
  workTree: WorkTree,
  tree: string,
  overlaps: Diagnosis["overlaps"],
): Promise<Pick<CheckoutReport, "merged" | "conflicts" | "backup">> {
  const backup = newTrashDirectory(repo.localDirectory, "checkout");
  for (const { path } of overlaps) {
    if (lstat(join(workTree.path, path)))
      cpSync(join(workTree.path, path), join(backup, "files", path), {
        recursive: true,
        verbatimSymlinks: true,
      });
  }
  const staged = overlaps.filter((overlap) => !sameEntry(overlap.staged, overlap.before));
  await checkoutVersions(
    repo,
    join(backup, "staged"),
    tree,
    staged.map((overlap) => [overlap.path, overlap.staged]),
  );
  const results = await mergeWithFiles(repo, workTree.path, tree, overlaps, "yours");
  const absent = "0".repeat(tree.length);
  const records = overlaps.map(({ path, after }) => `${after?.mode ?? 0} ${after?.oid ?? absent}\t${path}\0`);
  await gitIn(repo, workTree).run(["update-index", "-z", "--index-info"], {
    input: encodePath(records.join("")),
  });
  for (const { path, content } of results) {
    if (content)
      replaceFile(join(workTree.path, path), content, { mode: lstat(join(workTree.path, path))?.mode });
  }
  const pathsWhere = (clean: boolean): string[] =>
    results.filter((result) => result.clean === clean).map(({ path }) => path);
  return { merged: pathsWhere(true), conflicts: pathsWhere(false), backup };
}
