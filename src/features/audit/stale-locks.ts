import { join } from "node:path";
import type { Repository } from "../../git/repository.js";
import { listDirectory, lstat } from "../../system/files.js";

/** Git holds a lock for a moment, except for the index's while an editor is open. */
const STALE_AFTER_MS = 60_000;

/** Git's lock files that have stood for long. They name no owner, so only the user can tell whether one is dead. */
export function staleLocks({ commonDir }: Repository): string[] {
  const under = (directory: string, depth: number): string[] =>
    listDirectory(directory).flatMap((name) => {
      const path = join(directory, name);
      const stats = lstat(path);
      if (stats?.isDirectory()) return depth > 0 ? under(path, depth - 1) : [];
      return stats && name.endsWith(".lock") && Date.now() - stats.mtimeMs > STALE_AFTER_MS ? [path] : [];
    });
  return [
    ...under(commonDir, 0),
    ...under(join(commonDir, "refs"), Infinity),
    ...under(join(commonDir, "reftable"), 0),
    ...under(join(commonDir, "worktrees"), 1),
  ];
}
