// The ledger, its pin and its mirrors: starting, verifying, restoring and rebuilding.
import { LEDGER_REF } from "../base/ledger-refs.js";
import { awbs, code, git } from "./quoting.js";

const FETCH_LEDGER = git`fetch origin ${`${LEDGER_REF}:${LEDGER_REF}`}`;

export const useEarlierChain = (): string =>
  `To use that chain, run ${awbs`join --trust ID`}, which does ${FETCH_LEDGER} and verifies it.`;

export const useOrLeaveEarlierChain = (): string =>
  `${useEarlierChain()} To part from that chain for good, run ${awbs`init --fresh`}.`;

export const lookForRemoteChain = (remote: string): string =>
  `If ${git`ls-remote ${remote} ${LEDGER_REF}`} prints a line, it does. To use that chain, make a new clone and run ${awbs`join`} there.`;

export const useAnotherOperationId = (sequence: number): string =>
  `Give this request an id of its own. ${awbs`ledger inspect ${sequence}`} shows the first.`;

export const commitThenBootstrap = (): string =>
  "Make the first commit, then run `git awbs ledger bootstrap`.";

export const changeToRepository = (): string =>
  "Change to your repository, or start one there with `git awbs init`.";

export const repairMirrors = (): string => "Run `git awbs authority repair-mirrors`.";

export const moveMirror = (): string => "`git awbs sync` and `git awbs authority repair-mirrors` move it.";

export const restoreLedger = (): string =>
  `Restore ${LEDGER_REF} from a clone or a backup, then run ${awbs`ledger verify`}.`;

export const restoreEntry = (commit: string): string =>
  `Put the last verified entry back with ${git`update-ref ${LEDGER_REF} ${commit}`}, or take it from a remote that has it with ${awbs`join`}.`;

export const restoreDeletedLedger = (commit: string): string =>
  `${restoreEntry(commit)} If Git calls the ref broken, delete the file ${LEDGER_REF} in the Git directory first.`;

export const joinOrStart = (isEmpty: boolean): string => {
  const start = isEmpty ? `make the first commit, then run ${awbs`ledger bootstrap`}` : `run ${awbs`init`}`;
  return `To start one, ${start}. In a clone of a database, run ${awbs`join`} instead, which does ${FETCH_LEDGER} and verifies it.`;
};

export const trustChain = (pinnedCommit?: string): string =>
  `Get the chain id from the owner of the database, then run ${awbs`ledger verify --trust ID`}.${pinnedCommit ? ` Or: ${restoreEntry(pinnedCommit)}` : ""}`;

export const restoreOrAccept = (pinnedCommit: string, foundHash: string): string =>
  `${restoreEntry(pinnedCommit)} If you restored a backup on purpose, run ${awbs`ledger accept ${foundHash}`}.`;

export const acceptHead = (hash: string): string =>
  `If that is the state that you restored, run ${awbs`ledger accept ${hash}`}.`;

export const pinAgain = (): string =>
  "Delete it, then pin the chain again with `git awbs ledger verify --trust ID`.";

export const askOwnerForChainId = (): string => "The owner's `git awbs status` shows the chain id.";

export const useAnotherCheckpoint = (): string =>
  "Name another copy, or write a new one to another place with `git awbs ledger checkpoint`.";

export const syncOrRestoreToCheckpoint = (): string =>
  `If this clone is only behind, run ${awbs`sync`}. Otherwise entries were removed or replaced: restore ${LEDGER_REF} from a clone or a backup.`;

export const writeCheckpoint = (): string =>
  "If it should, the ledger or the checkpoints were replaced. Otherwise write one with `git awbs ledger checkpoint --remote REMOTE`.";

export const nameCheckpointPlace = (): string =>
  "Run `git awbs ledger checkpoint --out FILE` or `git awbs ledger checkpoint --remote REMOTE`.";

export const givePathToFollow = (): string => "Give one: `git awbs log --follow PATH`.";

export const seeWhatLanded = (): string => "See what landed with `git awbs log`.";

export const makeRoomForOutput = (): string =>
  "Make room where it goes. Whatever the command changed stands: see `git awbs log` before you run it again.";

export const goToRebuilt = (directory: string, isUnfinished: boolean): string =>
  `Run ${isUnfinished ? `${awbs`db clean-rebuild`} here to finish the rebuild, then ` : ""}${code`cd ${directory}`}.`;

export const rebuildFirst = (): string => "Run `git awbs db clean-rebuild` first.";

export const cloneInsteadOfRebuild = (): string =>
  "Make a clean one with `git clone`, and run `git awbs join` in it.";

export const finishRebuild = (firstStep: string): string =>
  `${firstStep} ${awbs`db clean-rebuild`} then finishes it.`;

export const clearWayForRebuild = (): string =>
  "Move it away, then run `git awbs db clean-rebuild` here again.";
