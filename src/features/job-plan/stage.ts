import { join } from "node:path";
import type { Context } from "../../context/context.js";
import { makeDirectory } from "../../system/files.js";
import { removeInBackground } from "../../system/leavings.js";
import { withScratchPath } from "../../system/scratch.js";
import { tidyUpAll } from "../../system/tidy.js";

/** What lasts as long as one command: a private directory, and whatever must be stopped or released afterwards. */
export interface Stage {
  directory: string;
  /** `release` runs when the stage ends, however it ends. The last one given runs first. */
  defer(release: () => unknown): void;
}

export function withStage<T>({ home }: Context, work: (stage: Stage) => Promise<T>): Promise<T> {
  makeDirectory(home, 0o700);
  // An overlay's work directory must be on the file system of the workspaces.
  return withScratchPath(join(home, "tmp"), async (directory) => {
    makeDirectory(directory, 0o700);
    const deferred: (() => unknown)[] = [];
    try {
      return await work({ directory, defer: (release) => void deferred.unshift(release) });
    } finally {
      await tidyUpAll([...deferred, () => removeInBackground(home, directory)]);
    }
  });
}
