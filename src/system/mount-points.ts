import { isInside, readText } from "./files.js";

/** The mount points at or below the real path `root`. Only Linux tells. */
export function mountPointsIn(root: string): string[] {
  const unescape = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
  return (readText("/proc/self/mountinfo") ?? "")
    .split("\n")
    .map((line) => unescape(line.split(" ")[4] ?? ""))
    .filter((path) => isInside(path, root));
}
