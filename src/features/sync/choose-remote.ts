import { resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { listSome, printable } from "../../base/text.js";
import type { Repository } from "../../git/repository.js";
import { currentBranch } from "../../git/worktrees.js";
import { Remote } from "../../remote/remote.js";
import { lstat } from "../../system/files.js";

/** The remote that the user names; by default `awbs.remote`, then `origin`, then the only one there is or the current branch's. */
export async function chooseRemote(repo: Repository, given: string | undefined): Promise<Remote> {
  const configured = await Remote.configured(repo);
  if (configured && (given === undefined || given === configured.name)) return configured;
  const names = await repo.git.lines(["remote"]);
  const name = given ?? (await usualRemote(repo, names));
  if (names.includes(name) || name.includes(":")) return new Remote(repo, name);
  if (given !== undefined && lstat(resolve(given))) return new Remote(repo, resolve(given));
  const problem =
    given === undefined ? "No remote is named" : `There is no remote or path ${printable(given)}`;
  throw new AwbsError(
    "E_NOT_FOUND",
    `${problem}.`,
    names.length > 0 ? `Name one of ${listSome(names)}.` : "Add a remote with `git remote add origin URL`.",
  );
}

async function usualRemote(repo: Repository, names: readonly string[]): Promise<string> {
  if (names.length === 1) return names[0]!;
  const branch = names.includes("origin") ? undefined : await currentBranch(repo, repo.gitDir);
  return (branch && repo.config.get(`branch.${branch.replace(/^refs\/heads\//, "")}.remote`)) || "origin";
}
