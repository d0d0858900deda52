// A backup has the form of a session's sealed file, so that one can be imported too.
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import { Seal, unseal } from "../crypto/sealing.js";
import { writeRecordFile } from "../format/record-file.js";
import { parseRecord } from "../format/validate.js";
import * as hints from "../hints/index.js";
import { lstat, readUntrustedFile, realPath } from "../system/files.js";
import type { KeyFiles } from "./files.js";
import { withoutSession } from "./session/record.js";

const BACKUP_BYTES = 4 * 1024 * 1024;

interface Backup {
  chainId: string;
  /** The public keys that may sign now. */
  valid: readonly string[];
  path: string;
  secret: string;
}

/** Seals those of the `valid` keys that are here, and returns which. Sealed keys need their own secret. */
export async function writeBackup(
  files: KeyFiles,
  { chainId, valid, path, secret }: Backup,
): Promise<string[]> {
  if (lstat(path))
    throw new AwbsError(
      "E_USAGE",
      `${printable(path)} exists, and may be the only backup of another key.`,
      "Give --out a new file.",
    );
  const found = await files.exclusively(chainId, async () => {
    const isSealed = valid.some((publicKey) => files.placeOf(chainId, publicKey) === "sealed");
    const sealed = isSealed ? await unseal(files.sealed(chainId)!, secret) : [];
    return [
      ...sealed,
      ...(await files.readAll(chainId, "file")),
      ...(await files.readAll(chainId, "keychain")),
    ];
  });
  const keys = valid.flatMap((publicKey) => found.find((key) => key.publicKey === publicKey) ?? []);
  if (keys.length === 0) throw files.noKey(chainId, valid);
  writeRecordFile(path, (await Seal.from(secret)).close(chainId, keys), 0o600);
  return keys.map(({ publicKey }) => publicKey);
}

export async function restoreBackup(
  files: KeyFiles,
  { chainId, valid, path, secret }: Backup,
): Promise<string[]> {
  const hint = hints.nameKeyBackup();
  const refuse = (problem: string): AwbsError =>
    new AwbsError("E_USAGE", `${printable(path)} ${problem}.`, hint);
  const bytes = readUntrustedFile(realPath(path), BACKUP_BYTES);
  if (!bytes) throw refuse(lstat(path) ? "is no backup of a key" : "does not exist");
  const sealed = parseRecord("SealedKeys", decodeText(bytes, path, { hint }), (problem) =>
    refuse(`is no backup of a key: ${problem}`),
  );
  if (sealed.chainId !== chainId)
    throw refuse(`belongs to chain ${shortId(sealed.chainId)}, not ${shortId(chainId)}`);
  const keys = (await unseal(sealed, secret)).filter(({ publicKey }) => valid.includes(publicKey));
  if (keys.length === 0) throw refuse("holds no key that may sign now");
  await withoutSession(files, chainId, async () => {
    for (const key of keys) files.save(chainId, key);
  });
  return keys.map(({ publicKey }) => publicKey);
}
