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
