// The directory that the command finds as its home. An earlier round may have left anything there, links included.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ancestorsOf } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { isInside, lstat, makeDirectory, readText, remove } from "../system/files.js";
import { removeOwnTree, unlockDirectory } from "../system/trash.js";
import type { Mount } from "./confinement.js";
import type { Reach } from "./reach.js";

/** A login shell reads these after the system's profile, which sets a PATH of its own. */
const LOGIN_PROFILES = [".profile", ".zprofile"];

/** Lists what is only lent to the home directory. It lies beside it, out of the command's reach. */
const loansFile = (directory: string): string => `${directory}.lent`;

/** Whether `path` lies in the private home itself, and not in something that is mounted there. */
export const isInHome = ({ rules, home }: Reach, path: string): boolean =>
  rules.findLast((rule) => isInside(dirname(path), rule.path))?.path === home;

/** Gives the home directory its links, its copies and the command's PATH. */
export function fillHome(directory: string, reach: Reach, searchPath: string): void {
  const { home, copies, links } = reach;
  const write = (path: string, content: string | Buffer): void =>
    replaceInHome(directory, path, (file) => writeFileSync(file, content, { flag: "wx", mode: 0o600 }));
  makeDirectory(directory, 0o700);
  takeBackLoans(directory);
  const ownLinks = links.filter(({ path }) => isInHome(reach, path));
  const loans = [...LOGIN_PROFILES, ...copies, ...ownLinks.map(({ path }) => relative(home, path))];
  writeFileSync(loansFile(directory), loans.join("\0"));
  for (const path of LOGIN_PROFILES) write(path, `export PATH=${shellWord(searchPath)}\n`);
  for (const { path, target } of ownLinks)
    replaceInHome(directory, relative(home, path), (file) => symlinkSync(target, file));
  for (const path of copies) write(path, readFileSync(join(home, path)));
}

/** Bubblewrap makes each mount point, and would follow a link that an earlier round left on the way to it. */
export function clearWayToMounts(directory: string, reach: Reach, mounts: readonly Mount[]): void {
  const sources = [...reach.rules.map(({ path }) => ({ source: path, target: path })), ...mounts];
  for (const { source, target } of sources.filter((mount) => isInHome(reach, mount.target))) {
    const path = relative(reach.home, target);
    makeWay(directory, path);
    const [point, isFile] = [join(directory, path), lstat(source)?.isDirectory() === false];
    if (isFile ? lstat(point)?.isFile() : unlockDirectory(point)) continue;
    removeOwnTree(point);
    // In an overlay, only what we make here covers a link in the layer below.
    if (!mounts.some((each) => each.isPartOfHome && isInside(target, each.target))) continue;
    makeDirectory(isFile ? dirname(point) : point);
    if (isFile) writeFileSync(point, "", { flag: "wx" });
  }
}

/** Leaves only real directories above `path`. Nothing is running in the home directory meanwhile. */
function makeWay(directory: string, path: string): void {
  for (const above of ["", ...ancestorsOf(path).sort()])
    if (!unlockDirectory(join(directory, above))) remove(join(directory, above));
}

function replaceInHome(directory: string, path: string, make: (file: string) => void): void {
  makeWay(directory, path);
  removeOwnTree(join(directory, path));
  makeDirectory(dirname(join(directory, path)));
  make(join(directory, path));
}

/** Takes away all that `fillHome` put there, since a copy may hold a login. It also works after a kill. */
export function takeBackLoans(directory: string): void {
  for (const path of (readText(loansFile(directory)) ?? "").split("\0").filter(Boolean)) {
    makeWay(directory, path);
    removeOwnTree(join(directory, path));
  }
  remove(loansFile(directory));
}
