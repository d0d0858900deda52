import { availableParallelism } from "node:os";
import { join } from "node:path";
import { allFinished, chunks, mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { byPath, childOf } from "../base/paths.js";
import { listDirectory, lstat } from "../system/files.js";
import { CatFile } from "./cat-file.js";
import { digestBytes } from "./index-file.js";
import { lfsPointerIn, POINTER_BYTES } from "./lfs.js";
import type { Pointer } from "./lfs-content.js";
import { Objects } from "./objects.js";
import { MANY_BLOBS, readInThreads } from "./pack-threads.js";
import { Packs } from "./packed-objects.js";
import type { RehashingJob } from "./rehasher.js";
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
  const advance = (count: number): void =>
    repo.onProgress({ task, done: Math.min((done += count), blobs.length), total: blobs.length });
  const shares = [...chunks(await leftToGit(repo, blobs, advance), BLOBS_AT_ONCE)];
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
        advance(share.length);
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

/**
 * Threads hash packed blobs in half the time that it takes to have Git serve them. But the copy that counts is the one
 * that Git serves, so they settle only a blob of which Git can find no other packed copy.
 */
async function leftToGit<Blob extends { oid: string }>(
  { objectDirectory, objects: { format } }: Repository,
  blobs: Blob[],
  onRead: (blobs: number) => void,
): Promise<Blob[]> {
  if (blobs.length < MANY_BLOBS || lstat(join(objectDirectory, "info/alternates"))) return blobs;
  const packs = new Packs(objectDirectory, digestBytes(format));
  try {
    const located = packs.locate(blobs);
    const indexes = listDirectory(join(objectDirectory, "pack")).filter((name) =>
      /\.idx$|^multi-/.test(name),
    );
    if (indexes.length !== packs.loaded.length) return blobs;
    const untried = new Set(packs.loaded);
    const single = located.map((found, row) => {
      // Git reads one blob of each pack, which shows that it accepts the pack.
      if (!found || untried.delete(found.pack)) return undefined;
      const id = Buffer.from(blobs[row]!.oid, "hex");
      return packs.loaded.some((pack) => pack !== found.pack && pack.find(id)) ? undefined : found;
    });
    const settled = new Uint8Array(new SharedArrayBuffer(blobs.length));
    const job: RehashingJob = { format, oids: blobs.map(({ oid }) => oid).join(" "), settled };
    await readInThreads("dist/git/rehasher.js", job, single, onRead);
    return blobs.filter((_, row) => !settled[row]);
  } finally {
    packs.close();
  }
}
