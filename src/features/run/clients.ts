import type { Context } from "../../context/context.js";
import { clientsOf } from "../clients/known.js";
import type { Job, SandboxPlan } from "./job.js";

/** Adds the agent clients that the run has a profile for. Without the sandbox they find their own files. */
export async function addClients(context: Context, job: Job, plan: SandboxPlan): Promise<void> {
  for (const client of job.kind === "run" && !job.options.noSandbox ? clientsOf(job.options) : [])
    await (await import("../clients/equip.js")).equipClient(context, job, plan, client);
}
