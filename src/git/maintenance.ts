import type { GitConfig } from "./config.js";
import type { Git } from "./run.js";

const GC_AUTO = 6700;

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
