// Keys, sessions and the service that signs.
import { awbs, code } from "./quoting.js";

export const startService = (): string =>
  "Have its owner run `git awbs authority serve --socket PATH`, or mend awbs.authority.";

export const restartService = (): string =>
  "Install the same version at both ends, and have the service's owner start it again.";

export const verifyService = (): string =>
  "Check awbs.authority, and run `git awbs authority verify` in the service's repository.";

export const nameSocket = (): string =>
  "Run `git awbs authority serve --socket PATH`, or give --stdio alone.";

export const checkBeforeRepeating = (): string =>
  "The request may have landed: see `git awbs log`. With --operation-id it is always safe to repeat.";

export const findListener = (): string =>
  "Find out which process listens there. `git awbs log` shows what has really landed.";

export const startOrRecoverSession = (): string =>
  `Run ${awbs`authority session start --control-stdin`}, or ${awbs`authority session recover --recovery-secret-stdin`}.`;

export const unsealKey = (): string =>
  "Run `git awbs authority session start --control-stdin`, or restore its file with `git awbs authority session recover --recovery-secret-stdin`.";

export const inspectSession = (): string =>
  "`git awbs authority session status` says which. After a crash, run `git awbs authority session recover --recovery-secret-stdin`.";

export const startSession = (): string => "`git awbs authority session start --control-stdin` starts one.";

export const useOrStopSession = (): string =>
  "Run the command there, or end that session with `git awbs authority session stop --control-token-stdin`.";

export const restartSession = (): string =>
  `Run ${awbs`authority session stop --keep-sealed --control-token-stdin`}, then ${awbs`authority session start --control-stdin`}.`;

export const sessionStatus = (): string => "Run `git awbs authority session status`.";

export const stopSession = (pid: number): string =>
  `Run ${awbs`authority session stop --control-token-stdin`} there. If the token is lost, ${code`kill ${pid}`} leaves the key sealed.`;

export const findOrRestoreKey = (): string =>
  "If it should sign, check AWBS_HOME, or restore a backup with `git awbs authority key import`. If every key is lost, run `git awbs ledger bootstrap --succeed`.";

export const restoreKey = (): string =>
  "Restore the key with `git awbs authority key import`, or start a successor chain with `git awbs ledger bootstrap --succeed`.";

export const getKey = (): string =>
  `Check AWBS_HOME. In a clone, ${awbs`join`} prints the command that lets it sign. ${restoreKey()}`;

export const rotateKey = (): string => "To replace the key, run `git awbs authority key rotate`.";

export const recoverOrMoveKey = (): string =>
  "It is sealed or locked: see `git awbs authority session recover`. If it cannot be opened, move it out of AWBS_HOME first.";

export const nameKeyExport = (): string =>
  "Run `git awbs authority key export --out FILE --recovery-secret-stdin`, or give --allowed-signers.";

export const nameKeyBackup = (): string =>
  `Name the newest file that ${awbs`authority key export --out FILE`} wrote for this database.`;

export const keyCommandFromJoin = (): string =>
  "`git awbs join` in the other clone prints the whole command.";

export const askDoctorAboutKey = (): string => "`git awbs doctor` says what the key needs.";

export const useSessionForKeychain = (): string =>
  "Check the keychain, or keep the key in a daemon with `git awbs authority session start`.";

export const moveKeyToFile = (): string => "Run `git awbs authority key move file` first.";
