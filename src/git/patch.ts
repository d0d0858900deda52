import type { Repository } from "./repository.js";

/** A patch that `git apply` accepts, whatever the user's diff settings are. It runs no external program. */
export function streamPatch(
  repo: Repository,
  from: string,
  to: string,
  stat = false,
): AsyncGenerator<Buffer> {
  const format = stat ? ["--stat=100", "--summary"] : ["--patch", "--binary", "--full-index"];
  const args = [
    "diff-tree",
    "-r",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    ...format,
    from,
    to,
  ];
  return repo.git.stream(args, { config: ["core.quotePath=false"] });
}
