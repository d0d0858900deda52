// Lets `git awbs` work inside a run's sandbox, for that run's view alone.
import { renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { SandboxedCaller } from "../../context/sandboxed-caller.js";
import { PIPE, VIEW_DIRECTORY, VIEW_DIRECTORY_VARIABLE } from "../../rpc/view-protocol.js";
import { serveView } from "../../rpc/view-server.js";
import { commandProcess } from "../../sandbox/command-process.js";
import { OWN_DIRECTORY, type ViewMount } from "../../sandbox/confinement.js";
import { allowedVariables } from "../../sandbox/environment.js";
import { makeDirectory } from "../../system/files.js";
import { packagePath } from "../../system/package.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import { makePipes } from "./pipes.js";
import { answerCall } from "./view-calls.js";

/** What the command needs of this installation. */
const PACKAGE_PARTS = ["bin", "dist/bundle", "package.json"];

export async function addViewSocket(context: Context, job: Job, plan: SandboxPlan): Promise<void> {
  const { kind, options, record, stage } = job;
  if (kind !== "run" || options.noSandbox) return;
  const { env } = context.repo;
  /** Returns where the command finds `source`. On macOS that is where it lies. */
  const show = (source: string, target: string): string => {
    plan.mounts.push({ source, target, access: "read" });
    return process.platform === "linux" ? target : source;
  };
  const [served, programs] = [join(stage.directory, "served"), join(stage.directory, "programs")];
  for (const directory of [served, programs]) makeDirectory(directory);
  const [bin] = PACKAGE_PARTS.map((part) => show(packagePath(part), join(OWN_DIRECTORY, "package", part)));
  const launcher = [
    "#!/bin/sh",
    `export ${VIEW_DIRECTORY_VARIABLE}=${shellWord(show(served, VIEW_DIRECTORY))}`,
    `exec ${shellWord(process.execPath)} ${shellWord(join(bin!, "git-awbs"))} "$@"\n`,
  ];
  writeFileSync(join(programs, "git-awbs"), launcher.join("\n"), { mode: 0o755 });
  const path = plan.env.PATH ?? allowedVariables(env).PATH;
  plan.env.PATH = [show(programs, join(OWN_DIRECTORY, "bin")), path].join(delimiter);

  await makePipes(context, stage);
  renameSync(join(stage.directory, PIPE), join(served, PIPE));
  const places = { inside: plan.place, outside: record.path };
  const stop = await serveView(served, (call) => {
    const sandboxed = callerIn(plan.view!, stage.directory);
    return answerCall({ ...context, controllerToken: undefined, sandboxed }, places, call);
  });
  let stopped: Promise<void> | undefined;
  const stopOnce = (): Promise<void> => (stopped ??= stop());
  plan.afterwards.push(stopOnce);
  stage.defer(stopOnce);
}

/** A mounted view exists only in the namespace of the process that started the sandbox, which the command cannot see. */
function callerIn({ source, outer }: ViewMount, stage: string): SandboxedCaller {
  return { files: outer.length === 0 ? source : `/proc/${commandProcess(stage)}/root${source}` };
}
