import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { GitConfig } from "./config.js";

/** The repository extensions under which an object that we write is the same as one that Git writes. */
const HONOURED =
  /^extensions\.(noop|noop-v1|objectformat|partialclone|preciousobjects|refstorage|relativeworktrees|submodulepathconfig|worktreeconfig)$/;

/** Git's rule is that no program may write to a repository with an extension that it does not know. */
export function requireHonouredExtensions(config: GitConfig): void {
  // In format 0, Git itself passes over what it does not know.
  if (Number(config.get("core.repositoryformatversion") ?? 0) === 0) return;
  const [name] = config.matching(/^extensions\./).find(([extension]) => !HONOURED.test(extension)) ?? [];
  if (name === undefined) return;
  throw new AwbsError(
    "E_GIT",
    `This repository sets ${printable(name)}, which git-awbs cannot honour when it writes objects. Nothing was written.`,
    "Make a clone without it, with `git clone --no-local . DIRECTORY`, and use git-awbs there.",
  );
}
