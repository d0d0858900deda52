// Finding and signalling a started command. Its shell writes its id to the file `pid` in the stage.
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import { readText } from "../system/files.js";

const idIn = (stage: string, file: string): number | undefined =>
  Number(readText(join(stage, file))) || undefined;

/** The process that became the sandbox, or the command where there is none. */
export const commandProcess = (stage: string): number | undefined => idIn(stage, "pid");

/** Signals the command's process group. False if it has not started yet. */
export function signalCommand(stage: string, name: NodeJS.Signals): boolean {
  const group = idIn(stage, "group") ?? commandProcess(stage);
  if (!group || group <= 1) return false;
  try {
    process.kill(-group, name);
  } catch (error) {
    // It has ended already.
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
  return true;
}

/** A file about a process on Linux. Undefined elsewhere, and once the process has ended. */
function processFile(pid: number | "self", name: string): string | undefined {
  try {
    return readText(`/proc/${pid}/${name}`);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EACCES")) return undefined;
    throw error;
  }
}

/** The fields of /proc/PID/stat that follow the program's name. */
const statusOf = (pid: number | "self"): string[] =>
  processFile(pid, "stat")
    ?.replace(/^.*\) /s, "")
    .split(" ") ?? [];

const isStopped = (pid: number | undefined): boolean => !!pid && statusOf(pid)[0] === "T";

/** Whether the command is stopped while its group runs on. The bubblewrap around it does not pass that on. */
export function hasStoppedAlone(stage: string): boolean {
  // Asked first, because a group that is still stopped may be continued at any instant.
  if (isStopped(idIn(stage, "group"))) return false;
  let pid = commandProcess(stage);
  while (pid && processFile(pid, "comm") === "bwrap\n")
    pid = Number.parseInt(processFile(pid, `task/${pid}/children`) ?? "");
  return isStopped(pid);
}

/** False when the user's shell has put this process in the background. */
export function holdsTerminal(): boolean {
  const [, , group, , , foregroundGroup] = statusOf("self");
  return group === foregroundGroup || foregroundGroup === "-1";
}
