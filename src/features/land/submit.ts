// Every landing goes this way: to a branch, straight to the authority, or through the queue where the policy has checks.
import type { ParamsOf } from "../../authority/operations/index.js";
import { AwbsError, catching } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { settleGuess } from "../../context/newest-entry.js";
import { requestFor, submit, type SigningOptions } from "../../context/signing.js";
import type { ApplyRequest, Outcome } from "../../format/types.js";
import type { ObjectBatch } from "../../git/objects.js";
import type { LedgerState } from "../../ledger/state.js";
import { branchOfRequest } from "../branch/route.js";
import { landThroughQueue } from "./queue/wait.js";

interface LandingOptions extends SigningOptions {
  jobs?: number | undefined;
}

/** Objects that a request names and that are not stored yet. */
interface Offer {
  batch: ObjectBatch;
  /** Stores them for good, so that another process can land them and a kill loses nothing. */
  keep(): Promise<void>;
}

/** `state` only chooses the way. The authority judges by the newest. */
export async function submitLanding<N extends "apply" | "commit" | "adopt" | "revert">(
  context: Context,
  state: LedgerState,
  name: N,
  params: ParamsOf<N>,
  options: LandingOptions,
  offer?: Offer,
): Promise<Outcome> {
  const { skipChecks, dryRun } = options;
  const branch =
    name === "apply" &&
    !dryRun &&
    (await branchOfRequest(context.repo, state, params as ApplyRequest, offer?.batch));
  if (branch) {
    await offer?.keep();
    const { landOnBranch } = await import("./on-branch.js");
    return landOnBranch(context, branch, await requestFor(context, name, params, options), options);
  }
  const { checks } = await state.file("policy");
  if (!checks || dryRun || skipChecks !== undefined) {
    // The policy may have gained a check meanwhile.
    const outcome = await catching(submit(context, name, params, options, offer?.batch), "E_CHECK_REQUIRED");
    if (!(outcome instanceof AwbsError)) return outcome;
  }
  settleGuess(context);
  await offer?.keep();
  const request = await requestFor(context, name, params, options);
  const [answer] = await landThroughQueue(context, [request], options);
  if (answer instanceof AwbsError) throw answer;
  return answer!;
}
