import { readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { lstat, realPath, upFrom } from "../system/files.js";

/** The real path, if there is something there that we can see. */
export function existing(path: string | undefined): string[] {
  try {
    const real = path && isAbsolute(path) && realPath(path);
    return real && lstat(real) ? [real] : [];
  } catch {
    return [];
  }
}

/** Every link that the system follows to reach `path`, which must exist. */
export function linksOnTheWay(path: string): string[] {
  if (realPath(path) === path) return [];
  return upFrom(path).flatMap((named) => {
    if (!lstat(named)?.isSymbolicLink()) return [];
    const link = join(realPath(dirname(named)), basename(named));
    return [link, ...linksOnTheWay(resolve(dirname(link), readlinkSync(link)))];
  });
}
