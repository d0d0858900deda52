// A submodule is read-only wherever it lies, also in a write scope. As in any read-only directory, the places in which
// its own rules ignore files stay open to a build.
import { childOf } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, GITLINK } from "../git/tree.js";
import type { Scope } from "../scope/scope.js";
import { shownFiles, type Sight } from "../workspace/projection.js";
import { ScratchSpace } from "../workspace/scratch-space.js";
import { findSubmodules, sightInside, withClone } from "../workspace/submodules.js";
import { canMount, MAX_SINGLE_FILES } from "./read-only.js";

/** Paths in the view. A submodule that the view lacks stays open, so that the agent can fetch it. */
export async function readOnlyInSubmodules(
  repo: Repository,
  tree: string,
  scope: Scope,
  lock: boolean,
): Promise<string[]> {
  const [directories, files] = [[] as string[], [] as string[]];
  const lockInside = async (sub: Repository, commit: string, inView: string): Promise<void> => {
    const { objects } = sub;
    const top = await objects.treeOf(commit);
    const [sight, scratch] = [sightInside(scope, inView), new ScratchSpace(sub, top)];
    for (const [name, entry] of await objects.tree(top)) {
      if (!canMount(name, entry)) continue;
      const shown = await shownFiles(objects, sight, name, entry, MAX_SINGLE_FILES + 1);
      if (shown.length > 0 && entry.mode === DIRECTORY && !(await scratch.mayLieIn(name)))
        directories.push(childOf(inView, name));
      else
        for (const file of shown)
          if (file.mode !== GITLINK && canMount(file.path, file)) files.push(childOf(inView, file.path));
    }
    await visit(sub, top, sight, inView);
  };
  const visit = async (holder: Repository, top: string, sight: Sight, above: string): Promise<void> => {
    for (const { path, commit, clone } of await findSubmodules(holder, top, sight)) {
      if (!clone) continue;
      if (lock) directories.push(path);
      else await withClone(holder, clone, (sub) => lockInside(sub, commit, childOf(above, path)));
    }
  };
  await visit(repo, tree, scope, "");
  return files.length > MAX_SINGLE_FILES ? directories : [...directories, ...files];
}
