import { runningSession, sessionChain } from "../keys/session/record.js";
import type { Context } from "./context.js";

/** Makes a call to this repository's session, which refuses it without the token. False if none is running. */
export async function askSession(
  { repo, ledger, keys, controllerToken }: Context,
  call: { call: "state" } | { call: "bootstrap"; fresh: boolean; follow?: string | undefined },
): Promise<boolean> {
  const chainId = sessionChain(ledger);
  const record = await runningSession(keys, chainId);
  if (record?.repository !== repo.commonDir) return false;
  const { callSession } = await import("../keys/session/client.js");
  await callSession(record, { ...call, chainId, repository: repo.commonDir }, controllerToken);
  return true;
}

/** For the controller's work that signs nothing, but that a session still keeps from other processes. */
export async function requireSessionToken(context: Context): Promise<void> {
  await askSession(context, { call: "state" });
}
