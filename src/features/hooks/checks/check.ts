import { AwbsError, hasCode } from "../../../base/errors.js";
import { finishSwitch } from "../../../checkout/switches.js";
import type { Context } from "../../../context/context.js";
import type { HooksCheckOptions } from "../../../format/types.js";
import { rebaseStart } from "../../../git/worktrees.js";
import { yieldToRebase } from "../../../ledger/branches.js";
import type { Ledger } from "../../../ledger/ledger.js";
import { checkEarly } from "./early.js";
import { checkPush } from "./push.js";
import { checkReceive } from "./receive.js";
import { parseUpdates, rejection } from "./rules.js";
import { checkPull, checkTransaction, takeFetchedLedger } from "./transaction.js";

/** Throws unless the ledger allows what Git is about to do. Without a ledger that verifies, it allows nothing. */
export async function checkHook(context: Context, options: HooksCheckOptions): Promise<void> {
  try {
    await dispatch(context, options);
  } catch (error) {
    const unverified = ["E_NOT_INITIALIZED", "E_UNKNOWN_CHAIN", "E_LEDGER_INVALID", "E_LEDGER_REWOUND"];
    if (options.hook === "pre-receive" || !hasCode(error, ...unverified)) throw error;
    const { message, hint } = error as AwbsError;
    throw rejection(`Guarded refs stay as they are until the ledger verifies.\n${message}`, hint);
  }
}

function mendAfterSwitch(ledger: Ledger, branch: string, seen: string): Promise<void> {
  const { repo } = ledger;
  return repo.writeLock.hold(async (session) => {
    if (rebaseStart(repo.gitDir, branch))
      await yieldToRebase(repo, session, (await ledger.read()).state, branch);
    else await finishSwitch(repo, session, branch, seen);
  });
}

function dispatch(
  context: Context,
  { hook, arguments: args = [], update = [], trust }: HooksCheckOptions,
): Promise<void> {
  const { ledger } = context;
  const updates = parseUpdates(update);
  switch (hook) {
    case "reference-transaction":
      if (args[0] === "pulling") return checkPull(ledger);
      return args[0] === "committed" ? takeFetchedLedger(context) : checkTransaction(ledger, updates);
    case "pre-push":
      return checkPush(ledger, args.at(-1) ?? "origin", updates);
    case "post-checkout":
      return mendAfterSwitch(ledger, args[0] ?? "", args[1] ?? "");
    case "pre-receive":
      if (!trust) throw new AwbsError("E_USAGE", "pre-receive needs --trust.", "Give it the chain id.");
      return checkReceive(ledger.repo, trust, updates);
    default:
      return checkEarly(ledger, hook, args);
  }
}
