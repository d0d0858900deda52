import { createHash } from "node:crypto";
import { canonicalJson, sha256 } from "../base/hash.js";
import type { Signer } from "../crypto/signature.js";
import { LEDGER_VERSION, type Entry, type Operation } from "../format/types.js";
import { checkInput } from "../format/validate.js";
import { attachSignature } from "../git/commit.js";
import type { ObjectBatch } from "../git/objects.js";
import { aroundOperation, unsignedEntryCommit, type Head } from "../ledger/entry.js";
import { nextState } from "../rules/reduce.js";

export interface Draft {
  operation: Operation;
  trustedCommit: string;
  time: string;
  request?: Entry["request"];
}

export function addSignedCommit(batch: ObjectBatch, unsigned: string, signer: Signer): string {
  return batch.add("commit", ...attachSignature(unsigned, signer.sign(unsigned)));
}

/** Puts the entry that follows `previous` into `batch`. It counts once `commitEntries` has published it. */
export async function appendEntry(
  batch: ObjectBatch,
  previous: Head | undefined,
  draft: Draft,
  signer: Signer,
): Promise<Head> {
  const operation = canonicalJson(draft.operation);
  const [before, after] = aroundOperation({
    ...draft,
    formatVersion: LEDGER_VERSION,
    chainId: previous?.chainId ?? null,
    sequence: previous ? previous.entry.sequence + 1 : 0,
    type: draft.operation.type,
    previousEntryHash: previous?.hash ?? null,
    operationHash: sha256(operation),
    parentTrustedCommit: previous?.entry.trustedCommit ?? null,
    signer: signer.publicKey,
  });
  // Summaries come in bulk, and they are plain strings that read back as they are, so they are not copied.
  const readBack: unknown = draft.operation.type === "summary" ? draft.operation : JSON.parse(operation);
  // An entry that no reader would accept must never be signed.
  const parsed: unknown = { ...JSON.parse(`${before}null${after}`), operation: readBack };
  const entry = checkInput("Entry", parsed, "Mend that value and run the command again.");
  const hash = createHash("sha256").update(before).update(operation).update(after).digest("hex");
  const json = before + operation + after;
  const chainId = entry.chainId ?? hash;
  const tree = await nextState(batch, previous, { entry, hash, chainId });
  const commit = addSignedCommit(batch, unsignedEntryCommit({ entry, hash, tree }, json, previous), signer);
  return { commit, tree, entry, hash, chainId };
}
