// What a setup downloads into its home directory. Some tools keep a project's dependencies there, so those are part of
// the layer. The others keep a cache there, with which the next setup need not download the same again.
import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../context/context.js";
import type { WorkspaceRecord } from "../../format/types.js";
import { isInHome } from "../../sandbox/private-home.js";
import { inDirectory } from "../../system/confined.js";
import { copyTree } from "../../system/copy-tree.js";
import { lstat, makeDirectory } from "../../system/files.js";
import { removeOwnTree } from "../../system/trash.js";
import type { Additions } from "../../workspace/additions.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";

/** By the directory of a layer that holds them. None of them holds a login or a setting. */
export const DOWNLOAD_PLACES = {
  /** Every command gets these. Their parents are mounted, so no parent may lie in another. */
  home: [
    ".cargo/registry",
    ".cargo/git",
    "go/pkg/mod",
    ".m2/repository",
    ".local/share/uv/python",
    ".cache/node",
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

/** In a layer's `home`, it says where the crates came from. Without it Cargo would not look for them there. */
export const CARGO_SETTINGS = ".cargo/config.toml";

export type DownloadKind = keyof typeof DOWNLOAD_PLACES;

export const downloadsOf = (layer: string, kind: DownloadKind = "home"): string => join(layer, kind);

const placesIn = (layer: string, kind: DownloadKind = "home"): string[] =>
  DOWNLOAD_PLACES[kind].filter((path) => lstat(join(downloadsOf(layer, kind), path)));

export const hasDownloads = ({ layer }: Additions): boolean =>
  !!layer && placesIn(dirname(layer.root)).length > 0;

/** False if a link or a file is in the way. Nothing may be running in `home`. */
function clearPlace(home: string, path: string): boolean {
  makeDirectory(home, 0o700);
  if (!inDirectory(home, dirname(path), { create: true }, () => true)) return false;
  removeOwnTree(join(home, path));
  return true;
}

/** They replace those that `home` has. */
export async function copyDownloads(layer: string, home: string, kind: DownloadKind = "home"): Promise<void> {
  for (const path of placesIn(layer, kind))
    if (clearPlace(home, path)) await copyTree(join(downloadsOf(layer, kind), path), join(home, path));
}

/** For the home of a workspace that has just got `layer`. With a mounted view, each command mounts them instead. */
export async function giveDownloads(
  layer: string,
  home: string,
  { mounted }: WorkspaceRecord,
): Promise<void> {
  const settings = join(downloadsOf(layer), CARGO_SETTINGS);
  const hasCrates = lstat(dirname(settings));
  if (hasCrates && clearPlace(home, CARGO_SETTINGS) && lstat(settings))
    copyFileSync(settings, join(home, CARGO_SETTINGS));
  if (!mounted) return copyDownloads(layer, home);
  for (const path of placesIn(layer)) clearPlace(home, path);
}

/**
 * A registry of crates has tens of thousands of files, so it is in an overlay, whose changes go to the private home.
 * Tools clean up by removing the directory itself, and a mount point cannot be removed, so the overlay is its parent.
 */
export function mountDownloads(_: Context, { record, home, stage }: Job, plan: SandboxPlan): void {
  if (record.upper?.setup === undefined) return;
  const layer = dirname(record.upper.setup);
  plan.checks.push(({ reach }) => {
    // What the user has opened of their own home covers the others.
    const places = placesIn(layer).filter((path) => isInHome(reach, join(reach.home, path)));
    for (const path of new Set(places.map((place) => dirname(place)))) {
      const [name, target] = [`download${plan.overlays.length}`, join(reach.home, path)];
      plan.overlays.push({ name, layers: [join(downloadsOf(layer), path)], upper: join(home, path) });
      plan.mounts.push({ source: join(stage.directory, name), target, access: "write", isPartOfHome: true });
    }
  });
}
