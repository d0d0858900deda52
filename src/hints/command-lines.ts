// Whole command lines, which results offer to the user in a field of their own.
import type { Flags } from "../base/flags.js";
import { shortId } from "../base/ids.js";
import { commandLine, commandLineIn } from "./quoting.js";

export const followCommand = (upstream: string): string => commandLine`policy set ${{ follow: upstream }}`;

export const setupCommand = (setup: string): string =>
  commandLine`policy set --preset dev --read . ${{ setup }} --default-preset dev`;

export const testCheckCommand = (words: readonly string[]): string => commandLine`check add test -- ${words}`;

export const firstRunCommand = (source: string, program: string): string =>
  commandLine`run ${{ read: source === "." ? undefined : ".", write: source }} --apply -- ${program}`;

export const resumeCommand = (runId: string, flags: Flags): string =>
  commandLine`run --resume ${shortId(runId)} ${flags}`;

export const addKeyCommand = (publicKey: string, label?: string): string =>
  commandLine`authority key add ${publicKey} ${{ label }}`;

export const revokeKeyCommand = (publicKey: string): string => commandLine`authority key revoke ${publicKey}`;

export const closeTaskCommand = (taskId: string, note?: string): string =>
  commandLine`task close ${taskId} ${{ note }}`;

export const continueTaskCommand = (taskId: string): string =>
  commandLine`task open ${`Continue ${shortId(taskId)}`} ${{ link: taskId }}`;

export const revertCommand = (changesetId: string): string => commandLine`revert ${changesetId}`;

export const rejectCommand = (changesetId: string, reason?: string): string =>
  `${commandLine`sync --changesets`} && ${commandLine`changeset reject ${changesetId} ${{ reason }}`}`;

export const citeCommand = (top: string, taskId: string, paths: readonly string[]): string =>
  commandLineIn(top)`task cite ${taskId} ${paths.map((path) => `./${path}`)}`;

export const importSummariesCommand = (top: string, file: string): string =>
  commandLineIn(top)`summary set --replace ${{ from: file }}`;

export const createViewCommand = (top: string, flags: Flags): string =>
  commandLineIn(top)`view create ${flags}`;

export const setPolicyCommand = (top: string, flags: Flags): string =>
  commandLineIn(top)`policy set ${flags}`;

export const addCheckCommand = (top: string, name: string, terms: Flags, words: readonly string[]): string =>
  commandLineIn(top)`check add ${name} ${terms} -- ${words}`;

export const removeCheckCommand = (top: string, name: string): string =>
  commandLineIn(top)`check remove ${name}`;
