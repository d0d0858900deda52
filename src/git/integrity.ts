import { availableParallelism } from "node:os";
import { allFinished, chunks, mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { byPath, childOf } from "../base/paths.js";
import { CatFile } from "./cat-file.js";
import { lfsPointerIn, POINTER_BYTES } from "./lfs.js";
import type { Pointer } from "./lfs-content.js";
import { Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import { DIRECTORY, GITLINK } from "./tree.js";

const BLOBS_AT_ONCE = 1024;
const MOST_READERS = 4;

export interface Damage {
  path: string;
  error: AwbsError;
}

/** Reads every object under `root` from disk. Returns those that are missing or do not hash to their id. */
export async function findDamage(
  repo: Repository,
  root: string,
  task: string,
  onPointer?: (pointer: Pointer) => void,
): Promise<Damage[]> {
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
  const shares = [...chunks(blobs, BLOBS_AT_ONCE)];
  const readBlob = async (reader: Objects, { path, oid }: (typeof blobs)[number]): Promise<void> => {
    const parts: Buffer[] = [];
    await reader.stream(oid, "blob", (chunk, size) => size < POINTER_BYTES && parts.push(Buffer.from(chunk)));
    const content = parts.length > 0 && lfsPointerIn(Buffer.concat(parts))?.oid;
    if (content) onPointer?.({ path, oid, content });
  };
  // Inflating takes most of the time, so several Git processes share the work.
  const readShares = async (): Promise<void> => {
    const catFile = new CatFile(repo.git);
    const reader = new Objects(objects.format, catFile);
    try {
      for (let share; (share = shares.shift());) {
        await Promise.all(share.map((blob) => attempt(blob.path, readBlob(reader, blob))));
        repo.onProgress({ task, done: (done += share.length), total: blobs.length });
      }
    } finally {
      await catFile.close();
    }
  };
  await allFinished(
    Array.from({ length: Math.min(shares.length, availableParallelism(), MOST_READERS) }, readShares),
  );
  return damage.sort(byPath);
}
