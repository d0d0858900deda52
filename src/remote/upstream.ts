// The host's branch that a policy follows, as far as it has been fetched.
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { branchState } from "../checkout/branch-state.js";
import type { StatusResult } from "../format/types.js";
import { upstreamNamed, type Upstream } from "../git/remote-names.js";
import type { Repository } from "../git/repository.js";
import type { Snapshot } from "../ledger/ledger.js";
import { upstreamRef } from "../ledger/ref-names.js";
import { protectedRef } from "../ledger/state.js";
import { Remote } from "./remote.js";

/** What the user typed after `--follow`, which must have been fetched. `origin` stands for that remote's main branch. */
export async function resolveUpstream(
  repo: Repository,
  typed: string,
): Promise<Upstream & { commit: string }> {
  const name = typed.replace(/^(refs\/)?remotes\//, "");
  for (const ref of [upstreamRef(name), upstreamRef(`${name}/HEAD`)]) {
    const commit = /^[^\s~^:?*[\\]+$/.test(name) && (await repo.refs.read(ref));
    if (!commit) continue;
    const target = (await repo.git.text(["symbolic-ref", "--quiet", ref], { allow: [1, 128] })) || ref;
    return { ...upstreamNamed(repo, target.slice(upstreamRef("").length)), commit };
  }
  throw new AwbsError(
    "E_NOT_FOUND",
    `"${printable(typed)}" is no branch that has been fetched from a remote.`,
    "Run `git fetch`, then name one that `git branch --remotes` lists, such as origin/main.",
  );
}

interface UpstreamStanding {
  source: string;
  tip: string;
  relation: "taken" | "newer" | "rewritten";
}

/** How what has been fetched stands to the trusted commit. Undefined unless the policy follows a branch that is here. */
export async function upstreamStanding(
  repo: Repository,
  { head, state }: Snapshot,
  { justFetched = false } = {},
): Promise<UpstreamStanding | undefined> {
  const { follow: source } = await state.file("policy");
  const tip = source === undefined ? null : await repo.refs.read(upstreamRef(source));
  if (source === undefined || !tip) return undefined;
  const trusted = head.entry.trustedCommit;
  if (tip === trusted) return { source, tip, relation: "taken" };
  if (await repo.isAncestor(trusted, tip)) return { source, tip, relation: "newer" };
  // Where the ledger is shared, another clone may have fetched later than this one.
  const isOldNews = !justFetched && (await Remote.configured(repo)) && (await repo.isAncestor(tip, trusted));
  return { source, tip, relation: isOldNews ? "taken" : "rewritten" };
}

/** Whether `commit` is one that upstream has brought, and that only waits to be recorded. */
export async function comesFromUpstream(
  repo: Repository,
  snapshot: Snapshot,
  commit: string,
): Promise<boolean> {
  const standing = await upstreamStanding(repo, snapshot);
  if (!standing || standing.relation === "rewritten") return false;
  return repo.isAncestor(commit, standing.tip);
}

/** Where the protected branch stands. A pull that could not be recorded yet has left it where it belongs. */
export async function protectedBranchState(
  repo: Repository,
  snapshot: Snapshot,
): Promise<StatusResult["branch"]> {
  const ref = await protectedRef(snapshot.state);
  const standing = await branchState(repo, ref, snapshot.head.entry.trustedCommit);
  const tip = standing === "diverged" && (await repo.refs.read(ref));
  return tip && (await comesFromUpstream(repo, snapshot, tip)) ? "current" : standing;
}
