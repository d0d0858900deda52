// Where our hooks go. `<common dir>/hooks` is ours to write. A directory that core.hooksPath or a link names may be
// tracked, shared with other repositories or regenerated, so then we use one of our own and forward to theirs.
import { join } from "node:path";
import { configFile } from "../../git/config.js";
import type { Repository } from "../../git/repository.js";
import { lstat, remove, replaceFile } from "../../system/files.js";
import { HooksDirectory } from "./directory.js";

const OWN_NAME = "hooks.awbs";
const INCLUDED = `${OWN_NAME}/awbs/include`;

export interface Placement {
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

/**
 * An include at the end of the configuration outlasts husky, which sets core.hooksPath on every `npm install`. The
 * path in it is absolute, so it applies only while the repository is where it was: a moved or copied one falls back
 * to the user's hooks, not to none.
 */
export async function pointGitAtOwnDirectory(repo: Repository): Promise<void> {
  const own = ownDirectory(repo).path;
  const here = repo.commonDir.replace(/[*?[\\]/g, "\\$&");
  replaceFile(join(own, "awbs", "path"), configFile([["core.hooksPath", own]]));
  replaceFile(
    join(repo.commonDir, INCLUDED),
    configFile([here, `${here}/worktrees/`].map((place) => [`includeIf.gitdir:${place}.path`, "path"])),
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
