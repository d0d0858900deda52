// One command in one workspace. A run, a setup and a check are all jobs.
import type { ErrorReport, RunOptions, ViewManifest, WorkspaceRecord } from "../../format/types.js";
import type { Mount, Network, ViewMount } from "../../sandbox/confinement.js";
import type { Openings } from "../../sandbox/profiles.js";
import type { Reach } from "../../sandbox/reach.js";
import type { Overlay } from "../../workspace/overlay.js";
import type { Stage } from "./stage.js";

export type JobOptions = RunOptions & { command: string[] };

export interface Job {
  /** Only a "run" has a view in the ledger, and an agent at work. */
  kind: "run" | "setup" | "check";
  options: JobOptions;
  /** The workspace. It need not be in the registry. */
  record: WorkspaceRecord;
  manifest: ViewManifest;
  /** The directory of the repository in which the command starts, if the view has it. */
  prefix: string;
  /** The directory that the command finds as its home. */
  home: string;
  stage: Stage;
}

/** The sandbox of a job while it is being planned. Each feature adds what it needs. */
export interface SandboxPlan {
  /** Where the command finds the top of its view. */
  readonly place: string;
  command: string[];
  /** The paths and variables of this machine that the command gets. */
  openings: Openings;
  /** Variables to set. The user's `--env` overrides them. */
  env: NodeJS.ProcessEnv;
  mounts: Mount[];
  /** They appear in the stage along with a mounted view, so `mounts` can name them. */
  overlays: (Overlay & { upper: string })[];
  /** More words for bubblewrap. */
  flags: string[];
  /** Lines of shell text that run inside the sandbox before the command. */
  prelude: string[];
  network: Network;
  /** How the view is shown. It is known once every feature has been added. */
  view?: ViewMount;
  /** Each looks at the finished plan, and may add warnings. */
  checks: ((sandbox: { reach: Reach; env: NodeJS.ProcessEnv }) => unknown)[];
  /** Sentences that tell the user, before the command starts, what was chosen for them. */
  notices: string[];
  /** Each runs once the command has ended, before its work is collected. */
  afterwards: (() => unknown)[];
  /** They go into the result. `afterwards` may add more. */
  warnings: ErrorReport[];
}
