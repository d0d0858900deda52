// Level 1.5. Every step here leaves each key in its file, in the sealed file, or in both.
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { Seal, unseal } from "../../crypto/sealing.js";
import { writeRecordFile } from "../../format/record-file.js";
import type { KeyFile, SessionRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { makeDirectory, remove, syncToDisk } from "../../system/files.js";
import { processState } from "../../system/process-identity.js";
import { generateKey, sealedError, signerOf, type HeldKey, type KeyFiles } from "../files.js";
import { sessionRecord, withoutSession } from "./record.js";

/** The keys in a daemon's memory. */
export class SessionKeys {
  private held: KeyFile[] = [];
  private seal: Seal | undefined;

  constructor(
    private readonly files: KeyFiles,
    public chainId: string,
    private readonly record: SessionRecord,
  ) {}

  /**
   * Seals the keys, announces the session, and only then deletes their files. The daemon must be listening.
   * Before the chain has started, no key is `valid`.
   */
  begin(secret: string, valid: readonly string[], launcher: string): Promise<void> {
    const { files, chainId } = this;
    return withoutSession(files, chainId, async () => {
      if (files.list(chainId, "keychain").some((publicKey) => valid.includes(publicKey))) {
        throw new AwbsError(
          "E_USAGE",
          "The key is in the keychain, where a session would not protect it.",
          hints.moveKeyToFile(),
        );
      }
      const plain = valid.length > 0 ? await files.readAll(chainId, "file") : [];
      const earlier = files.sealed(chainId);
      const onlySealed = (earlier?.publicKeys ?? []).filter(
        (publicKey) => !plain.some((key) => key.publicKey === publicKey),
      );
      const needed = onlySealed.some((publicKey) => valid.includes(publicKey)) ? earlier : undefined;
      if (valid.length > 0 && !needed && !plain.some(({ publicKey }) => valid.includes(publicKey)))
        throw files.noKey(chainId, valid);
      this.seal = await Seal.from(secret, needed?.argon2id);
      // Whoever interrupts the command, perhaps over a mistyped secret, must not find the key sealed later.
      if (processState(launcher) === "gone")
        throw new AwbsError("E_AUTHORITY_UNAVAILABLE", "The command was interrupted.", "Run it again.");
      const opened = needed
        ? this.seal.open(needed).filter(({ publicKey }) => onlySealed.includes(publicKey))
        : [];
      // Keys that no longer sign may be under another secret. They are set aside, never destroyed.
      if (!needed && onlySealed.length > 0)
        renameSync(files.sealedFile(chainId), `${files.sealedFile(chainId)}.${earlier!.nonce}`);
      if (valid.length > 0) this.store([...opened, ...plain]);
      this.announce();
      await files.forget(chainId, plain, "file");
    });
  }

  /** Takes the first key of a new chain, and becomes that chain's session. */
  save(chainId: string, key: KeyFile): void {
    const before = this.files.sessionFile(this.chainId);
    this.chainId = chainId;
    this.announce();
    this.store([key]);
    this.files.syncDirectories();
    remove(before);
  }

  /** False once the session has ended, or its record was removed or replaced. */
  get isCurrent(): boolean {
    return sessionRecord(this.files, this.chainId)?.process === this.record.process;
  }

  readonly signer = async (chainId: string, publicKeys: readonly string[]): Promise<HeldKey> => {
    const key = chainId === this.chainId && this.held.find(({ publicKey }) => publicKeys.includes(publicKey));
    if (!key) throw this.files.noKey(chainId, publicKeys);
    const makeSuccessor = (): Promise<string> =>
      this.whileCurrent(async () => {
        const next = await generateKey();
        this.store([...this.held, next.key]);
        return next.key.publicKey;
      });
    return { ...(await signerOf(key)), makeSuccessor };
  };

  end(keepSealed: boolean): Promise<void> {
    const { files, chainId } = this;
    return this.whileCurrent(async () => {
      if (!keepSealed) restore(files, chainId, this.held);
      // Should the sealed file have been deleted, memory holds the only copy.
      else if (this.held.length > 0) this.store(this.held);
      remove(files.sessionFile(chainId));
      this.held = [];
    });
  }

  private announce(): void {
    const { files, chainId } = this;
    clearSession(files, chainId);
    makeDirectory(dirname(files.sessionFile(chainId)), 0o700);
    writeRecordFile(files.sessionFile(chainId), this.record, 0o600);
  }

  private whileCurrent<T>(work: () => Promise<T>): Promise<T> {
    return this.files.exclusively(this.chainId, () =>
      this.isCurrent ? work() : Promise.reject(sealedError()),
    );
  }

  /** The keys count as held once they have been read back from the disk. */
  private store(keys: readonly KeyFile[]): void {
    const { files, chainId } = this;
    writeRecordFile(files.sealedFile(chainId), this.seal!.close(chainId, keys), 0o600);
    this.held = this.seal!.open(files.sealed(chainId)!);
  }
}

function restore(files: KeyFiles, chainId: string, keys: readonly KeyFile[]): void {
  for (const key of keys) files.save(chainId, key);
  remove(files.sealedFile(chainId));
  syncToDisk(dirname(files.sealedFile(chainId)));
}

/** Removes what a dead daemon left. */
function clearSession(files: KeyFiles, chainId: string): void {
  const socket = sessionRecord(files, chainId)?.socket;
  if (socket && dirname(socket) === files.socketDirectory) remove(socket);
  remove(files.sessionFile(chainId));
}

/** Turns the sealed file back into key files. With nothing sealed there is nothing to do. */
export function recoverKeys(files: KeyFiles, chainId: string, secret: string): Promise<void> {
  return withoutSession(files, chainId, async () => {
    const sealed = files.sealed(chainId);
    if (sealed) restore(files, chainId, await unseal(sealed, secret));
    clearSession(files, chainId);
  });
}
