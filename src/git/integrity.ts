import { mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { childOf } from "../base/paths.js";
import type { Repository } from "./repository.js";
import { DIRECTORY, GITLINK } from "./tree.js";

export interface Damage {
  path: string;
  error: AwbsError;
}

/** Reads every object under `root` from disk, and returns those that are missing or do not hash to their id. */
export async function findDamage(repo: Repository, root: string, task: string): Promise<Damage[]> {
  const objects = repo.objects.uncached();
  const damage: Damage[] = [];
  const seen = new Set<string>();
  const blobs: { path: string; oid: string }[] = [];
  const attempt = async <T>(path: string, read: Promise<T>): Promise<T | undefined> => {
    const result = await catching(read, "E_CORRUPT", "E_GIT");
    if (!(result instanceof AwbsError)) return result;
    damage.push({ path, error: result });
    return undefined;
  };
  for (let level = [{ path: "", oid: root }]; level.length > 0;) {
    const next: typeof level = [];
    await mapInChunks(level, async (directory) => {
      for (const [name, { mode, oid }] of (await attempt(
        directory.path || ".",
        objects.tree(directory.oid),
      )) ?? []) {
        if (mode === GITLINK || seen.has(oid)) continue;
        seen.add(oid);
        (mode === DIRECTORY ? next : blobs).push({ path: childOf(directory.path, name), oid });
      }
    });
    level = next;
  }
  let done = 0;
  await mapInChunks(blobs, async ({ path, oid }) => {
    await attempt(
      path,
      objects.stream(oid, "blob", () => undefined),
    );
    if (++done % 256 === 0) repo.onProgress({ task, done, total: blobs.length });
  });
  return damage;
}
