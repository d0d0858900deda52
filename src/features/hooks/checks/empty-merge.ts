// Where `pull.ff` or `merge.ff` is false, Git makes a merge commit in place of a fast-forward. That commit adds nothing,
// so the hooks let it pass if they would let the fast-forward, and then take it off the protected branch again.
import { AwbsError, catching } from "../../../base/errors.js";
import type { Repository } from "../../../git/repository.js";
import type { Snapshot } from "../../../ledger/ledger.js";
import { protectedRef } from "../../../ledger/state.js";
import { comesFromUpstream } from "../../../remote/upstream.js";
import { isObjectId } from "./rules.js";

/** What the `git merge` that started this hook is merging. MERGE_HEAD is not written yet, but a variable names each. */
export const mergingCommits = ({ env }: Repository): string[] =>
  Object.keys(env).flatMap((name) => /^GITHEAD_([0-9a-f]{40,64})$/.exec(name)?.[1] ?? []);

/** The commit at which a fast-forward would have ended, if `commit` is such a merge. */
export async function commitUnderEmptyMerge(
  repo: Repository,
  commit: string | null,
): Promise<string | undefined> {
  const merge = commit && isObjectId(commit) && (await catching(repo.objects.commit(commit), "E_CORRUPT"));
  if (!merge || merge instanceof AwbsError || merge.parents.length !== 2) return undefined;
  const [first, second] = merge.parents as [string, string];
  const isEmpty =
    merge.tree === (await repo.objects.treeOf(second)) && (await repo.isAncestor(first, second));
  return isEmpty ? second : undefined;
}

/** The files and the index are the same at both commits, so only the ref moves. */
export async function dropEmptyMerge(repo: Repository, snapshot: Snapshot): Promise<void> {
  const isKnown = async (commit: string): Promise<boolean> =>
    (await snapshot.state.hasTrusted(commit)) || comesFromUpstream(repo, snapshot, commit);
  const ref = await protectedRef(snapshot.state);
  const from = await repo.refs.read(ref);
  const to = await commitUnderEmptyMerge(repo, from);
  // A host's own merge of a pull request has the same shape, and stays.
  if (!to || (await isKnown(from!)) || !(await isKnown(to))) return;
  await repo.writeLock.hold((session) => repo.refs.update(session, [{ ref, from, to }]));
}
