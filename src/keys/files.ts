// What AWBS_HOME holds of a chain's keys: a file for each (level 1), a marker for each that is in the keychain
// (level 2), or one sealed file for all, and the record of the session that opened it (level 1.5).
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { signerFromSeed, type Signer } from "../crypto/signature.js";
import { readRecordFile, writeRecordFile } from "../format/record-file.js";
import { FORMAT_VERSION, type KeyFile, type KeyRing, type SealedKeys } from "../format/types.js";
import { WriteLock } from "../git/write-lock.js";
import * as hints from "../hints/index.js";
import { activeKeys } from "../ledger/keys.js";
import { listDirectory, lstat, makeDirectory, remove, replaceFile, syncToDisk } from "../system/files.js";
import { deleteFromKeychain, readFromKeychain, writeToKeychain } from "./keychain.js";

const SUFFIXES = { file: ".json", keychain: ".keychain" };

type OpenPlace = keyof typeof SUFFIXES;
type KeyPlace = OpenPlace | "sealed";

/** A key that the authority holds. */
export interface HeldKey extends Signer {
  /** Makes a new key, keeps it durably in the same way as this one, and returns its public half. */
  makeSuccessor(): Promise<string>;
}

export const signerOf = (key: KeyFile): Promise<Signer> => signerFromSeed(Buffer.from(key.seed, "hex"));

export async function generateKey(): Promise<{ key: KeyFile; signer: Signer }> {
  const seed = randomBytes(32);
  const signer = await signerFromSeed(seed);
  return {
    key: { formatVersion: FORMAT_VERSION, publicKey: signer.publicKey, seed: seed.toString("hex") },
    signer,
  };
}

export const sealedError = (): AwbsError =>
  new AwbsError(
    "E_AUTHORITY_UNAVAILABLE",
    "The key is sealed, and no session holds it, so nothing can be signed.",
    hints.unsealKey(),
  );

export class KeyFiles {
  constructor(readonly home: string) {}

  /** The public halves of the keys that are kept in `place`. */
  list(chainId: string, place: KeyPlace): string[] {
    if (place === "sealed") return this.sealed(chainId)?.publicKeys ?? [];
    const names = listDirectory(this.directoryOf(chainId));
    return names.flatMap((name) => (name.slice(64) === SUFFIXES[place] ? name.slice(0, 64) : [])).sort();
  }

  placeOf(chainId: string, publicKey: string): KeyPlace | undefined {
    const open = (["file", "keychain"] as const).find((place) =>
      lstat(this.fileOf(chainId, publicKey, place)),
    );
    return open ?? (this.list(chainId, "sealed").includes(publicKey) ? "sealed" : undefined);
  }

  /** The first of `publicKeys` whose secret half can be read without a recovery secret. */
  async find(chainId: string, publicKeys: readonly string[]): Promise<KeyFile | undefined> {
    for (const publicKey of publicKeys) {
      const key = readRecordFile("KeyFile", this.fileOf(chainId, publicKey, "file"), hints.restoreKey());
      if (key) return key;
    }
    for (const publicKey of this.list(chainId, "keychain")) {
      const seed = publicKeys.includes(publicKey) && (await readFromKeychain(`${chainId}/${publicKey}`));
      if (seed) return { formatVersion: FORMAT_VERSION, publicKey, seed };
    }
    return undefined;
  }

  async readAll(chainId: string, place: OpenPlace): Promise<KeyFile[]> {
    const keys: KeyFile[] = [];
    for (const publicKey of this.list(chainId, place)) {
      const key = await this.find(chainId, [publicKey]);
      if (key) keys.push(key);
    }
    return keys;
  }

