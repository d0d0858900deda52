// Every run has its sources at the same path, and build tools go by file times. Two runs that built in one directory at
// once would each take the other's output for their own, so they take turns.
import { join } from "node:path";
import { AwbsError, hasCode } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { ProgressListener } from "../../base/progress.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { RunOptions } from "../../format/types.js";
import { WriteLock } from "../../git/write-lock.js";
import { chosenVariables } from "../../sandbox/environment.js";
import { openingsOf } from "../../sandbox/profiles.js";
import { isInside, lstat, realPath } from "../../system/files.js";

/** What Cargo, CMake, Ninja, Meson and `configure` leave at the top of their output. */
const MARKS = [".rustc_info.json", "CMakeCache.txt", "build.ninja", "meson-private", "config.status"];
const VARIABLES = /^(CARGO_(BUILD_)?(TARGET|BUILD)_DIR|KBUILD_OUTPUT)$/;

/** The directories outside the view that the command may write, and that hold or will hold the output of a build. */
export function buildDirectories({ repo }: Context, options: RunOptions): string[] {
  if (options.noSandbox || options.dryRun || !(options.allowWrite?.length || options.profile?.length))
    return [];
  const { allowWrite, env } = openingsOf(repo.env, { ...options, dryRun: true });
  const named = Object.entries(chosenVariables(repo.env, env)).flatMap(([name, value]) =>
    VARIABLES.test(name) && value ? realPath(value) : [],
  );
  const directories = allowWrite.map((path) => realPath(path)).filter((path) => lstat(path)?.isDirectory());
  const found = [
    ...named.filter((path) => directories.some((directory) => isInside(path, directory))),
    ...directories.filter((path) => MARKS.some((mark) => lstat(join(path, mark)))),
  ];
  return [...new Set(found)].sort();
}

/** `work` must write the view's files itself, so that they are younger than all that the run before it has built. */
export function inTurn<T>(
  context: Context,
  [directory, ...others]: string[],
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  if (directory === undefined) return work();
  const { commonDir, localDirectory, onProgress } = context.repo;
  const busy = (): AwbsError =>
    new AwbsError(
      "E_LOCKED",
      `Another run is still building in ${printable(directory)}, and each would trust the other's output.`,
      "Wait for it, or leave that directory out of --allow-write and build with --setup, whose output each run gets a copy of.",
    );
  const whileWaiting: ProgressListener = ({ task }) => {
    if (signal?.aborted) throw busy();
    onProgress({ task: `${task}, which builds in ${printable(directory)}` });
  };
  let hasTurn = false;
  return new WriteLock(commonDir, join(localDirectory, "build-locks", sha256(directory)), whileWaiting)
    .hold(() => {
      hasTurn = true;
      return inTurn(context, others, signal, work);
    })
    .catch((error: unknown) => {
      throw !hasTurn && hasCode(error, "E_LOCKED") ? busy() : error;
    });
}
