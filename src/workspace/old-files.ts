// After a refresh, the agent can still check out a branch that was made before it. That brings back old files, which
// look like edits and would undo what others have landed.
import { splitNul } from "../base/paths.js";
import { printable, shellWord } from "../base/text.js";
import type { PathReason, WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { withOwnHistory } from "./agent-git.js";
import { VIEW_REF } from "./own-repository.js";

const VIEW = VIEW_REF.replace("refs/", "");

export const oldFileViolation = (path: string, remedy: string): PathReason => ({
  path,
  reason: `from a commit older than the view, so it would undo newer work; run \`${remedy}\` in the workspace`,
});

/**
 * The paths that the view has changed since the agent's current commit branched off, each with the command that brings
 * it up to date. An edit there is not to be believed.
 */
export async function outdatedPaths(
  repo: Repository,
  record: WorkspaceRecord,
  baseCommit: string,
): Promise<Map<string, string>> {
  const found = await withOwnHistory(repo, record, baseCommit, async ({ head, view, ask }) => {
    const differing = async (from: string, to: string): Promise<Set<string> | undefined> => {
      const output = await ask("diff-tree", "-r", "--name-only", "-z", from, to);
      return output && new Set(splitNul(output));
    };
    const fork = (await ask("merge-base", head, view))?.toString().trim();
    // A branch has nothing in common with the view once the agent has amended the first commit, or used --orphan.
    const start = fork ?? (await ask("rev-list", "--max-parents=0", "-1", view))?.toString().trim();
    if (!start || start === view) return [];
    const [moved = new Set<string>(), unlike = moved] = [
      await differing(start, view),
      await differing(head, view),
    ];
    const paths = [...moved].filter((path) => unlike.has(path));
    if (fork) return paths.map((path) => [path, `git merge ${VIEW}`] as const);
    const rewritten = await differing(start, head);
    return paths
      .filter((path) => !rewritten?.has(path))
      .map((path) => [path, `git restore --source=${VIEW} -- ${printable(shellWord(path))}`] as const);
  });
  return new Map(found);
}
