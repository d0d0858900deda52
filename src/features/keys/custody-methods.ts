// Where the secret half of a key lies. None of this is an entry, and all of it concerns this user's keys alone.
import { resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { requireOwnKeys } from "../../context/access.js";
import { method, RECOVERY_SECRET } from "../../context/method.js";
import { authorityState } from "../../context/signing.js";
import { cleanSecret } from "../../crypto/secret.js";
import { allowedSignersLine } from "../../crypto/signature.js";
import * as hints from "../../hints/index.js";
import { withoutSession } from "../../keys/session/record.js";
import { activeKeys } from "../../ledger/keys.js";

/** With `out`, a backup of the secret keys under `recoverySecret`. With `allowedSigners`, the public keys for `git verify-commit`. */
export const exportKey = method({
  summary: "Write a sealed backup, or print the public keys for stock Git",
  options: "AuthorityKeyExportOptions",
  result: "AuthorityKeyExportResult",
  access: "reads",
  extras: RECOVERY_SECRET,
  async run(context, { out, allowedSigners = false }, { recoverySecret }) {
    if (allowedSigners === (out !== undefined)) {
      throw new AwbsError("E_USAGE", "Export either a backup or the public keys.", hints.nameKeyExport());
    }
    const { head, state } = await context.ledger.read();
    const ring = await state.file("keys");
    if (out === undefined)
      return { allowedSigners: ring.map(({ publicKey }) => `${allowedSignersLine(publicKey)}\n`).join("") };
    requireOwnKeys(context);
    const { writeBackup } = await import("../../keys/backup.js");
    const file = resolve(out);
    const secret = cleanSecret(recoverySecret, "recovery secret");
    const backup = { chainId: head.chainId, valid: activeKeys(ring), path: file, secret };
    return { out: file, publicKeys: await writeBackup(context.keys, backup) };
  },
});

export const importKey = method({
  summary: "Restore keys from a sealed backup",
  options: "AuthorityKeyImportOptions",
  result: "AuthorityKeyImportResult",
  access: "keys",
  extras: RECOVERY_SECRET,
  async run(context, { file }, { recoverySecret }) {
    const snapshot = await context.ledger.read();
    const valid = activeKeys(await snapshot.state.file("keys"));
    const { restoreBackup } = await import("../../keys/backup.js");
    const secret = cleanSecret(recoverySecret, "recovery secret");
    const backup = { chainId: snapshot.head.chainId, valid, path: resolve(file), secret };
    const publicKeys = await restoreBackup(context.keys, backup);
    return { publicKeys, authority: await authorityState(context, snapshot) };
  },
});

/** Moves the keys between their files and the keychain. Each is deleted only once the other place holds it. */
export const moveKey = method({
  summary: "Move the key into the keychain of the operating system, or back",
  options: "AuthorityKeyMoveOptions",
  result: "AuthorityKeyMoveResult",
  access: "keys",
  async run(context, { to }) {
    const { keys, ledger } = context;
    const { head, state } = await ledger.read();
    const { chainId } = head;
    const valid = activeKeys(await state.file("keys"));
    const from = to === "file" ? "keychain" : "file";
    return withoutSession(keys, chainId, async () => {
      if (!(await keys.find(chainId, valid))) throw keys.noKey(chainId, valid);
      const moving = await keys.readAll(chainId, from);
      for (const key of moving) await keys.keep(chainId, key, to);
      await keys.forget(chainId, moving, from);
      return { publicKeys: moving.map(({ publicKey }) => publicKey), to };
    });
  },
});
