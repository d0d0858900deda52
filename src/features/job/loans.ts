// A profile lends the private home copies of files that may hold a login. They must go even if the run is killed.
import { spawn } from "node:child_process";
import type { Context } from "../../context/context.js";
import { takeBackLoans } from "../../sandbox/private-home.js";
import { packagePath } from "../../system/package.js";
import { processName } from "../../system/process-identity.js";
import type { Job } from "../job-plan/job.js";
import type { Loan } from "./loan-collector.js";

/** Takes back what the job's home is lent when the stage ends, or when this process does. */
export function secureLoans(context: Context, job: Job, copies: readonly string[]): void {
  if (job.kind === "run" && copies.length > 0) job.stage.defer(startWatcher(context, job));
  job.stage.defer(() => takeBackLoans(job.home));
}

/** A shell waits for a line from this process, and starts the collector if none can come. Returns what sends the line. */
function startWatcher({ repo, home: stateHome }: Context, { record, home, stage }: Job): () => void {
  const loan: Loan = {
    gitDir: repo.gitDir,
    stateHome,
    workspace: record.path,
    runner: processName(),
    home,
    stage: stage.directory,
  };
  const collector = [
    process.execPath,
    packagePath("dist/features/job/loan-collector.js"),
    JSON.stringify(loan),
  ];
  const watcher = spawn("/bin/sh", ["-c", 'read -r line || exec "$@"', "sh", ...collector], {
    cwd: "/",
    env: repo.env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => undefined).unref();
  watcher.stdin.on("error", () => undefined);
  return () => void watcher.stdin.end("\n");
}
