import { AwbsError } from "../base/errors.js";
import { notFound, shortId } from "../base/ids.js";
import type { Entry, KeyRing } from "../format/types.js";
import * as hints from "../hints/index.js";

export const activeKeys = (ring: KeyRing): string[] =>
  ring.filter(({ revoked }) => revoked === undefined).map(({ publicKey }) => publicKey);

/** The keys once `entry` has been applied; `ring` itself when the entry leaves them alone. */
export function keysAfter(ring: KeyRing, { operation, sequence, signer }: Entry): KeyRing {
  switch (operation.type) {
    case "genesis":
      return withKey([], operation, sequence);
    case "key-add":
      return withKey(ring, operation, sequence);
    case "key-rotate":
      return withoutKey(withKey(ring, operation, sequence), signer, sequence);
    case "key-revoke":
      return withoutKey(ring, operation.publicKey, sequence);
    default:
      return ring;
  }
}

function withKey(
  ring: KeyRing,
  { publicKey, label }: { publicKey: string; label?: string },
  added: number,
): KeyRing {
  if (ring.some((key) => key.publicKey === publicKey)) {
    throw new AwbsError(
      "E_USAGE",
      `Key ${shortId(publicKey)} is already in the ledger.`,
      "A revoked key cannot return; make a new one.",
    );
  }
  return [...ring, { publicKey, ...(label !== undefined && { label }), added }];
}

function withoutKey(ring: KeyRing, publicKey: string, revoked: number): KeyRing {
  const active = activeKeys(ring);
  if (!active.includes(publicKey)) throw notFound("valid key", shortId(publicKey), hints.list("keys"));
  if (active.length === 1) {
    throw new AwbsError("E_USAGE", "The last key cannot be revoked.", hints.rotateKey());
  }
  return ring.map((key) => (key.publicKey === publicKey ? { ...key, revoked } : key));
}
