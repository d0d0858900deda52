// The directory that the command finds as its home. An earlier round may have left anything there, links included.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { nameOf, parentOf } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { inDirectory } from "../system/confined.js";
import { isInside, makeDirectory, remove } from "../system/files.js";
import type { Reach } from "./reach.js";

/** A login shell reads these after the system's profile, which sets a PATH of its own. */
const LOGIN_PROFILES = [".profile", ".zprofile"];

/** Whether `path` lies in the private home itself, and not in something that is mounted there. */
export const isInHome = ({ rules, home }: Reach, path: string): boolean =>
  rules.findLast((rule) => isInside(dirname(path), rule.path))?.path === home;

/** Gives the home directory its links, its copies and the command's PATH. */
export function fillHome(directory: string, reach: Reach, searchPath: string): void {
  const { home, copies, links } = reach;
  const write = (path: string, content: string | Buffer): void =>
    replaceInHome(directory, path, (file) => writeFileSync(file, content, { flag: "wx", mode: 0o600 }));
  makeDirectory(directory, 0o700);
  for (const path of LOGIN_PROFILES) write(path, `export PATH=${shellWord(searchPath)}\n`);
  for (const { path, target } of links.filter((link) => isInHome(reach, link.path)))
    replaceInHome(directory, relative(home, path), (file) => symlinkSync(target, file));
  for (const path of copies) write(path, readFileSync(join(home, path)));
}

function replaceInHome(directory: string, path: string, make: (file: string | Buffer) => void): void {
  inDirectory(directory, parentOf(path), { create: true }, (at) => {
    remove(at(nameOf(path)));
    make(at(nameOf(path)));
  });
}

/** Takes the copies away again, since one may hold a login. */
export function removeFromHome(directory: string, paths: readonly string[]): void {
  for (const path of paths)
    inDirectory(directory, parentOf(path), { create: false }, (at) => remove(at(nameOf(path))));
}
