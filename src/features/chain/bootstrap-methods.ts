import { AwbsError } from "../../base/errors.js";
import type { LedgerBootstrapResult } from "../../format/types.js";
import { method } from "../../context/method.js";
import { startAtHead, startSuccessor } from "./start.js";

/** Starts the chain in a repository that had no commit when `init` ran, or the successor of one whose key is lost. */
export const bootstrap = method(
  "LedgerBootstrapOptions",
  async (context, options): Promise<LedgerBootstrapResult> => {
    if (options.succeed && options.fresh) {
      throw new AwbsError(
        "E_USAGE",
        "--succeed keeps the old chain, and --fresh parts from it.",
        "Give one of them.",
      );
    }
    if (options.succeed) return startSuccessor(context);
    const result = await startAtHead(context, options);
    if (!result.chainId) {
      throw new AwbsError(
        "E_NOT_FOUND",
        "There is no commit to start the chain at.",
        "Make one with `git commit`, then run `git awbs ledger bootstrap` again.",
      );
    }
    const { repo, home } = context;
    const { ensureHooks } = await import("../hooks/install.js");
    return { ...result, warnings: await repo.writeLock.hold(() => ensureHooks(repo, home)) };
  },
);
