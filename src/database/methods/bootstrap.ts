import { AwbsError } from "../../base/errors.js";
import type { InitResult } from "../../format/types.js";
import { method } from "../method.js";
import { startAtHead } from "../starting.js";

/** Starts the chain in a repository that had no commit when `init` ran. */
export const bootstrap = method("LedgerBootstrapOptions", async (context, options): Promise<InitResult> => {
  const result = await startAtHead(context, options);
  if (result.chainId) return result;
  throw new AwbsError(
    "E_NOT_FOUND",
    "There is no commit to start the chain at.",
    "Make one with `git commit`, then run `git awbs ledger bootstrap` again.",
  );
});
