import { ancestorsOf, onDisk } from "../../base/paths.js";
import { unlockDirectory } from "../../system/trash.js";
import { moveToTrash } from "../../workspace/dismantle.js";

/** Moves `path` from under `root` to its place under `layer`. Go, for one, leaves its directories read-only. */
export async function moveOut(root: string, layer: string, path: string): Promise<void> {
  for (const directory of ["", ...ancestorsOf(path).reverse(), path])
    unlockDirectory(onDisk(root, directory));
  await moveToTrash(root, layer, path);
}
