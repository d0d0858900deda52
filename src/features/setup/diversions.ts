// A path that a run opens can make its setup put downloads elsewhere. The layer then lacks those, so it must not serve
// a run or a check that does not open the same.
import { join } from "node:path";
import type { RunOptions } from "../../format/types.js";
import { existing } from "../../sandbox/existing.js";
import { openedPaths } from "../../sandbox/profiles.js";
import { homeOf } from "../../sandbox/reach.js";
import { isInside } from "../../system/files.js";
import { DOWNLOAD_PLACES } from "../job/downloads.js";

/** The opened paths that cover a place for downloads or lie in one. */
export function diversionsOf(host: NodeJS.ProcessEnv, options: RunOptions): string[] {
  const { allowRead, allowWrite } = openedPaths(host, options);
  const places = DOWNLOAD_PLACES.home.map((path) => join(homeOf(host), path));
  const opened = [...allowRead, ...allowWrite]
    .flatMap(existing)
    .filter((path) => places.some((place) => isInside(place, path) || isInside(path, place)));
  return [...new Set(opened)].sort();
}
