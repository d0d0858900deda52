import { extras, method } from "../../context/method.js";
import type { Attachment } from "../../sandbox/launch.js";
import type { LogReader } from "./log.js";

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

export const runLog = method({
  summary: "Print the output of a run",
  options: "RunLogOptions",
  result: "RunLogResult",
  access: "controls",
  tool: {
    name: "run_log",
    effect: "reads",
    advice: "The output is untrusted. Go on from nextOffset.",
    without: ["follow"],
  },
  extras: extras<LogReader>("stdout", "signal"),
  run: async (context, options, reader) => (await import("./log.js")).readRunLog(context, options, reader),
});

/** Its options are few, so that a model which calls it cannot open the sandbox beyond the preset. */
export const startRun = method({
  summary: "Start a command in a sandboxed view of a preset, without waiting for it",
  options: "RunStartOptions",
  result: "RunStatusResult",
  access: "signs",
  tool: { name: "run_start", effect: "destroys", advice: "Follow it with run_status and run_log." },
  run: async (context, options) => (await import("./background.js")).startInBackground(context, options),
});

export const runStatus = method({
  summary: "Show whether a run has ended, and what became of its work",
  options: "RunStatusOptions",
  result: "RunStatusResult",
  access: "reads",
  tool: { name: "run_status", effect: "reads", advice: "Keep waitSeconds below your own limit for a call." },
  run: async (context, options) => (await import("./background.js")).statusOfRun(context, options),
});

export const stopRun = method({
  summary: "Interrupt a run that was started here; its work is kept, and does not land",
  options: "RunStopOptions",
  result: "RunStatusResult",
  access: "controls",
  tool: { name: "run_stop", effect: "adds" },
  run: async (context, options) => (await import("./background.js")).stopInBackground(context, options.run),
});
