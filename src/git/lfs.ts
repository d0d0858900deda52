// What Git LFS keeps in history, and where it keeps the content.
import { join, resolve } from "node:path";
import { packagePath } from "../system/package.js";
import { filterWord, type GitConfig } from "./config.js";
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

/**
 * A `.lfsconfig` says where content is sent and fetched, and an agent can write one. Git LFS has no switch to
 * ignore it, but looks no further than its work tree, so it is given one whose file sets nothing.
 */
export const neutralWorkTree = (): string => packagePath("templates/lfs");

export const isLfsFilter = ([name, command]: [string, string]): boolean =>
  name.startsWith("filter.lfs.") || /^git[ -]lfs /.test(command);

/** Settings that run the filters of Git LFS in that work tree. */
export function neutralLfsFilters(config: GitConfig): string[] {
  return config
    .filterCommands()
    .filter(isLfsFilter)
    .map(
      ([name, command]) => `${name}=export GIT_WORK_TREE=${filterWord(name, neutralWorkTree())}; ${command}`,
    );
}
