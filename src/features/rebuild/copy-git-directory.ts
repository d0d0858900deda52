// A copy of a Git directory that shares no file with it, and leaves out what is not clean.
import { constants, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { allFinished, chunks } from "../../base/collections.js";
import { childOf, onDisk } from "../../base/paths.js";
import type { Repository } from "../../git/repository.js";
import { listDirectory, lstat } from "../../system/files.js";

const FILES_AT_ONCE = 32;

const LEFT_OUT = [
  // The old work tree's index, and commands that stopped halfway in it.
  /^(index|awbs-index|sharedindex\..*|MERGE_\w+|AUTO_MERGE|SQUASH_MSG|(CHERRY_PICK|REVERT|REBASE)_HEAD|BISECT_\w+)$/,
  /^(rebase-merge|rebase-apply|sequencer|info\/grafts|gc\.pid|gc\.log|packed-refs\.new)$/,
  /^((refs|logs|reftable|objects|worktrees)\/.*|[^/]*)\.lock$/s,
  /^awbs\/(tmp|index-lock|leases|leavings|cache\/(layers|setups|objects)|backup\.json|rebuild\.json)$/,
];

interface Item {
  path: string;
  stats: Stats;
}

function* walk(root: string, directory: string): Generator<Item> {
  for (const name of listDirectory(onDisk(root, directory))) {
    const path = childOf(directory, name);
    const stats = LEFT_OUT.some((pattern) => pattern.test(path)) ? undefined : lstat(onDisk(root, path));
    if (stats) yield { path, stats };
    if (stats?.isDirectory()) yield* walk(root, path);
  }
}

/** Keeps the times, by which Git expires objects and trusts an index, and flushes the result to disk. */
async function settle(path: string | Buffer, { mode, atime, mtime }: Stats): Promise<void> {
  const handle = await fs.open(path, "r");
  try {
    await handle.chmod(mode);
    await handle.utimes(atime, mtime);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** The write lock's token is copied too, so whoever holds the lock here holds it there. */
export async function copyGitDirectory({ commonDir, onProgress }: Repository, to: string): Promise<void> {
  const items = [{ path: "", stats: lstat(commonDir)! }, ...walk(commonDir, "")];
  const directories = items.filter(({ stats }) => stats.isDirectory());
  for (const { path } of directories) await fs.mkdir(onDisk(to, path), { recursive: true, mode: 0o700 });
  const copy = async ({ path, stats }: Item): Promise<void> => {
    const [source, target] = [onDisk(commonDir, path), onDisk(to, path)];
    if (stats.isSymbolicLink()) await fs.symlink(await fs.readlink(source, "buffer"), target);
    if (stats.isFile()) await fs.copyFile(source, target, constants.COPYFILE_FICLONE);
    if (stats.isFile() || stats.isDirectory()) await settle(target, stats);
  };
  const ordered = [...items.filter(({ stats }) => !stats.isDirectory()), ...directories];
  let done = 0;
  for (const chunk of chunks(ordered, FILES_AT_ONCE)) {
    await allFinished(chunk.map(copy));
    onProgress({ task: "Copying the Git directory", done: (done += chunk.length), total: ordered.length });
  }
}
