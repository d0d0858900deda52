import { join } from "node:path";
import { showBytes } from "../base/encoding.js";
import { limitError } from "../base/limits.js";
import type { Repository } from "./repository.js";

const MOST_READABLE_BYTES = 16 * 1024 * 1024;
/** Whatever the user's diff settings are, no external program runs. */
const PLAIN = ["--no-ext-diff", "--no-textconv", "--no-color"];

/** Names an index that does not exist. Otherwise `git diff-tree` reads the whole index, only to find attributes. */
export const withoutIndex = (repo: Repository): NodeJS.ProcessEnv => ({
  GIT_INDEX_FILE: join(repo.localDirectory, "no-index"),
});

/** Attributes are not read, so a landed `-diff` cannot pass text off as binary. */
export const diffTree = (
  repo: Repository,
  args: readonly string[],
  config: readonly string[] = [],
): AsyncGenerator<Buffer> =>
  repo.git.stream(["diff-tree", "-r", "--find-renames", ...PLAIN, ...args], {
    config: [
      "core.quotePath=false",
      "core.bare=true",
      "core.attributesFile=/dev/null",
      `attr.tree=${repo.objects.emptyTree}`,
      ...config,
    ],
    env: { GIT_ATTR_NOSYSTEM: "1", ...withoutIndex(repo) },
  });

/** A patch that `git apply` accepts. */
export function streamPatch(
  repo: Repository,
  from: string,
  to: string,
  stat = false,
): AsyncGenerator<Buffer> {
  const format = stat ? ["--stat=100", "--summary"] : ["--patch", "--binary", "--full-index"];
  return diffTree(repo, [...format, from, to]);
}

/** A patch to read: binary files are named, not encoded. */
export async function readablePatch(
  repo: Repository,
  from: string,
  to: string,
  path?: string,
): Promise<string> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of diffTree(repo, ["--patch", from, to, "--", ...(path ? [path] : [])])) {
    if ((size += part.length) > MOST_READABLE_BYTES)
      throw limitError("The size in bytes of the diff", MOST_READABLE_BYTES, "Ask for one path at a time.");
    parts.push(part);
  }
  return showBytes(Buffer.concat(parts));
}

/** The patch between two blobs, as text even where an attribute says otherwise. */
export async function blobPatch(
  repo: Repository,
  from: string,
  to: string,
  context: number,
): Promise<string> {
  const { stdout } = await repo.git.run(["diff", ...PLAIN, "--text", `--unified=${context}`, from, to], {
    config: ["diff.suppressBlankEmpty=false"],
  });
  return showBytes(stdout);
}
