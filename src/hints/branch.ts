// The protected branch: its checkout, and the hooks that guard it here and on a server.
import { shortId } from "../base/ids.js";
import { awbs, code, git } from "./quoting.js";

const STATUS_REMEDIES = {
  checkout: "`git awbs db checkout`",
  audit: "`git awbs db audit`",
  hooks: "`git awbs hooks install`",
  rewrite: "`git awbs sync --accept-rewrite`",
};

export const checkOut = (): string => "Run `git awbs db checkout`.";

export const checkOutOnceSettled = (): string => "Once that is settled, run `git awbs db checkout`.";

export const clearWayForCheckout = (): string =>
  "Move or stash those files and run `git awbs db checkout`, or keep your edits with `git awbs db checkout --merge`.";

export const checkOutOrMerge = (commit: string): string =>
  `${checkOut()} If the branch has moved on, run ${git`merge ${shortId(commit)}`} there.`;

export const adoptOutsideCommit = (): string =>
  "Land that commit with `git awbs adopt BRANCH`; `git awbs db audit` lists it.";

export const adoptIfWanted = (branch: string): string =>
  `If the work is wanted, land it with ${awbs`adopt ${branch}`}.`;

export const inStatus = (remedy: keyof typeof STATUS_REMEDIES): string => `run ${STATUS_REMEDIES[remedy]}`;

export const addHooks = (): string => "`git awbs hooks install` adds them.";

export const auditWithoutHooks = (): string =>
  `Only ${awbs`db audit`} now notices a commit from outside the chain.`;

export const reinstallHooks = (): string => "Run `git awbs hooks install`. Your other hooks keep running.";

export const installHooksOrOptOut = (): string =>
  "Run `git awbs hooks install`, or `git config awbs.hooks false` to do without them.";

export const makeHooksPathLocal = (): string =>
  "Find it with `git config --show-origin --get-all core.hooksPath`, set it with `git config --local` instead, and run `git awbs hooks install`.";

export const unsetWorkTreeHooksPath = (workTree: string): string =>
  `Run ${git`-C ${workTree} config --worktree --unset-all core.hooksPath`}. To keep those hooks, set it with ${git`config --local`} instead, and run ${awbs`hooks install`}.`;

export const installServerHooks = (): string =>
  "There, run `git awbs hooks install --server --trust ID` with the chain id that `git awbs status` shows in a clone.";

export const syncFollowedBranch = (): string =>
  "Run `git awbs sync`, which says what to do if that branch was rewritten.";

export const adoptOrRevert = (): string =>
  `Land a branch with ${awbs`adopt BRANCH`}, or undo a landing with ${awbs`revert CHANGESET`}.`;

export const abortMergeAndAdopt = (): string =>
  "Run `git merge --abort`, then land the other branch with `git awbs adopt BRANCH`.";

export const abortPatchAndCommit = (): string =>
  "Run `git am --abort`. Then `git apply --index PATCH` and `git awbs commit -m MSG` land the patch.";

export const commitInstead = (): string =>
  "Land your changes with `git awbs commit -m MSG` (`-a` works as in Git).";

export const protectAnotherBranch = (): string =>
  `To protect another branch instead, see ${awbs`policy set --help`}.`;

export const revertInsteadOfReset = (): string =>
  "Undo a landing with `git awbs revert CHANGESET`; `git awbs log` lists them.";

export const adoptRefusedCommit = (commit: string, isUnreferenced: boolean): string =>
  `Land that commit with ${awbs`adopt ${shortId(commit)}`}${isUnreferenced ? `, or keep it with ${git`branch NAME ${shortId(commit)}`}` : ""}.`;

export const adoptOrTag = (commit: string): string =>
  `Land it with ${awbs`adopt ${shortId(commit)}`}, or keep it with ${git`tag NAME ${shortId(commit)}`}.`;

export const adoptOrFollow = (commit: string, upstream: string): string =>
  `Land what was fetched with ${awbs`adopt ${shortId(commit)}`}. If others move that branch by pull requests, follow it from now on with ${awbs`policy set ${{ follow: upstream || "REMOTE/BRANCH" }}`}.`;

export const syncOrRestoreLedger = (): string =>
  "Take a remote's entries with `git awbs sync`. To restore a backup on purpose, repeat the command with " +
  "`git -c core.hooksPath=/dev/null`, then run `git awbs ledger accept ENTRY`.";

export const syncInsteadOfPush = (): string =>
  "Run `git awbs sync`, which sends the branch together with the ledger.";

export const adoptBeforePush = (): string =>
  "Land it with `git awbs adopt REV` first, or push it to another branch. `git awbs db audit` lists such commits.";

export const revertInsteadOfForcePush = (): string =>
  "Undo a landing with `git awbs revert CHANGESET`, then run `git awbs sync`.";

export const landInClone = (): string =>
  "Land the work in a clone, with `git awbs adopt REV` if need be, and send it with `git awbs sync`.";

export const sendLedgerFirst = (): string => "Send it first, with `git awbs sync`.";

export const syncAfterFork = (): string => "Run `git awbs sync`. It says what to do about a fork.";

export const trustNewChainOnServer = (): string =>
  "If the server's owner trusts that chain, they run `git awbs hooks uninstall` there, " +
  "and after your next `git awbs sync`, `git awbs hooks install --server --trust NEW_ID`.";

export const nameBranchWithoutRemote = (branch: string): string =>
  `Name it without the remote, as in ${code`${{ branch }}`}.`;

export const pullHostedBranch = (remote: string, branch: string, workTree: string | undefined): string =>
  `To start from them, first run ${
    workTree
      ? git`-C ${workTree} pull --ff-only ${remote} ${branch}`
      : git`fetch ${remote} ${`${branch}:${branch}`}`
  }.`;

export const workOnBranch = (stopped: string | undefined): string =>
  (stopped ? `Run ${git`${stopped} --abort`}. ` : "") +
  "Work on a branch, after `git switch -c NAME`, and open a pull request.";
