import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { readRecordFile } from "../../format/record-file.js";
import type { SessionRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { Ledger } from "../../ledger/ledger.js";
import { pidOf, processState } from "../../system/process-identity.js";
import type { KeyFiles } from "../files.js";

/** The id under which a repository's session is filed: its chain's, or one for the repository until it has a chain. */
export const sessionChain = ({ pins, repo }: Ledger): string =>
  pins.find()?.chainId ?? sha256(`no chain in ${repo.commonDir}`);

/** The record of the last session that did not stop in order. Its daemon may be dead. */
export const sessionRecord = (keys: KeyFiles, chainId: string): SessionRecord | undefined =>
  readRecordFile(
    "SessionRecord",
    keys.sessionFile(chainId),
    "Delete that file, which holds no key, and run the command again.",
  );

export async function runningSession(keys: KeyFiles, chainId: string): Promise<SessionRecord | undefined> {
  const record = sessionRecord(keys, chainId);
  if (!record) return undefined;
  const state = processState(record.process);
  // A daemon in another container shows only by its socket.
  const runs =
    state === "unknown"
      ? await (await import("../../rpc/socket.js")).isListening(record.socket)
      : state === "running";
  return runs ? record : undefined;
}

/** Moves keys while no other process does, and no session holds them. */
export function withoutSession<T>(keys: KeyFiles, chainId: string, work: () => Promise<T>): Promise<T> {
  return keys.exclusively(chainId, async () => {
    const record = await runningSession(keys, chainId);
    if (!record) return work();
    throw new AwbsError(
      "E_LOCKED",
      `A session holds the key, for ${record.repository}.`,
      hints.stopSession(pidOf(record.process)),
    );
  });
}
