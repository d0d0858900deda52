// Some options of a run make its setup put things elsewhere, or leave them out. The layer then lacks those, so it must
// not serve a run or a check without the same options.
import { join } from "node:path";
import type { RunOptions } from "../../format/types.js";
import { chosenVariables } from "../../sandbox/environment.js";
import { existing } from "../../sandbox/existing.js";
import { homeOf } from "../../sandbox/reach.js";
import { isInside } from "../../system/files.js";
import { DOWNLOAD_PLACES } from "../job/downloads.js";

/** Any other variable may differ for each run, or be a token without which a check could not set up at all. */
const VARIABLES =
  /^(HOME|XDG_(CACHE|DATA)_HOME|CARGO_(HOME|TARGET_DIR|BUILD_(TARGET|BUILD)_DIR)|GO(PATH|MODCACHE)|COREPACK_HOME|PLAYWRIGHT_(BROWSERS_PATH|SKIP_BROWSER_DOWNLOAD)|UV_(PYTHON_INSTALL_DIR|PROJECT_ENVIRONMENT)|NODE_ENV)$/;

/** The opened paths that cover a place for downloads or lie in one, and the variables that matter. */
export function diversionsOf(
  host: NodeJS.ProcessEnv,
  { allowRead = [], allowWrite = [], env = [] }: RunOptions,
): string[] {
  const places = DOWNLOAD_PLACES.home.map((path) => join(homeOf(host), path));
  const opened = [...allowRead, ...allowWrite]
    .flatMap(existing)
    .filter((path) => places.some((place) => isInside(place, path) || isInside(path, place)));
  const variables = Object.entries(chosenVariables(host, env)).filter(([name]) => VARIABLES.test(name));
  return [...new Set(opened), ...variables.map((pair) => pair.join("="))].sort();
}
