import { AwbsError } from "../../base/errors.js";
import { matchPrefix } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import { method } from "../../context/method.js";
import { signedFields, submit } from "../../context/signing.js";
import type { AuthorityKeySshResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";

export const listKeys = method({
  summary: "List the keys that sign, or once did",
  options: "NoneOptions",
  result: "AuthorityKeyListResult",
  access: "reads",
  async run({ ledger, keys }) {
    const { head, state } = await ledger.read();
    return {
      chainId: head.chainId,
      keys: (await state.file("keys")).map(({ publicKey, label = null, added, revoked = null }) => ({
        publicKey,
        label,
        added,
        revoked,
        held: keys.placeOf(head.chainId, publicKey) ?? null,
      })),
    };
  },
});

export const addKey = method({
  summary: "Let another key sign",
  options: "AuthorityKeyAddOptions",
  result: "AuthorityKeyAddResult",
  access: "signs",
  async run(context, options) {
    const publicKey = options.publicKey.trim().toLowerCase();
    if (!/^[0-9a-f]{64}$/.test(publicKey)) {
      throw new AwbsError(
        "E_USAGE",
        `"${printable(options.publicKey)}" is not a key, which has 64 hexadecimal digits.`,
        hints.keyCommandFromJoin(),
      );
    }
    const outcome = await submit(context, "key-add", { publicKey, label: options.label }, options);
    return { publicKey, ...signedFields(outcome, options) };
  },
});

export const rotateKey = method({
  summary: "Replace the signing key by a new one",
  options: "AuthorityKeyRotateOptions",
  result: "AuthorityKeyRotateResult",
  access: "signs",
  async run(context, options) {
    const outcome = await submit(context, "key-rotate", { label: options.label }, options);
    const ring = await (await context.ledger.read()).state.file("keys");
    const publicKey = ring.find(({ added }) => added === outcome.receipt?.sequence)?.publicKey ?? null;
    return { publicKey, trust: outcome.receipt?.entryHash ?? null, ...signedFields(outcome, options) };
  },
});

/** Stops a key from signing. What it signed before stays valid. */
export const revokeKey = method({
  summary: "Stop a key from signing",
  options: "AuthorityKeyRevokeOptions",
  result: "AuthorityKeyRevokeResult",
  access: "signs",
  async run(context, options) {
    const ring = await (await context.ledger.read()).state.file("keys");
    const publicKey = matchPrefix(
      options.publicKey.trim(),
      ring.map((key) => key.publicKey),
      "key",
      hints.list("keys"),
    );
    const outcome = await submit(context, "key-revoke", { publicKey }, options);
    return { publicKey, trust: outcome.receipt?.entryHash ?? null, ...signedFields(outcome, options) };
  },
});

/** A host shows what lands as verified once this key is a signing key of the account that has `email`. */
export const sshKey = method({
  summary: "Print the signing key as a host takes it",
  options: "AuthorityKeySshOptions",
  result: "AuthorityKeySshResult",
  access: "signs",
  run: async (context, options) =>
    JSON.parse((await submit(context, "key-proof", options, {})).statement!) as AuthorityKeySshResult,
});
