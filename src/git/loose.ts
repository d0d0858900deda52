// Loose objects written without Git, for when starting it would cost more than the writing.
import { randomUUID } from "node:crypto";
import { closeSync, fdatasync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deflateSync } from "node:zlib";
import { allFinished } from "../base/collections.js";
import { lstat, makeDirectory, remove } from "../system/files.js";
import { objectHeader, type GitObject, type ObjectBatch } from "./objects.js";

const READ_ONLY = 0o444;

const fileOf = (objectDirectory: string, oid: string): string =>
  join(objectDirectory, oid.slice(0, 2), oid.slice(2));

const encode = ({ type, data }: GitObject): Buffer =>
  Buffer.concat(quickStream(Buffer.concat([Buffer.from(objectHeader(type, data.length)), data])));

/** A zlib stream. A small one is not compressed: setting zlib up costs more than it gains, and gc compresses later. */
export function quickStream(data: Buffer): Buffer[] {
  if (data.length >= 0xffff) return [deflateSync(data, { level: 1 })];
  let [low, high] = [1, 0];
  for (let at = 0; at < data.length; at++) high += low += data[at]!;
  const head = Buffer.of(0x78, 0x01, 0x01, data.length, data.length >> 8, ~data.length, ~data.length >> 8);
  const adler = Buffer.allocUnsafe(4);
  adler.writeUInt16BE(high % 65_521, 0);
  adler.writeUInt16BE(low % 65_521, 2);
  return [head, data, adler];
}

/** For a workspace's own repository, before anything reads it. Nothing is synced. */
export function writeLooseObjects(objectDirectory: string, batch: ObjectBatch): void {
  for (const [oid, object] of batch.staged) {
    const file = fileOf(objectDirectory, oid);
    makeDirectory(dirname(file));
    if (!lstat(file)) writeFileSync(file, encode(object), { mode: READ_ONLY });
  }
}

/** A file of an object directory, which is on disk before it gets its name. `content` is used at once. */
export async function storeObjectFile(file: string, content: Buffer): Promise<void> {
  // Git names its own drafts like this, so gc removes one that a crash leaves behind.
  const draft = join(dirname(file), `tmp_obj_${randomUUID()}`);
  makeDirectory(dirname(file));
  const descriptor = openSync(draft, "wx", READ_ONLY);
  try {
    writeFileSync(descriptor, content);
    await promisify(fdatasync)(descriptor);
    renameSync(draft, file);
  } catch (error) {
    remove(draft);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** The syncs run side by side. */
export async function storeLooseObjects(objectDirectory: string, batch: ObjectBatch): Promise<void> {
  await allFinished(
    Array.from(batch.staged, ([oid, object]) =>
      storeObjectFile(fileOf(objectDirectory, oid), encode(object)),
    ),
  );
}
