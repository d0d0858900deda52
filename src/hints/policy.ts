// The policy and its checks.
import { shortId } from "../base/ids.js";
import { awbs } from "./quoting.js";

export const listPresetsAndChecks = (): string => "`git awbs policy show` lists the presets and the checks.";

export const startFromShownPolicy = (): string =>
  "Start from the `policy` field of `git awbs policy show --json`.";

export const addPreset = (): string => "Add one with `git awbs policy set`.";

export const tryNewCheck = (): string => "Try it on the trusted commit with `git awbs check run`.";

export const undoWithCheckMended = (): string =>
  "Undo the change by hand, with what the check needs, and run `git awbs commit`.";

export const protectCheckFile = (pattern: string): string =>
  `Review that edit. To keep agents from it, run ${awbs`policy set ${{ readOnly: pattern }}`}.`;

export const checkTrustedCommit = (): string => "`git awbs check run` tries the trusted commit as it is now.";

export const controllerChecksAgain = (changesetId: string): string =>
  `The controller tries it again with ${awbs`check run ${shortId(changesetId)}`}.`;

export const checkAgain = (changesetId: string, merge: boolean): string =>
  `If the failure was bad luck, ${awbs`check run ${shortId(changesetId)} ${{ merge: merge || undefined }}`} tries again.`;