  async signer(chainId: string, publicKeys: readonly string[]): Promise<HeldKey> {
    const key = await this.find(chainId, publicKeys);
    const signer = key && (await signerOf(key));
    if (!signer || !publicKeys.includes(signer.publicKey)) throw this.noKey(chainId, publicKeys);
    const makeSuccessor = (): Promise<string> =>
      this.exclusively(chainId, async () => {
        const place = this.placeOf(chainId, signer.publicKey);
        if (place === undefined || place === "sealed") throw this.noKey(chainId, publicKeys);
        const next = await generateKey();
        await this.keep(chainId, next.key, place);
        return next.key.publicKey;
      });
    return { ...signer, makeSuccessor };
  }

  noKey(chainId: string, publicKeys: readonly string[]): AwbsError {
    if (this.list(chainId, "sealed").some((publicKey) => publicKeys.includes(publicKey)))
      return sealedError();
    return new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      `${this.directoryOf(chainId)} holds no valid key for chain ${shortId(chainId)}, so nothing can be signed.`,
      hints.getKey(),
    );
  }

  /** The key that this user signs with, or else one for a key holder to add, which is made on first use. */
  ownKey(chainId: string, ring: KeyRing): Promise<{ publicKey: string; valid: boolean }> {
    return this.exclusively(chainId, async () => {
      const valid = activeKeys(ring).find((publicKey) => this.placeOf(chainId, publicKey));
      if (valid) return { publicKey: valid, valid: true };
      const held = (["file", "keychain", "sealed"] as const).flatMap((place) => this.list(chainId, place));
      const unused = held.find((publicKey) => !ring.some((key) => key.publicKey === publicKey));
      if (unused) return { publicKey: unused, valid: false };
      const { key } = await generateKey();
      this.save(chainId, key);
      return { publicKey: key.publicKey, valid: false };
    });
  }

  save(chainId: string, key: KeyFile): void {
    makeDirectory(this.directoryOf(chainId), 0o700);
    writeRecordFile(this.fileOf(chainId, key.publicKey, "file"), key, 0o600);
    this.syncDirectories();
  }

  /** Makes a new chain's directory durable. */
  syncDirectories(): void {
    for (const directory of [join(this.home, "keys"), this.home]) syncToDisk(directory);
  }

  async keep(chainId: string, key: KeyFile, place: OpenPlace): Promise<void> {
    if (place === "file") return this.save(chainId, key);
    await writeToKeychain(`${chainId}/${key.publicKey}`, key.seed);
    replaceFile(this.fileOf(chainId, key.publicKey, place), "", { mode: 0o600, durable: true });
  }

  /** Call it only once the keys are safe in another place. */
  async forget(chainId: string, keys: readonly KeyFile[], place: OpenPlace): Promise<void> {
    const directory = this.directoryOf(chainId);
    for (const { publicKey } of keys) {
      if (place === "keychain") await deleteFromKeychain(`${chainId}/${publicKey}`);
      remove(this.fileOf(chainId, publicKey, place));
    }
    // A write that was cut off may have left a key in its draft.
    for (const name of listDirectory(directory)) if (name.endsWith(".tmp")) remove(join(directory, name));
    syncToDisk(directory);
  }

  sealed(chainId: string): SealedKeys | undefined {
    return readRecordFile("SealedKeys", this.sealedFile(chainId), hints.restoreKey());
  }

  sealedFile(chainId: string): string {
    return join(this.directoryOf(chainId), "sealed.json");
  }

  sessionFile(chainId: string): string {
    return join(this.directoryOf(chainId), "session.json");
  }

  get socketDirectory(): string {
    return join(this.home, "run");
  }

  /** Clones of one chain share its keys, so whatever moves them takes a lock of their own. */
  exclusively<T>(chainId: string, work: () => Promise<T>): Promise<T> {
    const directory = join(this.home, "locks", chainId);
    makeDirectory(directory, 0o700);
    return new WriteLock(directory, directory, () => undefined).hold(work);
  }

  private directoryOf(chainId: string): string {
    return join(this.home, "keys", chainId);
  }

  private fileOf(chainId: string, publicKey: string, place: OpenPlace): string {
    return join(this.directoryOf(chainId), publicKey + SUFFIXES[place]);
  }
}
