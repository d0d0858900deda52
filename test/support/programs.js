import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));

/** The path of a program on PATH, if there is one. */
export const which = (name) =>
  [...process.env.PATH.split(delimiter), "/usr/sbin"]
    .map((directory) => join(directory, name))
    .find(existsSync);

function findCurrentGit() {
  const candidates = [process.env.AWBS_TEST_GIT, join(PROJECT, ".ci/tools/git/bin/git"), which("git")];
  const minor = (git) => Number(/ 2\.(\d+)/.exec(execFileSync(git, ["--version"]))?.[1] ?? Infinity);
  const git = candidates.find((candidate) => candidate && existsSync(candidate) && minor(candidate) >= 45);
  return git && dirname(git);
}

/** The directory of a Git that has reftable, for `world.usePrograms`. */
export const CURRENT_GIT = findCurrentGit();

/** Where scripts/build-release.js puts 0.1.0. */
export const RELEASE = join(PROJECT, ".ci/tools/git-awbs-0.1.0");

export const isReleaseBuilt = () => existsSync(join(RELEASE, "dist/.built"));
