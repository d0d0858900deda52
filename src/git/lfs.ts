// What Git LFS keeps in history, and where it keeps the content.
import { join, resolve } from "node:path";
import type { Objects } from "./objects.js";
import type { Repository } from "./repository.js";

const POINTER = /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n/;
export const POINTER_BYTES = 1024;

export interface LfsObject {
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

export const lfsStore = (repo: Repository): string =>
  resolve(repo.commonDir, repo.config.get("lfs.storage") ?? "lfs", "objects");

export const lfsObjectPath = (repo: Repository, oid: string): string =>
  join(lfsStore(repo), oid.slice(0, 2), oid.slice(2, 4), oid);

/** What a blob of `size` bytes points to, if it is a pointer. */
export async function lfsObjectOf(objects: Objects, blob: string, size = 0): Promise<LfsObject | undefined> {
  const match = size < POINTER_BYTES && POINTER.exec((await objects.read(blob, "blob")).toString());
  return match ? { oid: match[1]!, size: Number(match[2]) } : undefined;
}
