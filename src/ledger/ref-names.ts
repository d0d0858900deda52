export { LEDGER_REF, TRUSTED_REF } from "../base/ledger-refs.js";

export const NOTES_REF = "refs/notes/awbs";
export const VIEW_REFS = "refs/awbs/views/";
export const PENDING_REFS = "refs/awbs/changesets/";
export const CLOSED_REFS = "refs/awbs/closed/";
export const COMMENT_REFS = "refs/awbs/comments/";
/** For each branch, the commit that is landing on it. The ref stays until the branch has moved there. */
export const LANDED_REFS = "refs/awbs/landed/";
/** The commits of branches that open views are based on, which must outlive a rebase. */
export const BASE_REFS = "refs/awbs/bases/";
export const CHECKPOINT_REFS = "refs/awbs/checkpoints/";
/** The local side of each fork that `sync --requeue` gave up. */
export const FORK_REFS = "refs/awbs/forks/";
/** The local side of a fork, until its work has been reissued. */
export const REQUEUE_REF = "refs/awbs/requeue";

/** The rest of the name of each of `refs` that starts with `prefix`. */
export const idsUnder = (prefix: string, refs: ReadonlyMap<string, string>): string[] =>
  [...refs.keys()].filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length));

export const branchRef = (branch: string): string => `refs/heads/${branch}`;

/** `follow` is the name as the policy stores it, such as origin/main. */
export const upstreamRef = (follow: string): string => `refs/remotes/${follow}`;
