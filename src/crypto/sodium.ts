import type sodiumModule from "libsodium-wrappers";

export type Sodium = typeof sodiumModule;

let loading: Promise<Sodium> | undefined;

/** Loaded on first use: commands that find the ledger at its pin never need it. */
export function loadSodium(): Promise<Sodium> {
  return (loading ??= import("libsodium-wrappers").then(async ({ default: sodium }) => {
    await sodium.ready;
    return sodium;
  }));
}
