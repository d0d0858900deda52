// Keys under a secret that a person can keep: Argon2id, then XChaCha20-Poly1305.
import { randomBytes } from "node:crypto";
import type sumoModule from "libsodium-wrappers-sumo";
import { AwbsError } from "../base/errors.js";
import { canonicalJson } from "../base/hash.js";
import { FORMAT_VERSION, type KeyFile, type SealedKeys } from "../format/types.js";

/** The cost that RFC 9106 recommends where memory is limited. */
const COST = { passes: 3, memoryBytes: 64 * 1024 * 1024 };
const SEED_DIGITS = 64;

const bytes = (hex: string): Buffer => Buffer.from(hex, "hex");
const hex = (data: Uint8Array): string => Buffer.from(data).toString("hex");

/** What a recovery secret gives. It can seal again without the secret. */
export class Seal {
  private constructor(
    private readonly sodium: typeof sumoModule,
    private readonly argon2id: SealedKeys["argon2id"],
    private readonly key: Uint8Array,
  ) {}

  /** With the parameters of a sealed file to open it, and without them for a new seal. */
  static async from(secret: string, argon2id = { salt: hex(randomBytes(16)), ...COST }): Promise<Seal> {
    const { default: sodium } = await import("libsodium-wrappers-sumo");
    await sodium.ready;
    const { salt, passes, memoryBytes } = argon2id;
    const algorithm = sodium.crypto_pwhash_ALG_ARGON2ID13;
    return new Seal(
      sodium,
      argon2id,
      sodium.crypto_pwhash(32, secret, bytes(salt), passes, memoryBytes, algorithm),
    );
  }

  close(chainId: string, keys: readonly KeyFile[]): SealedKeys {
    const nonce = randomBytes(24);
    const header = {
      formatVersion: FORMAT_VERSION,
      chainId,
      publicKeys: keys.map(({ publicKey }) => publicKey),
      argon2id: this.argon2id,
      nonce: hex(nonce),
    } as const;
    const seeds = bytes(keys.map(({ seed }) => seed).join(""));
    const sealed = this.sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(
      seeds,
      canonicalJson(header),
      null,
      nonce,
      this.key,
    );
    return { ...header, ciphertext: hex(sealed) };
  }

  open({ ciphertext, ...header }: SealedKeys): KeyFile[] {
    let seeds: string;
    try {
      seeds = hex(
        this.sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(
          null,
          bytes(ciphertext),
          canonicalJson(header),
          bytes(header.nonce),
          this.key,
        ),
      );
    } catch {
      throw new AwbsError(
        "E_UNAUTHORIZED",
        "The recovery secret is wrong, or the sealed file was altered. Nothing changed.",
        "Run the command again with the secret that the keys were sealed with.",
      );
    }
    return header.publicKeys.map((publicKey, at) => ({
      formatVersion: FORMAT_VERSION,
      publicKey,
      seed: seeds.slice(at * SEED_DIGITS, (at + 1) * SEED_DIGITS),
    }));
  }
}

export const unseal = async (sealed: SealedKeys, secret: string): Promise<KeyFile[]> =>
  (await Seal.from(secret, sealed.argon2id)).open(sealed);
