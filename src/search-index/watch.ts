// File events only say when to look. What has happened is always read from Git or the workspace.
import { join, relative } from "node:path";
import { isWithin } from "../base/paths.js";
import type { Repository } from "../git/repository.js";

/** Longer than the time for which chokidar drops further changes of a file that it has just reported. */
const SETTLE_MS = 60;
/** Network file systems send no events, and a machine can run out of watches. */
const POLL_MS = 3000;

export interface Watch {
  /** Resolves once nothing is watched or running any more. */
  close(): Promise<void>;
}

/** `isClosed` says whether the watch has been closed since the look began. */
export type Look = (isClosed: () => boolean) => Promise<void>;

/** Runs `look` at once, and again after changes under `root` that `matters` accepts; never twice at a time. */
async function watchPaths(root: string, matters: (path: string) => boolean, look: Look): Promise<Watch> {
  const { watch } = await import("chokidar");
  let timer: NodeJS.Timeout | undefined;
  let looking: Promise<void> | undefined;
  let [changed, closed] = [false, false];

  const schedule = (delay: number): void => {
    clearTimeout(timer);
    if (!closed) timer = setTimeout(lookNow, delay);
  };
  function lookNow(): void {
    const started = performance.now();
    changed = false;
    looking = look(() => closed).finally(() => {
      looking = undefined;
      schedule(changed ? SETTLE_MS : POLL_MS + 10 * (performance.now() - started));
    });
  }
  const notice = (): void => {
    if (!changed && !looking) schedule(SETTLE_MS);
    changed = true;
  };

  const ignored = (path: string): boolean => !matters(relative(root, path));
  const watcher = watch(root, { ignored, ignoreInitial: true, followSymlinks: false, atomic: false });
  watcher.on("all", notice).on("ready", notice).on("error", notice);
  lookNow();
  return {
    async close() {
      closed = true;
      clearTimeout(timer);
      await Promise.all([watcher.close(), looking]);
    },
  };
}

/** Git replaces ref files and removes their directories, so they are watched from above. */
export function watchRefs(repo: Repository, refs: readonly string[], look: Look): Promise<Watch> {
  const places = [...refs.map((ref) => join(ref, ".")), "packed-refs", "reftable/tables.list"];
  const matters = (path: string): boolean =>
    !path.endsWith(".lock") && places.some((place) => isWithin(place, path) || isWithin(path, place));
  return watchPaths(repo.commonDir, matters, look);
}

export const watchFiles = (workspace: string, look: Look): Promise<Watch> =>
  watchPaths(workspace, (path) => !isWithin(path, ".git"), look);
