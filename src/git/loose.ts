// Loose objects written without Git, for when starting it would cost more than the writing.
import { randomUUID } from "node:crypto";
import { closeSync, fdatasync, openSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { deflateSync } from "node:zlib";
import { allFinished } from "../base/collections.js";
import { makeDirectory, remove, replaceFile } from "../system/files.js";
import { objectHeader, type GitObject, type ObjectBatch } from "./objects.js";

const READ_ONLY = 0o444;

const encode = ({ type, data }: GitObject): Buffer =>
  deflateSync(Buffer.concat([Buffer.from(objectHeader(type, data.length)), data]), { level: 1 });

/** For a workspace's own repository, in which we run no Git. Nothing is synced. */
export function writeLooseObjects(objectDirectory: string, batch: ObjectBatch): void {
  for (const [oid, object] of batch.staged) {
    replaceFile(join(objectDirectory, oid.slice(0, 2), oid.slice(2)), encode(object), { mode: READ_ONLY });
  }
}

/** Each object is on disk before it gets its name. The syncs run side by side. */
export async function storeLooseObjects(objectDirectory: string, batch: ObjectBatch): Promise<void> {
  const store = async ([oid, object]: [string, GitObject]): Promise<void> => {
    const directory = join(objectDirectory, oid.slice(0, 2));
    // Git knows a leftover of this name, and gc removes it.
    const draft = join(directory, `tmp_obj_${randomUUID()}`);
    makeDirectory(directory);
    const descriptor = openSync(draft, "wx", READ_ONLY);
    try {
      writeFileSync(descriptor, encode(object));
      await promisify(fdatasync)(descriptor);
      renameSync(draft, join(directory, oid.slice(2)));
    } catch (error) {
      remove(draft);
      throw error;
    } finally {
      closeSync(descriptor);
    }
  };
  await allFinished(Array.from(batch.staged, store));
}
