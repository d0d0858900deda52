// Runs: resuming them, and what their sandbox allows.
import type { Flags } from "../base/flags.js";
import { shortId } from "../base/ids.js";
import { seeWhatLanded } from "./ledger.js";
import { awbs, awbsAtTop } from "./quoting.js";

const ANOTHER_COMMAND = "add `-- COMMAND` to run another.";

const resume = (runId: string, ...more: string[]): string => awbs`run --resume ${shortId(runId)} ${more}`;

const runFrom = (changesetId: string): string => awbs`run --from ${shortId(changesetId)} -- COMMAND`;

export const goOnWithRun = (runId: string): string => `Go on with ${resume(runId, "--", "COMMAND")}.`;

export const resumeAfterGrant = (runId: string): string =>
  `If the command cannot write there, end it and go on with ${resume(runId)}.`;

export const pickOneRun = (): string => "Give one of those ids. `git awbs view list` tells them apart.";

export const runFromChangeset = (): string =>
  "To go on from one of its changesets, run `git awbs run --from CHANGESET -- COMMAND`.";

export const followRun = (runId: string): string =>
  `Wait for it with ${awbs`run-log ${shortId(runId)} --follow`}, or stop it.`;

export const waitForRun = (pid: number): string =>
  `Wait for ${awbs`run`} (process ${pid}) to end, or stop it.`;

export const grantBeforeResume = (viewId: string, scope: Flags): string =>
  `Widen the view first, with ${awbs`view grant ${shortId(viewId)} ${scope}`}.`;

export const leaveOptionOut = (changesetId?: string | null): string =>
  `Leave it out${changesetId ? `, or give it to ${runFrom(changesetId)}` : ""}.`;

export const resolveInRun = (runId: string): string =>
  `Let the command resolve that, with ${resume(runId, "--refresh", "--merge")}.`;

export const resumeOrUseAnotherId = (runId: string): string =>
  `${awbs`view list`} shows what it left, and ${resume(runId)} goes on with it. To run again, give another id.`;

export const statusInRun = (): string =>
  "`git awbs status` shows the view and its changes. The work is collected when the command of `git awbs run` ends.";

export const landDespiteExpect = (changesetId: string): string =>
  `${seeWhatLanded()} To land the work all the same, run ${awbs`apply ${shortId(changesetId)}`}.`;

export const goOnInNewView = (changesetId: string): string =>
  `To go on with it in a new view, run ${runFrom(changesetId)}.`;

export const runAgainFrom = (changesetId: string): string =>
  `If its work has not landed, start a new run on it with ${runFrom(changesetId)}.`;

export const landAfter = (remedy: string, changesetId: string): string =>
  `${remedy}, then land it with ${awbs`apply ${shortId(changesetId)}`}.`;

export const collectKeptRun = (workspace: string): string =>
  `Then ${awbs`changeset collect ${{ workspace }}`} makes a changeset of the work.`;

export const repeatRun = (runId: string): string =>
  `${resume(runId)} repeats the run's command on its work; ${ANOTHER_COMMAND}`;

export const repeatRunRefreshed = (runId: string): string =>
  `${resume(runId, "--refresh", "--merge")} moves the run to the trusted commit and repeats its command there; ${ANOTHER_COMMAND}`;

export const landRestOfRun = (runId: string): string =>
  `To land the rest, run ${resume(runId, "--refresh", "--merge", "--apply", "--", "true")}.`;

export const removeNestedRepositories = (runId: string, paths: readonly string[]): string =>
  `To land the files of the nested repository as ordinary ones, run ${resume(runId, "--apply", "--", "rm", "-rf", "--", ...paths)}.`;

export const undoInShell = (runId: string): string =>
  `${resume(runId, "--", "sh")} opens a shell in which to mend or undo what cannot land.`;

export const grantOrUndo = (runId: string, viewId: string, paths: readonly string[], top?: string): string =>
  `To allow those changes, run ${awbsAtTop(top)`view grant ${shortId(viewId)} ${{ write: paths }}`} and ${resume(runId, "--apply", "--", "true")}. Otherwise ${resume(runId, "--", "sh")} opens a shell in which to undo them.`;

export const allowHost = (host: string): string =>
  `The user can allow it with ${awbs`run ${{ allowHost: host }}`}.`;

export const runWithoutSandbox = (remedy: string): string =>
  `${remedy}, or give ${awbs`run`} --no-sandbox to let the command reach all that you can.`;
