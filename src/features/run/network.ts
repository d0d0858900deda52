import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import type { RunOptions } from "../../format/types.js";
import type { Job, SandboxPlan } from "./job.js";
import type { Stage } from "./stage.js";

export function checkNetworkOptions({ noSandbox, noNetwork }: RunOptions): void {
  if (noSandbox && noNetwork)
    throw new AwbsError("E_USAGE", "--no-network needs the sandbox.", "Leave out one of the two.");
}

export const namespaceFor = (_context: Context, _options: RunOptions, _stage: Stage): void => undefined;

export function addNetwork(_context: Context, { options }: Job, plan: SandboxPlan): void {
  plan.network = options.noNetwork ? "none" : "host";
}
