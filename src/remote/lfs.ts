// Our Git runs no hooks, so Git LFS's own pre-push never sends content. Each transfer does that itself, first.
import { join, resolve } from "node:path";
import { chunks, mapInChunks } from "../base/collections.js";
import type { Repository } from "../git/repository.js";
import { lstat } from "../system/files.js";
import type { Remote } from "./remote.js";

const POINTER = /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n/;
const POINTER_BYTES = 1024;
const ARGUMENTS_AT_ONCE = 1000;

export interface LfsObject {
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

const lfsStore = (repo: Repository): string =>
  resolve(repo.commonDir, repo.config.get("lfs.storage") ?? "lfs", "objects");

export const lfsObjectPath = (repo: Repository, oid: string): string =>
  join(lfsStore(repo), oid.slice(0, 2), oid.slice(2, 4), oid);

const isStored = (repo: Repository, { oid }: LfsObject): boolean =>
  lstat(lfsObjectPath(repo, oid)) !== undefined;

/** What the pointers name that the commits `include` reach and `exclude` do not. Unknown commits are passed over. */
export async function lfsObjectsIn(
  repo: Repository,
  include: readonly string[],
  exclude: readonly string[],
): Promise<LfsObject[]> {
  if (include.length === 0) return [];
  const filter = `--filter=combine:blob:limit=${POINTER_BYTES}+object:type=blob`;
  const listing = ["--objects", "--no-object-names", filter, "--filter-provided-objects"];
  const blobs = await repo.git.lines(["rev-list", ...listing, "--ignore-missing", "--stdin"], {
    input: `${[...include, ...exclude.map((commit) => `^${commit}`)].join("\n")}\n`,
  });
  const found = await mapInChunks(blobs, async (blob) => {
    const [, oid, size] = POINTER.exec((await repo.objects.read(blob, "blob")).toString()) ?? [];
    return oid ? [{ oid, size: Number(size) }] : [];
  });
  return found.flat();
}

/** Sends the content that this clone has for the commits `include`, leaving out what `exclude` reach. */
export async function sendLfs(
  remote: Remote,
  include: readonly string[],
  exclude: readonly string[],
): Promise<void> {
  const { repo } = remote;
  if (!lstat(lfsStore(repo))) return;
  const stored = (await lfsObjectsIn(repo, include, exclude)).filter((object) => isStored(repo, object));
  for (const some of chunks(stored, ARGUMENTS_AT_ONCE)) {
    const oids = some.map(({ oid }) => oid);
    await remote.require("send LFS content to", ["lfs", "push", "--object-id", remote.name, ...oids]);
  }
}

/** Gets the content that checkouts of the commits `include` need, if they bring pointers that `exclude` lack. */
export async function fetchLfs(
  remote: Remote,
  include: readonly string[],
  exclude: readonly string[],
): Promise<void> {
  const { repo } = remote;
  if (repo.config.matching(/^filter\.lfs\./).length === 0) return;
  if ((await lfsObjectsIn(repo, include, exclude)).every((object) => isStored(repo, object))) return;
  for (const commits of chunks(include, ARGUMENTS_AT_ONCE))
    await remote.require("fetch LFS content from", ["lfs", "fetch", remote.name, ...commits]);
}
