// Ed25519 signatures in the SSHSIG format, which is what `git verify-commit` checks.
import { hash } from "node:crypto";
import { loadSodium, type Sodium } from "./sodium.js";

const KEY_TYPE = "ssh-ed25519";
const [KEY_BYTES, SIGNATURE_BYTES] = [32, 64];
const BEGIN = "-----BEGIN SSH SIGNATURE-----\n";
const END = "\n-----END SSH SIGNATURE-----";

/** Signs as one key. The key's id is its public half, in hex. */
export interface Signer {
  readonly publicKey: string;
  /** An armored signature over `message`. One that is made for another `namespace` than Git's is valid only there. */
  sign(message: string, namespace?: string): string;
}

function sshStrings(...fields: (string | Uint8Array)[]): Buffer {
  return Buffer.concat(
    fields.flatMap((field) => {
      const bytes = typeof field === "string" ? Buffer.from(field) : field;
      const length = Buffer.allocUnsafe(4);
      length.writeUInt32BE(bytes.length);
      return [length, bytes];
    }),
  );
}

const MAGIC = Buffer.from("SSHSIG");
const VERSION = Buffer.of(0, 0, 0, 1);
const GIT = sshStrings("git", "", "sha512");

const keyBlob = (publicKey: string): Buffer => sshStrings(KEY_TYPE, Buffer.from(publicKey, "hex"));

const signedBytes = (message: string, context = GIT): Buffer =>
  Buffer.concat([MAGIC, context, sshStrings(hash("sha512", message, "buffer"))]);

function armor(publicKey: string, signature: Uint8Array, context = GIT): string {
  const parts = [
    MAGIC,
    VERSION,
    sshStrings(keyBlob(publicKey)),
    context,
    sshStrings(sshStrings(KEY_TYPE, signature)),
  ];
  return (
    BEGIN +
    Buffer.concat(parts)
      .toString("base64")
      .replace(/.{70}(?=.)/g, "$&\n") +
    END
  );
}

export async function signerFromSeed(seed: Uint8Array): Promise<Signer> {
  const sodium = await loadSodium();
  const pair = sodium.crypto_sign_seed_keypair(seed);
  const publicKey = Buffer.from(pair.publicKey).toString("hex");
  return {
    publicKey,
    sign(message, namespace) {
      const context = namespace ? sshStrings(namespace, "", "sha512") : GIT;
      return armor(
        publicKey,
        sodium.crypto_sign_detached(signedBytes(message, context), pair.privateKey),
        context,
      );
    },
  };
}

/** Where the public key lies in a signature: after the magic, the version, two lengths, its type and its own length. */
const KEY_AT = MAGIC.length + VERSION.length + 8 + KEY_TYPE.length + 4;

/** The key that made `armored`, if that is valid. Only the exact text that `sign` writes is, so a signature has one spelling. */
export function keyThatSigned(sodium: Sodium, message: string, armored: string): string | undefined {
  const bytes = Buffer.from(armored.slice(BEGIN.length, -END.length), "base64");
  const [key, signature] = [bytes.subarray(KEY_AT, KEY_AT + KEY_BYTES), bytes.subarray(-SIGNATURE_BYTES)];
  const isValid =
    bytes.length > KEY_AT + KEY_BYTES + SIGNATURE_BYTES &&
    armor(key.toString("hex"), signature) === armored &&
    sodium.crypto_sign_verify_detached(signature, signedBytes(message), key);
  return isValid ? key.toString("hex") : undefined;
}

export const isSignedBy = (sodium: Sodium, publicKey: string, message: string, armored: string): boolean =>
  keyThatSigned(sodium, message, armored) === publicKey;

export const sshPublicKey = (publicKey: string): string =>
  `${KEY_TYPE} ${keyBlob(publicKey).toString("base64")}`;

/** A line for `gpg.ssh.allowedSignersFile`. */
export const allowedSignersLine = (publicKey: string): string =>
  `awbs namespaces="git" ${sshPublicKey(publicKey)}`;
