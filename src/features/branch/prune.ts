// What `view prune` does about branches.
import type { Context } from "../../context/context.js";
import type { ViewPruneOptions, ViewPruneResult } from "../../format/types.js";
import type { RefUpdate } from "../../git/refs.js";
import { isCheckedOut } from "../../git/worktrees.js";
import { BASE_REFS, branchRef } from "../../ledger/ref-names.js";
import { branchLandings, findMerges, holdsAllOf } from "../follow/merged.js";

type Merged = NonNullable<ViewPruneResult["branches"]>;

/** Lists the branches whose work upstream has taken, and deletes them on request. It also frees the bases of closed views. */
export async function pruneBranches(
  { repo, ledger }: Context,
  { branches = false, dryRun }: ViewPruneOptions,
): Promise<Merged> {
  const snapshot = await ledger.read();
  const merges = await findMerges(repo, snapshot);
  const bases = await repo.refs.list(BASE_REFS);
  if (merges.size + bases.size === 0) return [];
  const open = await snapshot.state.all("open-views");
  const deletions: RefUpdate[] = [...bases]
    .filter(([, commit]) => !open.some(({ baseCommit }) => baseCommit === commit))
    .map(([ref, from]) => ({ ref, from, to: null }));
  const merged: Merged = [];
  const seen = new Set(open.map(({ branch }) => branch));
  for (const { name, changesetId } of await branchLandings(snapshot)) {
    const [ref, upstreamCommit] = [branchRef(name), merges.get(changesetId)];
    const tip = seen.has(name) ? null : await repo.refs.read(ref);
    seen.add(name);
    if (!tip || !upstreamCommit) continue;
    // The user may have committed more there, before the merge or after it.
    const isSpent =
      (await holdsAllOf(repo, upstreamCommit, tip)) ||
      (await holdsAllOf(repo, snapshot.head.entry.trustedCommit, tip));
    if (!isSpent) continue;
    const deleted = branches && !dryRun && !(await isCheckedOut(repo, ref));
    merged.push({ branch: name, commit: tip, upstreamCommit, deleted });
    if (deleted) deletions.push({ ref, from: tip, to: null });
  }
  if (!dryRun) await repo.writeLock.hold((session) => repo.refs.update(session, deletions));
  // As `git branch --delete` does, so that a later branch of the same name does not inherit an upstream.
  for (const { branch } of merged.filter(({ deleted }) => deleted))
    await repo.git.run(["config", "--local", "--remove-section", `branch.${branch}`], { allow: [128] });
  return merged;
}
