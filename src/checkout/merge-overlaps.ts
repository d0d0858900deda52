import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodePath } from "../base/paths.js";
import type { CheckoutReport, FileVersion } from "../format/types.js";
import { ATTRIBUTES_FILE, checkoutFiles, ruleFilesAbove } from "../git/convert.js";
import { mergeFile } from "../git/merge-file.js";
import type { Repository } from "../git/repository.js";
import { isRegular, sameEntry } from "../git/tree.js";
import type { FileChange } from "../git/tree-walk.js";
import { gitIn, type WorkTree } from "../git/worktrees.js";
import { lstat, makeDirectory, replaceFile } from "../system/files.js";
import { newTrashDirectory } from "../system/trash.js";
import type { Diagnosis } from "./obstacles.js";

export interface Merged {
  path: string;
  /** Undefined where there is no text to merge: a link, a binary file, or a file that one side deleted. */
  content: Buffer | undefined;
  clean: boolean;
}

/** Merges each change, which leads to `tree`, with the file at its path under `directory`. It writes nothing there. */
export function mergeWithFiles(
  repo: Repository,
  directory: string,
  tree: string,
  changes: readonly FileChange[],
  label: string,
): Promise<Merged[]> {
  return repo.withScratch(async (scratch) => {
    const mergeable = changes.filter(
      ({ path, before, after }) =>
        isRegular(after) && (!before || isRegular(before)) && lstat(join(directory, path))?.isFile(),
    );
    for (const side of ["before", "after"] as const) {
      await checkoutVersions(
        repo,
        join(scratch, side),
        tree,
        mergeable.map((change) => [change.path, change[side]]),
      );
    }
    writeFileSync(join(scratch, "empty"), "");
    const merged = new Map<string, Merged>(
      changes.map(({ path }) => [path, { path, content: undefined, clean: false }]),
    );
    for (const { path, before } of mergeable) {
      const base = before ? join(scratch, "before", path) : join(scratch, "empty");
      const result = await mergeFile(repo, {
        ours: join(directory, path),
        base,
        theirs: join(scratch, "after", path),
        oursLabel: label,
      });
      if (result) merged.set(path, { path, ...result });
    }
    return [...merged.values()];
  });
}

/** Writes the versions that exist into a new directory, as a checkout of `tree` would. */
export async function checkoutVersions(
  repo: Repository,
  directory: string,
  tree: string,
  versions: readonly (readonly [path: string, version: FileVersion | null])[],
): Promise<void> {
  const files = versions.flatMap(([path, version]) => (version ? [{ ...version, path }] : []));
  makeDirectory(directory);
  const attributes = await ruleFilesAbove(
    repo.objects,
    tree,
    ATTRIBUTES_FILE,
    files.map(({ path }) => path),
  );
  await checkoutFiles(repo, directory, files, attributes);
}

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
