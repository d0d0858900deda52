import { basename } from "node:path";
import type { Context } from "../../context/context.js";
import { clientsOf } from "../clients/known.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";

/** Adds the agent clients that the run has a profile for. Without the sandbox they find their own files. */
export async function addClients(context: Context, job: Job, plan: SandboxPlan): Promise<void> {
  if (job.kind !== "run" || job.options.noSandbox) return;
  const clients = clientsOf(job.options);
  for (const client of clients)
    await (await import("../clients/equip.js")).equipClient(context, job, plan, client);
  // Codex's own sandbox masks this directory at every path that the mount table suggests. Our /tmp is a directory of
  // AWBS_HOME, where that would fail, so the directory gets a file system of its own.
  if (basename(plan.command[0]!) === "codex" || clients.some(({ agent }) => agent === "codex"))
    plan.flags.push("--perms", "0700", "--tmpfs", `/tmp/codex-daemon-${process.getuid!()}`);
}
