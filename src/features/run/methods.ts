import type { RunOptions, RunResult } from "../../format/types.js";
import type { Attachment } from "../../sandbox/launch.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { prepareToSign } from "../../context/signing.js";

/**
 * Runs a command in a new view, collects its work, lands it if asked, and removes the workspace. A command that
 * fails is a result, not an error: see `run.exitStatus`.
 */
export async function run(context: Context, given: RunOptions & Attachment): Promise<RunResult> {
  const { stdout, stderr, foreground, signal, onStart, ...rest } = { ...given };
  const checked = method("RunOptions", async (_, options) => {
    prepareToSign(context);
    const { runInView } = await import("./run.js");
    return runInView(context, options, { stdout, stderr, foreground, signal, onStart });
  });
  return checked(context, rest);
}
