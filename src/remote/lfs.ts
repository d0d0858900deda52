// Our Git runs no hooks, so Git LFS's own pre-push never sends content. Each transfer does that itself, first.
import { chunks, mapInChunks } from "../base/collections.js";
import { lfsObjectOf, lfsObjectPath, lfsStore, POINTER_BYTES, type LfsObject } from "../git/lfs.js";
import type { Repository } from "../git/repository.js";
import { lstat } from "../system/files.js";
import type { Remote } from "./remote.js";

const ARGUMENTS_AT_ONCE = 1000;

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
  return (await mapInChunks(blobs, (blob) => lfsObjectOf(repo.objects, blob))).filter((found) => !!found);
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
