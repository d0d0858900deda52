import { writeFileSync } from "node:fs";
import { childOf, directoriesOf, onDisk } from "../../base/paths.js";
import type { Repository } from "../../git/repository.js";
import { ATTRIBUTES_FILE } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { readingsOf, type Reading } from "../../search-index/documents/readings.js";
import { makeDirectory } from "../../system/files.js";
import type { ViewFiles } from "../view/view-files.js";

/**
 * How a workspace's files are read. Its own `.gitattributes` name encodings, as they do when Git collects the work.
 * Only those that have landed choose a `textconv`, since that command runs outside the sandbox.
 */
export async function liveReadings(
  repo: Repository,
  { files, baseTree }: { files: ViewFiles; baseTree: string },
  paths: readonly string[],
): Promise<Map<string, Reading>> {
  const landed = await readingsOf(repo, baseTree, paths);
  const edited = new Map<string, Buffer>();
  for (const directory of ["", ...directoriesOf(paths)]) {
    const path = childOf(directory, ATTRIBUTES_FILE);
    const bytes = files.scope.shows(path) && files.bytes(path);
    if (bytes && repo.objects.hash("blob", bytes) !== (await entryAt(repo.objects, baseTree, path))?.oid)
      edited.set(directory, bytes);
  }
  if (edited.size === 0) return landed;
  // Git reads copies, so that no link in the workspace can lead it elsewhere.
  const current = await repo.withScratch((scratch) => {
    for (const [directory, bytes] of edited) {
      makeDirectory(onDisk(scratch, directory));
      writeFileSync(onDisk(scratch, childOf(directory, ATTRIBUTES_FILE)), bytes);
    }
    return readingsOf(repo, baseTree, paths, scratch);
  });
  return new Map(
    paths.map((path) => [
      path,
      { isFiltered: false, reader: undefined, ...landed.get(path), encoding: current.get(path)?.encoding },
    ]),
  );
}
