// Landing changesets and your own commits, and undoing a landing.
import type { Flags } from "../base/flags.js";
import { shortId } from "../base/ids.js";
import { TRUSTED_REF } from "../base/ledger-refs.js";
import { awbs, awbsAtTop, code, git } from "./quoting.js";

export const repeatOrMoveInView = (): string =>
  "Repeat that request to get its receipt. To move the files, make a view of both paths with `git awbs view create`.";

export const approveAfterReading = (changesetId: string): string =>
  `Read it with ${awbs`changeset diff ${shortId(changesetId)}`}. ${awbs`apply ${shortId(changesetId)} --approve`} lands the part within scope.`;

export const adoptInstead = (): string => "Use `git awbs adopt`.";

export const updateAndCommitAgain = (): string =>
  `Your changes are kept. Bring them up to date with ${awbs`db checkout --merge`} (on another branch, merge ${TRUSTED_REF}), then stage and commit them again.`;

export const mergeAndAdoptAgain = (commit: string): string =>
  `Run ${git`switch --detach ${shortId(commit)}`} and ${git`merge ${TRUSTED_REF}`}. Resolve and commit, then run ${awbs`adopt HEAD`} and ${git`switch -`}.`;

export const adoptOnlyBranches = (): string => "Name a branch. A changeset lands with `git awbs apply`.";

export const applyThenAdopt = (branch: string): string =>
  `Apply it without --branch, then land that branch with ${awbs`adopt ${branch}`}.`;

export const expectNewCommit = (): string =>
  "See what landed with `git awbs log`, then run the command again with the new commit.";

export const quitOrAbort = (gitCommand: string): string =>
  `To land what is staged as a plain commit, run ${git`${gitCommand} --quit`} first. To keep a branch's history, run ${git`${gitCommand} --abort`} and ${awbs`adopt BRANCH`}.`;

export const listUnlanded = (): string => "Their work is kept. `git awbs changeset list` shows it.";

export const applyChangeset = (changesetId: string, needsApproval: boolean): string =>
  `Land it with ${awbs`apply ${shortId(changesetId)} ${{ approve: needsApproval || undefined }}`}.`;

export const applyWhenDone = (workspace: string): string =>
  `When the work is done, run ${awbs`apply ${{ workspace }}`}.`;

export const applyAllOrNamed = (): string => "Run `git awbs apply --all` or `git awbs apply A B C`.";

export const nameWhatToApply = (): string =>
  "Run `git awbs apply CHANGESET`, `git awbs apply --workspace DIR` or `git awbs apply --all`.";

export const giveToCollect = (): string => "Give it to `git awbs changeset collect`, or with --workspace.";

export const commitInWorkTree = (): string => "Run it in one, or use `git awbs adopt REV`.";

export const applyWithMerge = (changesetId: string, flags: Flags, top?: string): string =>
  `It merges cleanly with what has landed, so ${awbsAtTop(flags.map ? top : undefined)`apply ${shortId(changesetId)} ${{ ...flags, merge: true }}`} lands it.`;

export const controllerLands = (changesetId: string): string =>
  `The controller lands it with ${awbs`apply ${shortId(changesetId)}`}.`;

export const landRestFromWorkspace = (workspace: string): string =>
  `To land the rest, run ${awbs`view refresh --merge ${{ workspace }}`}, then ${awbs`apply ${{ workspace }}`}.`;

export const landRestInNewView = (changesetId: string): string =>
  `To land the rest, run ${awbs`view create ${{ from: shortId(changesetId) }}`}, and apply the workspace that it makes.`;

export const moveAsideAndCommit = (): string =>
  "Move it aside with `git mv`, land that with `git awbs commit`, then run the command again.";

export const revert = (changesetId: string): string =>
  `To undo it, run ${awbs`revert ${shortId(changesetId)}`}.`;

export const squashAndMend = (): string =>
  "A commit of that branch holds it. Stage the work with `git merge --squash BRANCH`, mend the file if need be, and run `git awbs commit`.";

export const undoWithFileMended = (): string =>
  "Undo the change by hand, with that file mended, and run `git awbs commit`.";

export const restoreLfsContent = (): string =>
  "If a server has the content, get it with `git lfs fetch --all`. If you have the real file, `git lfs clean <FILE` stores it. Otherwise remove the pointer with `git rm` and `git awbs commit`.";

export const undoViolations = (): string =>
  "Undo or resolve those changes in the workspace, then collect or apply it again. `git awbs status` there lists them.";

export const rejectInsteadOfRevert = (): string =>
  "`git awbs log` shows what has. `git awbs changeset reject` refuses one that is pending.";

export const revertLaterFirst = (): string =>
  "Revert the later changes first, newest first, or undo it by hand and run `git awbs commit`.";

export const mendBaseOrCheck = (base: string): string =>
  `Land a change that mends ${base} first. A person can also replace the check with ${awbs`check add NAME -- COMMAND`}, or land past it with ${code`--skip-checks REASON`}.`;
