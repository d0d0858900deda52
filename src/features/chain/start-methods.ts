import type { InitResult } from "../../format/types.js";
import { hooksStatus } from "../hooks/status.js";
import { method } from "../../context/method.js";
import { startAtHead } from "./start.js";

/**
 * Starts the chain at HEAD, with a new key, and installs the hooks. Without a commit it starts no chain, and
 * `chainId` is null.
 */
export const init = method("InitOptions", async (context, { noHooks, ...options }): Promise<InitResult> => {
  const { repo, home } = context;
  const started = await startAtHead(context, options);
  const warnings = await (await import("../hooks/install.js")).setUpHooks(repo, home, noHooks);
  return { ...started, hooks: (await hooksStatus(repo)).state, warnings };
});
