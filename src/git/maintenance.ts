import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeeds } from "../base/errors.js";
import { lstat } from "../system/files.js";
import { share } from "../system/sharing.js";
import type { GitConfig } from "./config.js";
import type { Git } from "./run.js";

const GC_AUTO = 6700;
const MOST_LOOSE_REFS = 200;
const PAUSE_MS = 5000;

/** True at most once in a few seconds, for all processes together. */
export function isMaintenanceDue(localDirectory: string): boolean {
  const stamp = join(localDirectory, "maintained");
  if (Math.abs(Date.now() - (lstat(stamp)?.mtimeMs ?? 0)) < PAUSE_MS) return false;
  // The write that asks for maintenance has happened, and a full disk must not make it look failed.
  succeeds(() => {
    writeFileSync(stamp, "");
    share(stamp);
  });
  return true;
}

/**
 * Starts Git's automatic upkeep in the background. Any warning of that gc is kept in `gc.log`, which turns
 * automatic gc off for a day, so these settings remove the causes of a warning that are ours.
 */
export function startMaintenance(git: Git, config: GitConfig): void {
  const usesGraph = config.isOn("core.commitgraph", true);
  const threshold = config.integer("gc.auto") ?? GC_AUTO;
  git.detach(["maintenance", "run", "--auto", "--quiet"], {
    config: [
      // Git 2.39 warns when it is to write a commit-graph that it may not read.
      usesGraph ? "core.commitGraph=true" : "gc.writeCommitGraph=false",
      // A landed changeset is unreachable, and gc warns when many such objects stay loose. These pack them.
      "gc.cruftPacks=true",
      "maintenance.loose-objects.enabled=true",
      `maintenance.loose-objects.auto=${Math.max(0, Math.ceil(threshold / 2))}`,
    ],
  });
}

/**
 * Each view and changeset has a ref. When the user's gc packs them, Git starts our hook twice for each one that is
 * still loose. So they are packed here as they pile up, where no hook runs.
 */
export function packPiledRefs(git: Git, config: GitConfig, commonDir: string): void {
  try {
    if (readdirSync(join(commonDir, "refs/awbs"), { recursive: true }).length <= MOST_LOOSE_REFS) return;
  } catch {
    // The refs are in a reftable, or a gc is just removing their directories.
    return;
  }
  if (config.isOn("gc.packrefs", true)) git.detach(["pack-refs", "--all"]);
}
