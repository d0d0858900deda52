// Tells what an interrupted checkout left from what the user has written since.
import { createHash } from "node:crypto";
import { createReadStream, readlinkSync } from "node:fs";
import { join } from "node:path";
import { mapInChunks } from "../base/collections.js";
import type { Journal } from "../format/types.js";
import { isDuring } from "../git/journal.js";
import { checkoutVersions } from "../git/merge-file.js";
import type { Repository } from "../git/repository.js";
import { asFile, sameEntry } from "../git/tree.js";
import { entryAt, type FileChange } from "../git/tree-walk.js";
import { lstat, move } from "../system/files.js";
import { newTrashDirectory } from "../system/trash.js";

/**
 * Returns the paths among `overlaps` that date from the dead writer's step and hold nothing but the start of what it
 * was writing. They go to the trash, to be safe.
 */
export async function setAsideTornFiles(
  repo: Repository,
  root: string,
  interrupted: Journal["checkout"],
  overlaps: readonly FileChange[],
): Promise<Set<string>> {
  const torn = new Set<string>();
  if (!interrupted?.diedAt) return torn;
  const period = { from: interrupted.startedAt!, to: interrupted.diedAt };
  const suspects = overlaps.filter(({ path }) => {
    const stats = lstat(join(root, path));
    return stats && isDuring(stats.birthtimeMs || stats.ctimeMs, period) && isDuring(stats.ctimeMs, period);
  });
  if (suspects.length === 0) return torn;
  const tree = await repo.objects.treeOf(interrupted.to);
  const versions = new Map(
    await mapInChunks(
      suspects,
      async ({ path }) => [path, asFile(await entryAt(repo.objects, tree, path))] as const,
    ),
  );
  await repo.withScratch(async (scratch) => {
    await checkoutVersions(repo, scratch, tree, [...versions]);
    for (const { path, after } of suspects) {
      const written = await howMuchOf(join(scratch, path), join(root, path));
      // A whole file is in the way only if a later commit has changed it again; otherwise the user changed its mode.
      if (written === "part" || (written === "all" && !sameEntry(versions.get(path), after))) torn.add(path);
    }
  });
  const trash = torn.size > 0 ? newTrashDirectory(repo.localDirectory, "interrupted") : "";
  for (const path of torn) move(join(root, path), join(trash, path));
  return torn;
}

/** Undefined when `found` holds anything else than the start of `whole`. */
async function howMuchOf(whole: string, found: string): Promise<"part" | "all" | undefined> {
  const [wanted, stats] = [lstat(whole), lstat(found)];
  if (wanted?.isSymbolicLink() && stats?.isSymbolicLink())
    return readlinkSync(whole) === readlinkSync(found) ? "all" : undefined;
  if (!wanted?.isFile() || !stats?.isFile() || stats.size > wanted.size) return undefined;
  if (stats.size > 0 && (await hashOfStart(whole, stats.size)) !== (await hashOfStart(found, stats.size)))
    return undefined;
  return stats.size < wanted.size ? "part" : "all";
}

async function hashOfStart(file: string, bytes: number): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file, { end: bytes - 1 })) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
