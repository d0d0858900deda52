// A checkpoint is kept away from the repository and its pins, so it outlives a rewind of both.
import { AwbsError } from "../base/errors.js";
import { canonicalJson } from "../base/hash.js";
import { isSignedBy, type Signer } from "../crypto/signature.js";
import { loadSodium } from "../crypto/sodium.js";
import { FORMAT_VERSION, type Checkpoint } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import * as hints from "../hints/index.js";
import { entriesBackFrom } from "./chain.js";
import type { Head } from "./entry.js";
import { activeKeys } from "./keys.js";
import type { Ledger } from "./ledger.js";

/** The text of a checkpoint. What is signed is JSON, so the signature can never pass for a commit's. */
export function signCheckpoint({ chainId, hash, entry }: Head, time: string, signer: Signer): string {
  const statement: Omit<Checkpoint, "signature"> = {
    formatVersion: FORMAT_VERSION,
    type: "checkpoint",
    chainId,
    sequence: entry.sequence,
    entryHash: hash,
    trustedCommit: entry.trustedCommit,
    time,
    signer: signer.publicKey,
  };
  return `${JSON.stringify({ ...statement, signature: signer.sign(canonicalJson(statement)) }, null, 2)}\n`;
}

export const notACheckpoint = (source: string, problem: string): AwbsError =>
  new AwbsError(
    "E_CORRUPT",
    `${source} is not a valid checkpoint: ${problem}.`,
    hints.useAnotherCheckpoint(),
  );

/** Reads a checkpoint and checks its signature. `source` names it in an error. */
export async function parseCheckpoint(text: string, source: string): Promise<Checkpoint> {
  const checkpoint = parseRecord("Checkpoint", text, (problem) => notACheckpoint(source, problem));
  const { signature, ...statement } = checkpoint;
  if (isSignedBy(await loadSodium(), statement.signer, canonicalJson(statement), signature))
    return checkpoint;
  throw notACheckpoint(source, "its signature is wrong");
}

/** Requires the chain of `head` to hold the entry of each checkpoint, and its signer to have been valid then. */
export async function requireExtends(
  ledger: Ledger,
  head: Head,
  checkpoints: readonly Checkpoint[],
  source: string,
): Promise<void> {
  const entries = entriesBackFrom(ledger.repo, head);
  let at = head;
  for (const checkpoint of checkpoints.toSorted((a, b) => b.sequence - a.sequence)) {
    if (checkpoint.chainId !== head.chainId) throw ofAnotherChain(source, checkpoint, head);
    while (at.entry.sequence > checkpoint.sequence) at = (await entries.next()).value as Head;
    if (at.hash !== checkpoint.entryHash) throw notExtended(source, checkpoint, head);
    if (!activeKeys(await ledger.at(at).state.file("keys")).includes(checkpoint.signer))
      throw notACheckpoint(source, "its signer was no valid key of this chain");
  }
}

const ofAnotherChain = (source: string, { chainId }: Checkpoint, head: Head): AwbsError =>
  new AwbsError(
    "E_UNKNOWN_CHAIN",
    `The checkpoint in ${source} is of chain ${chainId}, but the ledger is chain ${head.chainId}.`,
    "Check that it belongs to this database. If it does, the ledger was replaced: restore it from a clone or a backup.",
  );

const notExtended = (source: string, { sequence, entryHash, time }: Checkpoint, head: Head): AwbsError =>
  new AwbsError(
    "E_LEDGER_REWOUND",
    `The ledger ends at entry ${head.entry.sequence} and lacks entry ${sequence} (${entryHash}), which ${source} shows as its head at ${time}.`,
    hints.syncOrRestoreToCheckpoint(),
    { sequence, entryHash },
  );
