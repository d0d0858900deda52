import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { lstat, realPath } from "../system/files.js";

/** The real path, if there is something there that we can see. */
export function existing(path: string | undefined): string[] {
  try {
    return path && isAbsolute(path) && existsSync(path) ? [realpathSync.native(path)] : [];
  } catch {
    return [];
  }
}

/** Every link that the system follows to reach `path`, which must exist. */
export function linksOnTheWay(path: string): string[] {
  if (realPath(path) === path) return [];
  const [above, parent] = [linksOnTheWay(dirname(path)), realPath(dirname(path))];
  const link = join(parent, basename(path));
  if (!lstat(link)?.isSymbolicLink()) return above;
  return [...above, link, ...linksOnTheWay(resolve(parent, readlinkSync(link)))];
}
