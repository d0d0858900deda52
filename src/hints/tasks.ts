// Tasks.
import { shortId } from "../base/ids.js";
import { awbs } from "./quoting.js";

export const giveGoal = (): string => 'Run `git awbs task open "What the work is for"`.';

export const adoptBeforeClosing = (): string => "Land it with `git awbs adopt` first, or leave --commit off.";

export const showTask = (): string =>
  "`git awbs task show TASK` has a task's goal, its inputs and what is left.";

export const giveTask = (): string => "Give --task too; see `git awbs task list`.";

export const continueTask = (taskId: string): string =>
  `Continue it with ${awbs`task open GOAL ${{ link: shortId(taskId) }}`}.`;
