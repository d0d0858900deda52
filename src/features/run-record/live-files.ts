import { readlinkSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import type { WorkspaceRecord } from "../../format/types.js";
import { commandProcess } from "../../sandbox/command-process.js";
import { ifPresent, listDirectory } from "../../system/files.js";
import { processState } from "../../system/process-identity.js";
import { MOUNT_POINT } from "../../workspace/overlay.js";

/**
 * Where this process can reach a view that a running command has mounted. An overlay does not notice what is written
 * to its upper directory behind its back, so files must go in through the mount.
 */
export function liveFiles({ home }: Context, { path, mounted, runner }: WorkspaceRecord): string | undefined {
  if (!mounted || !runner || processState(runner) !== "running") return undefined;
  const stages = listDirectory(join(home, "tmp")).filter((name) => name.startsWith(`${runner}.`));
  for (const stage of stages.map((name) => join(home, "tmp", name))) {
    if (ifPresent(() => readlinkSync(join(stage, `${MOUNT_POINT}-upper`))) !== path) continue;
    const files = `/proc/${commandProcess(stage)}/root${join(stage, MOUNT_POINT)}`;
    if (listDirectory(files).length > 0) return files;
  }
  return undefined;
}
