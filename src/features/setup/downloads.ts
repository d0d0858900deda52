// Some tools keep a project's dependencies in the home directory. Those are part of the layer too.
import { dirname, join } from "node:path";
import { inDirectory } from "../../system/confined.js";
import { copyTree } from "../../system/copy-tree.js";
import { lstat, makeDirectory } from "../../system/files.js";
import { removeOwnTree } from "../../system/trash.js";
import { moveOut } from "./move-out.js";

/** None of them holds a login or a setting. */
const STORES = [
  ".cargo/registry",
  ".cargo/git",
  "go/pkg/mod",
  ".m2/repository",
  ".local/share/uv/python",
  ".cache/node/corepack",
  ".local/share/pnpm/.tools",
  ".cache/ms-playwright",
];

export const downloadsOf = (layer: string): string => join(layer, "home");

/** `home` is that of a setup which has ended. */
export async function keepDownloads(home: string, layer: string): Promise<void> {
  makeDirectory(downloadsOf(layer));
  for (const path of STORES)
    if (inDirectory(home, path, { create: false }, () => true)) await moveOut(home, downloadsOf(layer), path);
}

/** They replace the stores that `home` has. Nothing may be running there, and no link that was left is followed. */
export async function copyDownloads(layer: string, home: string): Promise<void> {
  for (const path of STORES.filter((each) => lstat(join(downloadsOf(layer), each)))) {
    makeDirectory(home, 0o700);
    if (!inDirectory(home, dirname(path), { create: true }, () => true)) continue;
    removeOwnTree(join(home, path));
    await copyTree(join(downloadsOf(layer), path), join(home, path));
  }
}
