// The other copies of the database on this machine that git-awbs made or knows of. Each holds what a view hides.
import { basename, dirname, join, resolve } from "node:path";
import { unescape } from "node:querystring";
import type { Context } from "../../context/context.js";
import { setAsideBy } from "../../context/rebuild-places.js";
import type { Repository } from "../../git/repository.js";
import { listPins } from "../../ledger/pins.js";
import { existing } from "../../sandbox/existing.js";
import { listDirectory, lstat, readText } from "../../system/files.js";

export async function copiesOfDatabase({ repo, home }: Context, chainId: string): Promise<string[]> {
  const clones = listPins(home, chainId).map(({ path }) => path);
  const remotes = (await remoteAddresses(repo)).flatMap((address) => localPathsOf(repo, address));
  const gitDirs = new Set([repo.commonDir, ...clones, ...remotes].flatMap(gitDirectoryAt));
  const stores = new Set([...gitDirs].flatMap((gitDir) => existing(join(gitDir, "objects"))));
  for (const store of stores) {
    for (const alternate of alternatesOf(store)) stores.add(alternate);
    for (const gitDir of gitDirectoryAt(dirname(store))) gitDirs.add(gitDir);
  }
  const lfsStorage = repo.config.get("lfs.storage");
  return [
    ...gitDirs,
    ...stores,
    ...[...gitDirs].flatMap(workTreesOf),
    ...[...gitDirs].flatMap(setAsideBeside),
    // A remote may be a bundle.
    ...remotes.filter((path) => lstat(path)?.isFile()),
    ...(lfsStorage ? [resolve(repo.commonDir, lfsStorage)] : []),
  ];
}

/** Git gives the addresses, since a remote may have several and `insteadOf` may rewrite them. */
async function remoteAddresses({ git, config }: Repository): Promise<string[]> {
  const shared = config.get("awbs.remote");
  const [listing, address] = await Promise.all([
    config.matching(/^remote\./).length > 0 ? git.text(["remote", "--verbose"]) : "",
    shared && !config.get(`remote.${shared}.url`) ? git.text(["ls-remote", "--get-url", "--", shared]) : "",
  ]);
  const listed = Array.from(listing.matchAll(/\t(.+) \((?:fetch|push)\)/g), ([, url]) => url!);
  return [...listed, address, config.get("lfs.url") ?? ""].filter(Boolean);
}

/** Git also tries the address with `.git` added. */
function localPathsOf({ top, env }: Repository, address: string): string[] {
  const isUrl = address.startsWith("file://");
  if (!isUrl && /^[^/]*:/.test(address)) return [];
  const named = isUrl ? unescape(address.replace(/^file:\/\/[^/]*/, "")) : address;
  const path = resolve(
    top,
    named.replace(/^~(?=\/)/, () => env.HOME ?? "~"),
  );
  return [path, `${path}.git`].flatMap(existing);
}

/** The common Git directory of the repository or work tree at `path`, if there is one. */
function gitDirectoryAt(path: string): string[] {
  const dotGit = join(path, ".git");
  const linked = existing(dotGit).some((real) => lstat(real)?.isFile()) && readText(dotGit);
  const gitDir = linked ? resolve(path, linked.replace(/^gitdir: /, "").trimEnd()) : dotGit;
  return [gitDir, path]
    .filter((candidate) => existing(join(candidate, "HEAD")).length > 0)
    .flatMap((found) => existing(resolve(found, readText(join(found, "commondir"))?.trimEnd() ?? ".")));
}

const alternatesOf = (store: string): string[] =>
  (readText(join(store, "info", "alternates")) ?? "")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"))
    .flatMap((line) => existing(resolve(store, line)));

function workTreesOf(gitDir: string): string[] {
  const linked = listDirectory(join(gitDir, "worktrees")).flatMap((name) => {
    const link = readText(join(gitDir, "worktrees", name, "gitdir"))?.trimEnd();
    return link ? [dirname(resolve(gitDir, "worktrees", name, link))] : [];
  });
  return basename(gitDir) === ".git" ? [dirname(gitDir), ...linked] : linked;
}

/** The backups and drafts of `db clean-rebuild`. A draft has no record until it is complete, so its name decides. */
function setAsideBeside(gitDir: string): string[] {
  if (basename(gitDir) !== ".git") return [];
  const [parent, name] = [dirname(dirname(gitDir)), basename(dirname(gitDir))];
  return listDirectory(parent)
    .filter((each) => /\.(backup|rebuild)-\d{8}T\d{6}Z$/.test(each))
    .filter((each) => each.startsWith(`${name}.`) || setAsideBy(join(parent, each)))
    .map((each) => join(parent, each));
}
