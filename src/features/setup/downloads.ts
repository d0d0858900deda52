// What a setup downloads into its home directory. Some tools keep a project's dependencies there, so those are part of
// the layer. The others keep a cache there, with which the next setup need not download the same again.
import { dirname, join } from "node:path";
import { inDirectory } from "../../system/confined.js";
import { copyTree } from "../../system/copy-tree.js";
import { lstat, makeDirectory } from "../../system/files.js";
import { removeOwnTree } from "../../system/trash.js";
import { moveOut } from "./move-out.js";

/** By the directory of a layer that holds them. None of them holds a login or a setting. */
const PLACES = {
  /** Every command gets these. */
  home: [
    ".cargo/registry",
    ".cargo/git",
    "go/pkg/mod",
    ".m2/repository",
    ".local/share/uv/python",
    ".cache/node/corepack",
    ".local/share/pnpm/.tools",
    ".cache/ms-playwright",
  ],
  /** Only a later setup gets these. */
  caches: [
    ".npm/_cacache",
    ".local/share/pnpm/store",
    ".cache/yarn",
    ".yarn/berry/cache",
    ".bun/install/cache",
    ".cache/pip",
    ".cache/uv",
  ],
};

type Kind = keyof typeof PLACES;

export const downloadsOf = (layer: string, kind: Kind = "home"): string => join(layer, kind);

/** `home` is that of a setup which has ended. */
export async function keepDownloads(home: string, layer: string, kind: Kind = "home"): Promise<void> {
  makeDirectory(downloadsOf(layer, kind));
  for (const path of PLACES[kind])
    if (inDirectory(home, path, { create: false }, () => true))
      await moveOut(home, downloadsOf(layer, kind), path);
}

/** They replace those that `home` has. Nothing may be running there, and no link that was left is followed. */
export async function copyDownloads(layer: string, home: string, kind: Kind = "home"): Promise<void> {
  for (const path of PLACES[kind].filter((each) => lstat(join(downloadsOf(layer, kind), each)))) {
    makeDirectory(home, 0o700);
    if (!inDirectory(home, dirname(path), { create: true }, () => true)) continue;
    removeOwnTree(join(home, path));
    await copyTree(join(downloadsOf(layer, kind), path), join(home, path));
  }
}
