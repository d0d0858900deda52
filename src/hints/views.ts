// Views and their workspaces.
import type { Flags } from "../base/flags.js";
import { shortId } from "../base/ids.js";
import { count, listSome } from "../base/text.js";
import { awbs } from "./quoting.js";

export const listWorkspaces = (): string => "`git awbs view list` shows the workspaces.";

export const nameWorkspace = (): string =>
  "Name the directory with `--workspace DIR`; `git awbs view list` shows them.";

export const useOriginalWorkspace = (): string =>
  "`git awbs view list` shows the workspaces. If this is a copy of one, put its files back into the original.";

export const useSuccessor = (viewId: string): string =>
  `Name view ${shortId(viewId)} instead. To land the work, collect its workspace again with ${awbs`changeset collect`}.`;

export const startOverInNewView = (): string =>
  "Make a view with `git awbs view create`, and copy the work there.";

export const startOverAndKeepWorkspace = (): string =>
  "Its workspace is untouched. Make another with `git awbs view create` and copy the work there.";

export const replaceDamagedRecord = (): string =>
  "Delete it, make a new view with `git awbs view create`, and copy the work there.";

export const grantRequest = (viewId: string, scope: Flags): string =>
  `To allow it, run ${awbs`view grant ${shortId(viewId)} ${scope}`} at the top of the repository.`;

export const awaitGrant = (): string =>
  "`git awbs status` shows the scope once the controller has granted it.";

export const continueWithoutHiding = (): string =>
  "Collect the work, and run `git awbs view create --from CHANGESET` with --read and --write for all that it needs. With no paths the new view would hide the same files.";

export const hiddenFromEveryView = (): string =>
  "No view can show it while the policy hides it. `git awbs policy show` lists the hidden patterns.";

export const refreshWhenIdle = (viewId: string): string =>
  `When no command runs there, ${awbs`view refresh ${shortId(viewId)}`} brings it up to date.`;

export const refreshWithMerge = (workspace: string): string =>
  `${awbs`view refresh --merge ${{ workspace }}`} merges them in the workspace.`;

export const refreshAndApply = (workspace = "DIR"): string =>
  `The work is kept. Bring the workspace up to date with ${awbs`view refresh --merge ${{ workspace }}`}, then apply it again.`;

export const refreshAfterLanding = (workspace = "DIR"): string =>
  `To land further edits, run ${awbs`view refresh ${{ workspace }}`}, then apply again.`;

export const refreshToSetUpAgain = (workspace: string): string =>
  `The workspace has the files of its earlier setup until ${awbs`view refresh ${{ workspace }}`} succeeds.`;

export const refreshToRestoreFile = (): string =>
  "Run `git awbs view refresh --workspace DIR` in the database, which restores the file.";

export const mergeWithNewerWork = (viewId: string): string =>
  `To merge it with the newer work, run ${awbs`view refresh ${shortId(viewId)} --merge`}.`;

export const continueFrom = (changesetId: string, branch?: string): string =>
  `To go on with it on ${branch === undefined ? "what has landed" : "that branch"}, run ${awbs`view create ${{ from: shortId(changesetId), branch }}`} or ${awbs`run ${{ from: shortId(changesetId), branch }} -- COMMAND`}.`;

export const raiseBudget = (changesetId: string, terms: Flags, isMapped: boolean): string =>
  `Change less, or allow this much: run ${awbs`view create ${{ from: shortId(changesetId), ...terms }}`}, and apply the workspace that it makes${isMapped ? ", with the same --map" : ""}.`;

export const staysOpenFor = (changesetIds: readonly string[]): string =>
  `The view stays open, so that ${awbs`apply`} can land ${listSome(changesetIds.map(shortId))}.`;

export const pruneBranches = (): string =>
  "`git awbs view prune --branches` deletes those that are not checked out.";

export const leaveMergedBranch = (): string =>
  "Start new work without --branch. `git awbs view prune --branches` deletes merged branches.";

export const forceRemoval = (): string =>
  "`git awbs view remove --force --workspace DIR` removes one, and saves its work first.";

export const pruneClosed = (workspaces: number): string =>
  `Closed views still have ${count(workspaces, "workspace")}; see ${awbs`view prune --dry-run`}.`;

export const finishRemoval = (): string =>
  "Finish that with `git awbs view prune`, which moves the rest to the trash.";

export const trashUncollectable = (workspace: string): string =>
  `The work there cannot be collected. ${awbs`view remove --force ${{ workspace }}`} moves all of it to the trash.`;

export const landBeforeRemoval = (workspace: string): string =>
  `Land the work with ${awbs`apply ${{ workspace }}`}, or add --force to save it as a changeset first.`;

export const pruneCaches = (): string => "Run `git awbs view prune --caches`, and then the command again.";

export const setUpInsteadOfProvide = (): string =>
  "Give the command that makes it as --setup, or use `git awbs run`, whose sandbox has the view at the checkout's path.";

export const runInDatabase = (): string =>
  "Run the command in the database, with `--workspace DIR`. If it has moved, `git awbs status` there is enough.";

export const agentCommands = (): string =>
  "An agent sees its view with `git awbs status`, and proposes work with `git awbs changeset collect`. The controller does the rest, in the database.";

export const agentTools = (): string =>
  "Run it in the database. An agent's tools are `git awbs mcp --workspace .`.";

export const createViewForAgent = (agent: string): string =>
  `To have them in a workspace, make it with ${awbs`view create ${{ agent }}`}.`;

export const restartMcp = (): string =>
  "Start `git awbs mcp --workspace DIR` again for the view that is there now.";
