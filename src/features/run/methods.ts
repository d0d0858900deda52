import type { Attachment } from "../../sandbox/launch.js";
import { extras, method } from "../../context/method.js";

/** A command that fails is a result, not an error: see `run.exitStatus`. */
export const run = method({
  summary: "Run a command in a sandboxed view, and collect its work",
  options: "RunOptions",
  result: "RunResult",
  access: "signs",
  extras: extras<Attachment>("stdout", "stderr", "foreground", "signal", "onStart"),
  run: async (context, options, attachment) =>
    (await import("./run.js")).runInView(context, options, attachment),
});
