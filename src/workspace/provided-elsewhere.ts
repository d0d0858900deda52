// Outside the sandbox a workspace has a path of its own, while a provided directory may name the user's checkout.
// Its copy must never run or change the code there, so it is pointed at the workspace or, failing that, refused.
import {
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  type Dirent,
} from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { AwbsError } from "../base/errors.js";
import { nameOf, parentOf } from "../base/paths.js";
import { printable } from "../base/text.js";
import * as hints from "../hints/index.js";
import { isInside, lstat, readUntrustedFile } from "../system/files.js";

type Provided = { path: string; source: string };

const MAX_SCRIPT_BYTES = 64 * 1024;

/** The files that mark a directory which works only at the path where it was made. */
const BOUND = new Map([
  ["pyvenv.cfg", "a Python virtual environment"],
  ["conda-meta", "a conda environment"],
  ["CMakeCache.txt", "a CMake build directory"],
  ["meson-private", "a Meson build directory"],
  ["config.status", "a configured build directory"],
]);

function* walk(root: string, directory: string): Generator<{ path: string; entry: Dirent }> {
  if (!lstat(join(root, directory))?.isDirectory()) return;
  for (const entry of readdirSync(join(root, directory), { withFileTypes: true })) {
    const path = join(directory, entry.name);
    yield { path, entry };
    if (entry.isDirectory()) yield* walk(root, path);
  }
}

export function refuseIfBound({ path, source }: Provided): void {
  for (const found of walk(source, "")) {
    const kind = BOUND.get(found.entry.name);
    // A package may have been built where it lies, and is not built again by using it.
    if (!kind || /(^|\/)node_modules\//.test(join(path, found.path))) continue;
    throw new AwbsError(
      "E_USAGE",
      `${printable(join(path, parentOf(found.path)))} cannot be provided: it is ${kind}, and a copy would still use the code in your checkout.`,
      hints.setUpInsteadOfProvide(),
    );
  }
}

/** Points the links in the copy at `path`, and the scripts that package managers put in `.bin`, at the workspace. */
export function pointAtWorkspace(workspace: string, workTree: string, { path, source }: Provided): void {
  for (const found of walk(join(workspace, path), "")) {
    const copy = join(workspace, path, found.path);
    if (found.entry.isSymbolicLink()) {
      const text = readlinkSync(copy);
      const meant = resolve(dirname(join(source, found.path)), text);
      const reached = resolve(dirname(copy), text);
      if (!isInside(reached, workTree) || isInside(reached, workspace)) continue;
      rmSync(copy);
      symlinkSync(isInside(meant, workTree) ? join(workspace, relative(workTree, meant)) : meant, copy);
    } else if (
      nameOf(dirname(copy)) === ".bin" &&
      readUntrustedFile(copy, MAX_SCRIPT_BYTES)?.includes(`${workTree}/`)
    ) {
      const asBytes = (directory: string): string => Buffer.from(`${directory}/`).toString("latin1");
      const script = readFileSync(copy, "latin1");
      if (script.startsWith("#!"))
        writeFileSync(
          copy,
          script.replaceAll(asBytes(workTree), () => asBytes(workspace)),
          "latin1",
        );
    }
  }
}
