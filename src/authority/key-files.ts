// Level 1: each key is a file in AWBS_HOME that only its owner can read.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { signerFromSeed, type Signer } from "../crypto/signature.js";
import { readRecordFile, writeRecordFile } from "../format/record-file.js";
import { FORMAT_VERSION, type KeyFile } from "../format/types.js";
import { makeDirectory, syncToDisk } from "../system/files.js";

const RESTORE =
  "Restore the key from a backup, or start a successor chain with `git awbs ledger bootstrap --succeed`.";

export async function generateKey(): Promise<{ key: KeyFile; signer: Signer }> {
  const seed = randomBytes(32);
  const signer = await signerFromSeed(seed);
  return {
    key: { formatVersion: FORMAT_VERSION, publicKey: signer.publicKey, seed: seed.toString("hex") },
    signer,
  };
}

export class KeyFiles {
  constructor(private readonly home: string) {}

  /** The first of `publicKeys` whose secret half is here. */
  find(chainId: string, publicKeys: readonly string[]): KeyFile | undefined {
    for (const publicKey of publicKeys) {
      const key = readRecordFile("KeyFile", this.fileOf(chainId, publicKey), RESTORE);
      if (key) return key;
    }
    return undefined;
  }

  async signer(chainId: string, publicKeys: readonly string[]): Promise<Signer> {
    const key = this.find(chainId, publicKeys);
    const signer = key && (await signerFromSeed(Buffer.from(key.seed, "hex")));
    if (signer && publicKeys.includes(signer.publicKey)) return signer;
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      `${this.directoryOf(chainId)} holds no valid key for chain ${shortId(chainId)}, so nothing can be signed.`,
      `Check AWBS_HOME. ${RESTORE}`,
    );
  }

  save(chainId: string, key: KeyFile): void {
    makeDirectory(this.directoryOf(chainId), 0o700);
    writeRecordFile(this.fileOf(chainId, key.publicKey), key, 0o600);
    for (const directory of [join(this.home, "keys"), this.home]) syncToDisk(directory);
  }

  private directoryOf(chainId: string): string {
    return join(this.home, "keys", chainId);
  }

  private fileOf(chainId: string, publicKey: string): string {
    return join(this.directoryOf(chainId), `${publicKey}.json`);
  }
}
