// What a new workspace holds besides the view's files. It is local, and no part of the contract.
import { AwbsError } from "../../base/errors.js";
import type { ErrorReport, ViewCreateOptions, WorkspaceRecord } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { addedPaths, type Additions } from "../../workspace/additions.js";
import { requireWholeHistory } from "../../workspace/history.js";
import { findSubmodules, unavailableSubmodules } from "../../workspace/submodules.js";

export interface ViewContents {
  record: Pick<WorkspaceRecord, "git" | "history" | "uncollected" | "layer">;
  warnings: ErrorReport[];
}

export async function contentsOf(
  repo: Repository,
  baseCommit: string,
  additions: Additions,
  { noGit, history: asked }: Pick<ViewCreateOptions, "noGit" | "history">,
  preset: Pick<ViewCreateOptions, "history"> = {},
): Promise<ViewContents> {
  const history = asked ?? (!noGit && !!preset.history);
  if (history && noGit)
    throw new AwbsError("E_USAGE", "--history needs the workspace's repository.", "Leave out --no-git.");
  if (history) {
    const without = preset.history
      ? "The preset has --history. Use one that has not, or give --no-preset. Otherwise"
      : "Leave out --history, or";
    const hint = `${without} give \`--read .\` and hide nothing that was ever committed.`;
    await requireWholeHistory(repo, baseCommit, additions.scope, hint);
  }
  const submodules = await findSubmodules(repo, await repo.objects.treeOf(baseCommit), additions.scope);
  const available = submodules.filter(({ clone }) => clone).map(({ path }) => path);
  return {
    record: {
      git: noGit ? "none" : "standalone",
      ...(history && { history }),
      uncollected: [...addedPaths(additions), ...available],
    },
    warnings: await unavailableSubmodules(repo, submodules, additions.scope),
  };
}
