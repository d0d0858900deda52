// `read-tree` rebuilds the whole index, which in a large repository costs twice as much as asking about a few
// files and then writing just those.
import { join } from "node:path";
import { nulSeparated } from "../base/paths.js";
import { ATTRIBUTES_FILE } from "../git/convert.js";
import type { Git } from "../git/run.js";
import { isRegular } from "../git/tree.js";
import type { FileChange } from "../git/tree-walk.js";
import type { WorkTree } from "../git/worktrees.js";
import { lstat } from "../system/files.js";

const LARGE_INDEX_BYTES = 1_000_000;
const MOST_FILES = 16;

/**
 * Makes `changes`, which lead to `tree`, if they only add or modify a few files that the user has not touched. The
 * caller has seen to it that nothing on disk is in the way of the new ones.
 */
export async function updateFewFiles(
  git: Git,
  { gitDir }: WorkTree,
  tree: string,
  changes: readonly FileChange[],
): Promise<boolean> {
  const isSparse = lstat(join(gitDir, "info", "sparse-checkout")) !== undefined;
  const isPlain = ({ path, before, after }: FileChange): boolean =>
    (before ? isRegular(before) : !isSparse) &&
    isRegular(after) &&
    path.isWellFormed() &&
    !path.endsWith(ATTRIBUTES_FILE);
  const isLarge = (lstat(join(gitDir, "index"))?.size ?? 0) > LARGE_INDEX_BYTES;
  if (!isLarge || changes.length === 0 || changes.length > MOST_FILES || !changes.every(isPlain))
    return false;
  const paths = changes.map(({ path }) => path);
  // An edited file is listed twice, and one whose edits Git was told to overlook has another letter than H.
  const { stdout } = await git.run([
    "ls-files",
    "-z",
    "-v",
    "--stage",
    "--cached",
    "--modified",
    "--",
    ...paths,
  ]);
  const untouched = changes.flatMap(({ path, before }) =>
    before ? `H ${before.mode} ${before.oid} 0\t${path}` : [],
  );
  if (!stdout.equals(nulSeparated(untouched))) return false;
  await git.run(["restore", "--staged", "--worktree", `--source=${tree}`, "--", ...paths]);
  return true;
}
