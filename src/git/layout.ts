// Finds the repository around a directory, as Git does.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import * as hints from "../hints/index.js";
import { lstat, realPath, upFrom } from "../system/files.js";
import { GitConfig } from "./config.js";
import type { ObjectFormat } from "./objects.js";
import { Git, gitFailure, type GitResult } from "./run.js";
import { unreadableOutput } from "./unreadable-output.js";

const NO_REPOSITORY = /not a git repository \(or any/;
const IMPLICIT_BARE = /cannot use bare repository '(.+)' \(safe/;

export interface Layout {
  format: ObjectFormat;
  gitDir: string;
  commonDir: string;
  workTree: string | null;
}

/** `named` holds `GIT_DIR` and the like. The layout is undefined outside a repository. */
export async function findRepository(
  directory: string,
  env: NodeJS.ProcessEnv,
  named: NodeJS.ProcessEnv = {},
): Promise<[Layout | undefined, GitConfig]> {
  const location = named.GIT_DIR ? named : { ...named, ...(await ownPlace(directory, env)) };
  const git = new Git(directory, env, location);
  const tops = upFrom(realPath(directory)).filter((above) => existsSync(join(above, ".git")));
  if (tops.length !== 1 || Object.values(location).some(Boolean))
    return Promise.all([readLayout(git), GitConfig.read(git)]);
  const config = await GitConfig.read(git);
  return [usualLayout(tops[0]!, config) ?? (await readLayout(git)), config];
}

/**
 * Git names the configuration ".git/config" only if it has accepted a directory ".git" above, and `top` has the only one.
 * That spares nearly every command a second process.
 */
function usualLayout(top: string, config: GitConfig): Layout | undefined {
  const format = config.get("extensions.objectformat") ?? "sha1";
  const isUsual =
    config.origins.has("file:.git/config") &&
    !config.isOn("core.bare") &&
    config.get("core.worktree") === undefined;
  if (!isUsual || (format !== "sha1" && format !== "sha256")) return undefined;
  const gitDir = realPath(join(top, ".git"));
  return { format, gitDir, commonDir: gitDir, workTree: top };
}

/**
 * Under `safe.bareRepository=explicit`, Git finds no bare repository by itself. That guards against one that came
 * with a project's files, so one that the user stands in, and that lies in no other repository, is named to Git.
 */
async function ownPlace(directory: string, env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const isBare = ["HEAD", "objects", "refs"].every((name) => lstat(join(directory, name)));
  if (!isBare || basename(directory) === ".git" || lstat(join(directory, ".git"))) return {};
  const find = (from: string): Promise<GitResult> =>
    new Git(from, env).run(["rev-parse", "--git-dir"], { allow: [128] });
  const [here, above] = await Promise.all([find(directory), find(dirname(directory))]);
  // Naming a repository also lifts Git's check of its owner, so it must be this user's.
  const isOwn = lstat(directory)!.uid === process.getuid!();
  return isOwn && IMPLICIT_BARE.test(here.stderr) && NO_REPOSITORY.test(above.stderr)
    ? { GIT_DIR: directory }
    : {};
}

async function readLayout(git: Git): Promise<Layout | undefined> {
  const questions = ["--show-object-format", "--git-dir", "--git-common-dir", "--show-toplevel"];
  // Without a work tree, `--show-toplevel` fails, but only after Git has printed the other answers.
  const { stdout, stderr } = await git.run(["rev-parse", "--path-format=absolute", ...questions], {
    allow: [128],
  });
  const [format, gitDir, commonDir, workTree] = stdout.toString().split("\n");
  if (gitDir && commonDir) {
    if ((format !== "sha1" && format !== "sha256") || stdout.includes(0)) throw unreadableOutput("rev-parse");
    return {
      format,
      gitDir: realPath(gitDir),
      commonDir: realPath(commonDir),
      workTree: workTree ? realPath(workTree) : null,
    };
  }
  if (NO_REPOSITORY.test(stderr)) return undefined;
  const bare = IMPLICIT_BARE.exec(stderr)?.[1];
  if (bare) {
    throw new AwbsError(
      "E_NOT_A_REPOSITORY",
      `Git uses the bare repository ${printable(bare)} only when it is named, because safe.bareRepository is "explicit".`,
      hints.nameBareRepository(bare),
    );
  }
  throw gitFailure("rev-parse", stderr);
}
