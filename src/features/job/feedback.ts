import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import { OWN_DIRECTORY } from "../../sandbox/confinement.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";

/** Gives a run that goes on with earlier work the file that `$AWBS_FEEDBACK` names. */
export async function addFeedback(context: Context, job: Job, plan: SandboxPlan): Promise<void> {
  const { kind, options, record, manifest, stage } = job;
  if (kind !== "run" || (options.resume === undefined && record.from === undefined)) return;
  const { feedbackFor } = await import("../prospects/feedback.js");
  const source = join(stage.directory, "feedback.md");
  writeFileSync(source, (await feedbackFor(context, record, manifest)) ?? "# Feedback\n\nThere is none.\n");
  const target = join(OWN_DIRECTORY, "feedback.md");
  plan.mounts.push({ source, target, access: "read" });
  plan.env.AWBS_FEEDBACK = options.noSandbox || process.platform !== "linux" ? source : target;
}
