// Three-way merges of stored changes with files on disk.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { FileVersion } from "../format/types.js";
import { lstat, makeDirectory } from "../system/files.js";
import { checkoutFiles, ruleFilesAbove } from "./convert.js";
import type { Repository } from "./repository.js";
import { ATTRIBUTES_FILE, isRegular } from "./tree.js";
import type { FileChange } from "./tree-walk.js";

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

interface MergeInput {
  /** Absolute paths of the three versions. */
  ours: string;
  base: string;
  theirs: string;
  oursLabel: string;
}

/** Git's three-way merge, with conflict markers where needed; undefined for binary files. */
async function mergeFile(
  repo: Repository,
  { ours, base, theirs, oursLabel }: MergeInput,
): Promise<{ content: Buffer; clean: boolean } | undefined> {
  const labels = ["-L", oursLabel, "-L", "base", "-L", "trusted"];
  const { status, stdout } = await repo.git.run(["merge-file", "--stdout", ...labels, ours, base, theirs], {
    allow: "any",
  });
  return status > 127 ? undefined : { content: stdout, clean: status === 0 };
}
