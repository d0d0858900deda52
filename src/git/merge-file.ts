import type { Repository } from "./repository.js";

export interface MergeInput {
  /** Absolute paths of the three versions. */
  ours: string;
  base: string;
  theirs: string;
  oursLabel: string;
}

/** Git's three-way merge, with conflict markers where needed; undefined for binary files. */
export async function mergeFile(
  repo: Repository,
  { ours, base, theirs, oursLabel }: MergeInput,
): Promise<{ content: Buffer; clean: boolean } | undefined> {
  const labels = ["-L", oursLabel, "-L", "base", "-L", "trusted"];
  const { status, stdout } = await repo.git.run(["merge-file", "--stdout", ...labels, ours, base, theirs], {
    allow: "any",
  });
  return status > 127 ? undefined : { content: stdout, clean: status === 0 };
}
