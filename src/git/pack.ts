import { join } from "node:path";
import { Readable } from "node:stream";
import { mapInChunks } from "../base/collections.js";
import { hasCode } from "../base/errors.js";
import { requireHonouredExtensions } from "./extensions.js";
import { storeLooseObjects, storeObjectFile } from "./loose.js";
import type { ObjectBatch, Objects } from "./objects.js";
import { makePack } from "./pack-making.js";
import { encodePack, packPieces } from "./pack-encoding.js";
import type { Repository } from "./repository.js";
import type { Git } from "./run.js";

/** Git's own threshold between loose objects and a pack. */
export const UNPACK_LIMIT = 100;

/** One ledger entry makes no more objects than this. */
const FEW = 48;

/** More is streamed to Git, so that it is not in memory twice. */
const MOST_PACKED_BYTES = 8 * 1024 ** 2;

/** Writes the batch to the repository and syncs it to disk. */
export async function storeObjects(repo: Repository, batch: ObjectBatch): Promise<void> {
  requireHonouredExtensions(repo.config);
  if (!(await storeWithoutGit(repo, batch))) await storeThroughGit(repo.git, batch);
  batch.staged.clear();
}

/** False when Git must do it: it knows a shared repository's modes, and a gc may remove a directory under us. */
async function storeWithoutGit(
  { objectDirectory, config }: Repository,
  batch: ObjectBatch,
): Promise<boolean> {
  if (config.sharing) return false;
  try {
    if (batch.staged.size > FEW) return await storePack(objectDirectory, batch);
    await storeLooseObjects(objectDirectory, batch);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return false;
    throw error;
  }
}

/** False for a batch that is too small or too large for this. Git sees a pack once it has an index, so that comes last. */
async function storePack(objectDirectory: string, batch: ObjectBatch): Promise<boolean> {
  const bytes = [...batch.staged.values()].reduce((sum, { data }) => sum + data.length, 0);
  const made = batch.staged.size >= UNPACK_LIMIT && bytes <= MOST_PACKED_BYTES && makePack(batch);
  if (!made) return false;
  const stem = join(objectDirectory, "pack", `pack-${made.name}`);
  await storeObjectFile(`${stem}.pack`, made.pack);
  await storeObjectFile(`${stem}.idx`, made.index);
  return true;
}

async function storeThroughGit(git: Git, batch: ObjectBatch): Promise<void> {
  if (batch.staged.size >= UNPACK_LIMIT)
    await git.run(["index-pack", "--stdin"], {
      input: Readable.from(packPieces(batch), { objectMode: false }),
    });
  else {
    const input = encodePack(batch);
    await withOneSync(batch, async (config) => {
      await git.run(["unpack-objects", "-q"], { input, config });
      return Array.from(batch.staged.keys(), (oid) => ({ oid }));
    });
  }
}

/**
 * Lets `write` sync its loose objects together, which is several times faster. In that mode Git exits 0 even if it
 * fails to move one into place, as when a gc removes the empty directory just then. So they are looked up, and
 * written again one by one if need be.
 */
export async function withOneSync<T extends { oid: string }>(
  objects: Objects,
  write: (config: string[]) => Promise<T[]>,
): Promise<T[]> {
  const written = await write(["core.fsyncMethod=batch"]);
  const sizes = await mapInChunks(written, ({ oid }) => objects.sizeOf(oid));
  return sizes.includes(undefined) ? write(["core.fsyncMethod=fsync"]) : written;
}
