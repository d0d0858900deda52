// Where our hooks go. `<common dir>/hooks` is ours to write. A directory that core.hooksPath or a link names may be
// tracked, shared with other repositories or regenerated, so then we use one of our own and forward to theirs.
import { join, resolve } from "node:path";
import { configFile } from "../../git/config.js";
import type { Repository } from "../../git/repository.js";
import { listWorkTrees } from "../../git/worktrees.js";
import { lstat, realPath, remove, replaceFile } from "../../system/files.js";
import { HooksDirectory } from "./directory.js";

const OWN_NAME = "hooks.awbs";
const INCLUDED = `${OWN_NAME}/awbs/include`;

/** What core.hooksPath is in a repository that was moved or copied. It holds in the main work tree alone. */
export const OWN_RELATIVE_PATH = `.git/${OWN_NAME}`;

interface Placement {
  /** Where Git looks for hooks now. */
  active: string;
  /** Where ours belong. */
  wanted: HooksDirectory;
  /** The user's own directory, as they wrote it, when ours forwards to it. */
  forwardsTo: string | undefined;
  /** `awbs.hooks` is false. */
  declined: boolean;
}

export const defaultDirectory = (repo: Repository): HooksDirectory =>
  new HooksDirectory(join(repo.commonDir, "hooks"));

export const ownDirectory = (repo: Repository): HooksDirectory =>
  new HooksDirectory(join(repo.commonDir, OWN_NAME));

/** Asks Git, since the configuration may have changed since the repository was opened. */
export async function readPlacement(repo: Repository): Promise<Placement> {
  const args = ["config", "-z", "--type=path", "--get-regexp", "^(core\\.hookspath|awbs\\.hooks)$"];
  const items = (await repo.git.text(args, { plain: true, allow: [1] })).split("\0");
  const valuesOf = (name: string): string[] =>
    items.filter((item) => item.startsWith(`${name}\n`)).map((item) => item.slice(name.length + 1));
  const paths = valuesOf("core.hookspath");
  const usual = defaultDirectory(repo);
  const users = paths.findLast((path) => !path.endsWith(`/${OWN_NAME}`)) ?? usual.path;
  const inPlace = users === usual.path && !lstat(users)?.isSymbolicLink();
  return {
    active: paths.at(-1) ?? usual.path,
    wanted: inPlace ? usual : ownDirectory(repo),
    forwardsTo: inPlace ? undefined : users,
    declined: /^(false|no|off|0)$/i.test(valuesOf("awbs.hooks").at(-1) ?? ""),
  };
}

/** The linked work trees in which a core.hooksPath of their own hides `directory`. */
export async function workTreesWithout(repo: Repository, directory: string): Promise<string[]> {
  const hidden: string[] = [];
  for (const { path, gitDir } of listWorkTrees(repo)) {
    if (gitDir === repo.commonDir || !lstat(join(gitDir, "config.worktree"))) continue;
    const theirs = await repo.git.text(["config", "--type=path", "core.hooksPath"], {
      env: { GIT_DIR: gitDir },
      plain: true,
      allow: [1],
    });
    if (theirs && realPath(resolve(path, theirs)) !== directory) hidden.push(path);
  }
  return hidden;
}

/**
 * An include at the end of the configuration outlasts husky, which sets core.hooksPath on every `npm install`. Only
 * an absolute path serves every work tree, and that applies only while the repository is where it was. In a moved or
 * copied one, the main work tree falls back to a relative path, and the others to the user's hooks.
 */
export async function pointGitAtOwnDirectory(repo: Repository): Promise<void> {
  const own = ownDirectory(repo).path;
  const here = repo.commonDir.replace(/[*?[\\]/g, "\\$&");
  replaceFile(join(own, "awbs", "path"), configFile([["core.hooksPath", own]]));
  replaceFile(join(own, "awbs", "relative-path"), configFile([["core.hooksPath", OWN_RELATIVE_PATH]]));
  const include = (place: string, file: string) => [`includeIf.gitdir:${place}.path`, file] as const;
  const isAtTop = repo.mainWorkTree && join(repo.mainWorkTree, ".git") === repo.commonDir;
  replaceFile(
    join(repo.commonDir, INCLUDED),
    configFile([
      ...(isAtTop ? [include("**/.git", "relative-path")] : []),
      include(here, "path"),
      include(`${here}/worktrees/`, "path"),
    ]),
  );
  if ((await readPlacement(repo)).active === own) return;
  await removeInclude(repo);
  await repo.git.run(["config", "--local", "--add", "include.path", INCLUDED], { plain: true });
}

export async function pointGitBack(repo: Repository): Promise<void> {
  if (!lstat(join(repo.commonDir, INCLUDED))) return;
  await removeInclude(repo);
  remove(join(repo.commonDir, INCLUDED));
}

async function removeInclude(repo: Repository): Promise<void> {
  const args = ["config", "--local", "--fixed-value", "--unset-all", "include.path", INCLUDED];
  await repo.git.run(args, { plain: true, allow: [5] });
}
