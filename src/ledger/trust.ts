import { AwbsError } from "../base/errors.js";
import * as hints from "../hints/index.js";

/** Half of a SHA-256: a shorter prefix could be matched by a forged chain. */
const TRUST_PREFIX = /^[0-9a-f]{32,64}$/;

/** The start of an entry's hash, from what was given to `--trust`. */
export function trustedPrefix(typed: string): string {
  const prefix = typed.trim().toLowerCase();
  if (TRUST_PREFIX.test(prefix)) return prefix;
  throw new AwbsError(
    "E_USAGE",
    "--trust takes an entry's hash, or at least its first 32 digits.",
    hints.askOwnerForChainId(),
  );
}
