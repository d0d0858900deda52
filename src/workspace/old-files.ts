// After a refresh, the agent can still check out a branch that was made before it. That brings back old files, which
// look like edits and would undo what others have landed.
import { splitNul } from "../base/paths.js";
import type { PathReason, WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { withOwnHistory } from "./agent-git.js";
import { VIEW_REF } from "./own-repository.js";

export const CATCH_UP = `git merge ${VIEW_REF.replace("refs/", "")}`;
const REASON = `from a commit older than the view, so it would undo newer work; run \`${CATCH_UP}\` in the workspace`;

export const oldFileViolation = ({ path }: { path: string }): PathReason => ({ path, reason: REASON });

/** The paths that the view has changed since the agent's current commit branched off. An edit there is not to be believed. */
export async function outdatedPaths(
  repo: Repository,
  record: WorkspaceRecord,
  baseCommit: string,
): Promise<Set<string>> {
  const paths = await withOwnHistory(repo, record, baseCommit, async ({ head, view, ask }) => {
    const fork = (await ask("merge-base", head, view))?.toString().trim();
    if (!fork || fork === view) return [];
    const differing = async (commit: string): Promise<string[] | undefined> => {
      const output = await ask("diff-tree", "-r", "--name-only", "-z", commit, view);
      return output && splitNul(output);
    };
    const [moved = [], unlike = moved] = [await differing(fork), await differing(head)];
    const stillUnlike = new Set(unlike);
    return moved.filter((path) => stillUnlike.has(path));
  });
  return new Set(paths);
}
