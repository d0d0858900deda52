// The queue and the results of checks lie in the repository, which others may be able to write. A seal shows that a
// record was made by someone with the same AWBS_HOME.
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { linkSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { readText, remove, replaceFile } from "../../system/files.js";

function secretIn(home: string): string {
  const file = join(home, "seal");
  const secret = readText(file);
  if (secret) return secret;
  const draft = `${file}.${randomUUID()}`;
  replaceFile(draft, randomBytes(32).toString("hex"), { mode: 0o600, durable: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  } finally {
    remove(draft);
  }
  return readText(file)!;
}

export const sealOf = ({ home }: Context, ...parts: unknown[]): string =>
  createHmac("sha256", secretIn(home)).update(JSON.stringify(parts)).digest("hex");
