// What Git LFS keeps in history, and where it keeps the content.
import { dirname, join, resolve } from "node:path";
import { mapInChunks } from "../base/collections.js";
import { lstat, move, syncToDisk } from "../system/files.js";
import { packagePath } from "../system/package.js";
import { filterWord, type GitConfig } from "./config.js";
import type { Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import { revisions } from "./revisions.js";

const POINTER = /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n/;
export const POINTER_BYTES = 1024;
const SHORTEST_POINTER = 100;

export interface LfsObject {
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

export const lfsStore = (repo: Repository): string =>
  resolve(repo.commonDir, repo.config.get("lfs.storage") ?? "lfs", "objects");

export const lfsObjectPath = (repo: Repository, oid: string): string =>
  join(lfsStore(repo), oid.slice(0, 2), oid.slice(2, 4), oid);

export const usesLfs = ({ config }: Repository): boolean => config.matching(/^filter\.lfs\./).length > 0;

export const hasLfs = (repo: Repository, oid: string): boolean =>
  lstat(lfsObjectPath(repo, oid)) !== undefined;

/** Moves `file`, whose hash has been confirmed, into the store. It is on the disk before it gets its name. */
export function keepLfs(repo: Repository, oid: string, file: string): void {
  const destination = lfsObjectPath(repo, oid);
  syncToDisk(file);
  move(file, destination);
  for (const written of [destination, dirname(destination)]) syncToDisk(written);
}

/** What `content` points to, if it is a pointer. */
export function lfsPointerIn(content: Buffer): LfsObject | undefined {
  const match = content.length < POINTER_BYTES && POINTER.exec(content.toString());
  return match ? { oid: match[1]!, size: Number(match[2]) } : undefined;
}

/** The same for a blob, which is not read if its `size` rules that out. */
export async function lfsObjectOf(
  objects: Objects,
  blob: string,
  size = SHORTEST_POINTER,
): Promise<LfsObject | undefined> {
  return size >= SHORTEST_POINTER && size < POINTER_BYTES
    ? lfsPointerIn(await objects.read(blob, "blob"))
    : undefined;
}

/** The LFS objects of the commits reachable from `include` and not from `exclude`. Unknown commits are passed over. */
export async function lfsObjectsIn(
  repo: Repository,
  include: readonly string[],
  exclude: readonly string[],
): Promise<LfsObject[]> {
  if (include.length === 0) return [];
  const filter = `--filter=combine:blob:limit=${POINTER_BYTES}+object:type=blob`;
  const listing = ["--objects", "--no-object-names", filter, "--filter-provided-objects"];
  const blobs = await repo.git.lines(["rev-list", ...listing, "--ignore-missing", "--stdin"], {
    input: revisions(include, exclude),
  });
  return (await mapInChunks(blobs, (blob) => lfsObjectOf(repo.objects, blob))).filter((found) => !!found);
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

/** Git LFS changes to that work tree, from where a relative path among `urls` would lead elsewhere than from `top`. */
export const absoluteUrls = (top: string, urls: readonly string[]): string[] =>
  urls
    .filter((url) => /^[^/:][^:]*\/[^:]*$/.test(url) && lstat(resolve(top, url)))
    .map((path) => `url.${resolve(top, path)}.insteadOf=${path}`);
