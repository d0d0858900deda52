import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeDirectory } from "../system/files.js";
import type { Reach } from "./reach.js";

/** What a sandbox is asked to do, whichever program does it. */
export interface Confinement {
  reach: Reach;
  /** The directory that holds the view, and where the command finds it. */
  source: string;
  place: string;
  /** Paths in the view. */
  readOnly: readonly string[];
  directory: string;
  network: boolean;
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

/** Makes a home directory for the command, with the files that it gets a copy of. */
export function newHome({ reach, stage }: Confinement): string {
  const home = join(stage, "home");
  makeDirectory(home, 0o700);
  for (const name of reach.copies) {
    makeDirectory(dirname(join(home, name)));
    copyFileSync(join(reach.home, name), join(home, name));
  }
  return home;
}

export function newTemporaryDirectory({ stage }: Confinement): string {
  makeDirectory(join(stage, "tmp"));
  return join(stage, "tmp");
}
