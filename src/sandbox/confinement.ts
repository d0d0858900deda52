import { join } from "node:path";
import { makeDirectory } from "../system/files.js";
import type { OwnNetwork } from "./network/network.js";
import type { Reach } from "./reach.js";

/** A file or directory of ours, shown to the command at `target`. On macOS it is only opened where it is. */
export interface Mount {
  source: string;
  target: string;
  access: "read" | "write";
  /** An overlay on that directory of the private home. Like the home, it lies under whatever the rules put there. */
  isPartOfHome?: true;
}

/** How a workspace is shown to the command. */
export interface ViewMount {
  /** The directory that holds the whole view once `outer` has run. */
  source: string;
  /** A prefix for the sandbox's command line. It runs in the stage, mounts the view, and then runs the rest of the line. */
  outer: string[];
  /** Paths in the view. */
  readOnly: readonly string[];
  /** Provided paths that are writable whatever lies around them, each with the directory that holds it once `outer` has run. */
  provided: readonly { path: string; source: string }[];
}

/** With "none" the command has only a loopback, and with "host" it shares this machine's network. */
export type Network = "none" | "host" | OwnNetwork;

/** What a sandbox is asked to do, whichever program does it. */
export interface Confinement {
  reach: Reach;
  view: ViewMount;
  /** Where the command starts. */
  directory: string;
  /** The directory that the command finds as its home. */
  home: string;
  /** Unless they are part of the home, they are made after all the rules of `reach`, in this order. */
  mounts: readonly Mount[];
  /** More words for bubblewrap. */
  flags: readonly string[];
  network: Network;
  /** A directory of ours that lasts as long as the command. */
  stage: string;
  host: NodeJS.ProcessEnv;
}

export interface Wrapper {
  /** What goes before the command. */
  words: string[];
  env: NodeJS.ProcessEnv;
  /** A file to give it as descriptor 3. */
  extraInput?: string;
}

/** Where the command finds the files and sockets that git-awbs gives it. */
export const OWN_DIRECTORY = "/run/awbs";

export function newTemporaryDirectory({ stage }: Confinement): string {
  makeDirectory(join(stage, "tmp"));
  return join(stage, "tmp");
}
