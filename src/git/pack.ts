import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { mapInChunks } from "../base/collections.js";
import { hasCode } from "../base/errors.js";
import { requireHonouredExtensions } from "./extensions.js";
import { quickStream, storeLooseObjects } from "./loose.js";
import type { ObjectBatch, Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import type { Git } from "./run.js";

const TYPE_NUMBERS = { commit: 1, tree: 2, blob: 3, tag: 4 } as const;

/** Git's own threshold between loose objects and a pack. */
export const UNPACK_LIMIT = 100;

/** One ledger entry makes no more objects than this. */
const FEW = 48;

const PIECE_BYTES = 64 * 1024;

export function packHeader(entries: number): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(entries, 8);
  return header;
}

export function entryHeader(type: number, size: number): Buffer {
  const bytes = [(type << 4) | (size & 15)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) {
    bytes[bytes.length - 1]! |= 0x80;
    bytes.push(rest & 0x7f);
  }
  return Buffer.from(bytes);
}

/** The pack in pieces, so that a large batch is not in memory twice. */
function* packPieces(batch: ObjectBatch): Generator<Buffer> {
  const checksum = createHash(batch.format);
  let [parts, size] = [[packHeader(batch.staged.size)], 0];
  const takePiece = (): Buffer => {
    const piece = Buffer.concat(parts);
    checksum.update(piece);
    [parts, size] = [[], 0];
    return piece;
  };
  for (const { type, data } of batch.staged.values()) {
    if (size > PIECE_BYTES) yield takePiece();
    parts.push(entryHeader(TYPE_NUMBERS[type], data.length), ...quickStream(data));
    size += data.length;
  }
  yield takePiece();
  yield checksum.digest();
}

export const encodePack = (batch: ObjectBatch): Buffer => Buffer.concat([...packPieces(batch)]);

/** Writes the batch to the repository and syncs it to disk. */
export async function storeObjects(repo: Repository, batch: ObjectBatch): Promise<void> {
  requireHonouredExtensions(repo.config);
  if (!(await storeFew(repo, batch))) await storeThroughGit(repo.git, batch);
  batch.staged.clear();
}

/** False when Git must do it: it knows a shared repository's modes, and a gc may remove a directory under us. */
async function storeFew({ objectDirectory, config }: Repository, batch: ObjectBatch): Promise<boolean> {
  if (batch.staged.size > FEW || config.sharing) return false;
  try {
    await storeLooseObjects(objectDirectory, batch);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return false;
    throw error;
  }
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
