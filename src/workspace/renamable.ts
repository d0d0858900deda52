// An overlay renames only a directory that lies in its upper layer alone, so a write scope of moderate size is
// copied there.
import { childOf, directoriesOf, isWithin } from "../base/paths.js";
import type { Objects } from "../git/objects.js";
import { DIRECTORY, GITLINK, type TreeFile } from "../git/tree.js";
import type { Scope } from "../scope/scope.js";
import { lstat } from "../system/files.js";

const MAX_COPIED = { files: 5000, bytes: 256 * 1024 ** 2 };

interface Renamable {
  /** The topmost directories to copy. */
  directories: string[];
  /** All the files in them, in Git's order, each with its size in the cache. */
  files: Map<TreeFile, number>;
}

/** What to copy of the view `tree`, whose files `locate` finds in the cache. Undefined when it is too much. */
export async function renamablePart(
  objects: Objects,
  tree: string,
  scope: Scope,
  locate: (path: string) => string | Buffer,
): Promise<Renamable | undefined> {
  const aboveWrites = directoriesOf(scope.writePaths);
  const hasGlobs = scope.rules.writeGlob.length > 0;
  const tops: string[] = [];
  const found: TreeFile[] = [];
  const visit = async (directory: string, oid: string, isInside: boolean): Promise<void> => {
    for (const [name, entry] of await objects.tree(oid)) {
      if (found.length > MAX_COPIED.files) return;
      const path = childOf(directory, name);
      if (entry.mode !== DIRECTORY) {
        if (isInside) found.push({ ...entry, path });
      } else if (isInside || scope.canWriteIn(path)) {
        tops.push(path);
        await visit(path, entry.oid, true);
      } else if (hasGlobs || aboveWrites.has(path)) await visit(path, entry.oid, false);
    }
  };
  await visit("", tree, false);
  if (found.length > MAX_COPIED.files) return undefined;

  // The files of a submodule come from a layer, which a copied directory above it would cover.
  const aboveSubmodules = directoriesOf(found.filter(({ mode }) => mode === GITLINK).map(({ path }) => path));
  const directories: string[] = [];
  for (const path of tops)
    if (!aboveSubmodules.has(path) && !(directories.length > 0 && isWithin(path, directories.at(-1)!)))
      directories.push(path);
  const copied = new Set(tops.filter((path) => !aboveSubmodules.has(path)));
  const files = found
    .filter(({ path }) => copied.has(path.slice(0, path.lastIndexOf("/"))))
    .map((file) => [file, lstat(locate(file.path))?.size ?? 0] as const);
  const bytes = files.reduce((sum, [, size]) => sum + size, 0);
  return bytes > MAX_COPIED.bytes ? undefined : { directories, files: new Map(files) };
}
