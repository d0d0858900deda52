import type { InitResult } from "../../format/types.js";
import { hooksStatus } from "../../guard/hooks/status.js";
import { method } from "../method.js";
import { startAtHead } from "../starting.js";

/**
 * Starts the chain at HEAD, with a new key, and installs the hooks. Without a commit it starts no chain, and
 * `chainId` is null.
 */
export const init = method("InitOptions", async (context, { noHooks, ...options }): Promise<InitResult> => {
  const { repo, home } = context;
  const started = await startAtHead(context, options);
  const { declineHooks, ensureHooks } = await import("../../guard/hooks/install.js");
  // Two at once could each take the other's hook for the user's.
  const warnings = await repo.writeLock.hold(async (session) => {
    await session.step(["config.lock"], async () => noHooks && declineHooks(repo));
    return ensureHooks(repo, home);
  });
  return { ...started, hooks: (await hooksStatus(repo)).state, warnings };
});
