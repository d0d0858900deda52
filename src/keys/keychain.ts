// Level 2: the secret half of a key in the keychain of the operating system.
import type { AsyncEntry } from "@napi-rs/keyring";
import { AwbsError } from "../base/errors.js";
import { firstLine } from "../base/text.js";
import * as hints from "../hints/index.js";

const SERVICE = "git-awbs";
/** Long enough to answer a prompt that unlocks the keychain. */
const PATIENCE_MS = 60_000;

async function withEntry<T>(
  account: string,
  work: (entry: AsyncEntry, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const keyring = await import("@napi-rs/keyring").catch(() => {
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      "The optional package @napi-rs/keyring, which reaches the keychain, cannot be loaded.",
      "Install git-awbs again, and give npm the option --include=optional.",
    );
  });
  try {
    // Left to itself the package falls back to the kernel's keyring, which a reboot empties.
    const entry = new keyring.AsyncEntry(SERVICE, account, { linux: { store: "secret-service" } });
    return await work(entry, AbortSignal.timeout(PATIENCE_MS));
  } catch (error) {
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      `No keychain that outlasts a reboot can be used: ${firstLine((error as Error).message)}`,
      "Unlock the keychain and run the command again. Linux needs a Secret Service, such as gnome-keyring, on the session's D-Bus.",
    );
  }
}

export const readFromKeychain = (account: string): Promise<string | null> =>
  withEntry(account, (entry, signal) => entry.getPassword(signal));

/** Returns only once the keychain has given the secret back. */
export async function writeToKeychain(account: string, secret: string): Promise<void> {
  await withEntry(account, (entry, signal) => entry.setPassword(secret, signal));
  if ((await readFromKeychain(account)) === secret) return;
  throw new AwbsError(
    "E_AUTHORITY_UNAVAILABLE",
    "The keychain did not give back the key that it was given.",
    hints.useSessionForKeychain(),
  );
}

export const deleteFromKeychain = (account: string): Promise<boolean> =>
  withEntry(account, (entry, signal) => entry.deleteCredential(signal));
