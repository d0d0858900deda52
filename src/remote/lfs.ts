// Our Git runs no hooks, so Git LFS's own pre-push never sends content. Each transfer does that itself, first.
import { chunks } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import {
  absoluteUrls,
  hasLfs,
  lfsObjectsIn,
  lfsStore,
  neutralWorkTree,
  usesLfs,
  type LfsObject,
} from "../git/lfs.js";
import type { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { lstat } from "../system/files.js";
import type { Remote } from "./remote.js";

const ARGUMENTS_AT_ONCE = 1000;
const SERVER_SETTINGS = "^(lfs\\.(push)?url|remote\\..*\\.lfs(push)?url)$";

/** Sends the content that this clone has for the commits `include`, the trusted one first, but not what `exclude` reach. */
export async function sendLfs(
  remote: Remote,
  include: readonly string[],
  exclude: readonly string[],
): Promise<void> {
  const { repo } = remote;
  if (!lstat(lfsStore(repo))) return;
  const stored = (await lfsObjectsIn(repo, include, exclude)).filter(({ oid }) => hasLfs(repo, oid));
  if (stored.length > 0) await requireChosenServer(repo, include[0]!);
  for (const some of chunks(stored, ARGUMENTS_AT_ONCE)) {
    const oids = some.map(({ oid }) => oid);
    await transfer(remote, "send LFS content to", ["push", "--object-id", remote.name, ...oids], some);
  }
}

/** Gets the content that checkouts of the commits `include` need, if they bring pointers that `exclude` lack. */
export async function fetchLfs(
  remote: Remote,
  include: readonly string[],
  exclude: readonly string[],
): Promise<void> {
  const { repo } = remote;
  if (!usesLfs(repo)) return;
  const missing = (await lfsObjectsIn(repo, include, exclude)).filter(({ oid }) => !hasLfs(repo, oid));
  if (missing.length === 0) return;
  for (const commits of chunks(include, ARGUMENTS_AT_ONCE))
    await transfer(remote, "fetch LFS content from", ["fetch", remote.name, ...commits], missing);
}

async function transfer(
  remote: Remote,
  action: string,
  args: readonly string[],
  content: readonly LfsObject[],
): Promise<void> {
  const { repo, name } = remote;
  await remote.require(action, ["lfs", ...args], {
    env: { GIT_WORK_TREE: neutralWorkTree(), GIT_LFS_FORCE_PROGRESS: "1" },
    config: absoluteUrls(repo.top, [name]),
    // When the remote is a path, Git LFS reports progress only after each whole file.
    unreportedBytes: remote.isPath() ? content.reduce((most, { size }) => Math.max(most, size), 0) : 0,
  });
}

/** Plain clones look for content where `.lfsconfig` says. Only the user can tell whether it belongs there. */
async function requireChosenServer({ git }: Repository, commit: string): Promise<void> {
  const servers = (...source: string[]): Promise<string[]> =>
    git.lines(["config", ...source, "--get-regexp", SERVER_SETTINGS], { allow: "any" });
  const [named] = await servers("--no-includes", "--blob", `${commit}:.lfsconfig`);
  if (!named || (await servers()).length > 0) return;
  throw new AwbsError(
    "E_REMOTE",
    `No LFS content was sent, because .lfsconfig names a server that Git's configuration does not: ${printable(named)}.`,
    hints.trustLfsServer(),
  );
}
