import { ancestorsOf, onDisk } from "../../base/paths.js";
import { inDirectory } from "../../system/confined.js";
import { makeDirectory } from "../../system/files.js";
import { unlockDirectory } from "../../system/trash.js";
import { moveToTrash } from "../../workspace/dismantle.js";
import { DOWNLOAD_PLACES, downloadsOf, type DownloadKind } from "../job/downloads.js";

/** Moves `path` from under `root` to its place under `layer`. Go, for one, leaves its directories read-only. */
export async function moveOut(root: string, layer: string, path: string): Promise<void> {
  for (const directory of ["", ...ancestorsOf(path).reverse(), path])
    unlockDirectory(onDisk(root, directory));
  await moveToTrash(root, layer, path);
}

/** `home` is that of a setup which has ended. */
export async function keepDownloads(home: string, layer: string, kind: DownloadKind = "home"): Promise<void> {
  makeDirectory(downloadsOf(layer, kind));
  for (const path of DOWNLOAD_PLACES[kind])
    if (inDirectory(home, path, { create: false }, () => true))
      await moveOut(home, downloadsOf(layer, kind), path);
}
