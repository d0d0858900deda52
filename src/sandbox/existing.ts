import { isAbsolute } from "node:path";
import { lstat, realPath } from "../system/files.js";

/** The real path, if there is something there that we can see. */
export function existing(path: string | undefined): string[] {
  try {
    return path && isAbsolute(path) && lstat(realPath(path)) ? [realPath(path)] : [];
  } catch {
    return [];
  }
}
