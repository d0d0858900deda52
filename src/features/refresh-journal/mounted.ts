// Refreshing a mounted view, whose directory is only the upper layer of an overlay. The next mount has the new view
// under it, so most files need no step. What needs care are the marks by which the overlay notes a deletion.
import { unlinkSync } from "node:fs";
import { ancestorsOf, childOf, directoriesOf, isWithin, nameOf, onDisk, parentOf } from "../../base/paths.js";
import type {
  Contract,
  RefreshJournal,
  RefreshStep,
  ScopeRules,
  WorkspaceRecord,
} from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { asDirectory } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { lstat } from "../../system/files.js";
import { writeDeletionMarks } from "../../workspace/layer-writing.js";
import { readUpper } from "../../workspace/upper.js";
import { blockerAbove } from "./plan.js";

type Upper = NonNullable<WorkspaceRecord["upper"]>;
type UpperSteps = NonNullable<RefreshJournal["upper"]>;

/** Leaves out the writing of each file that will show through from the layers. */
export async function stepsInUpper(
  repo: Repository,
  record: WorkspaceRecord,
  { tree, scope }: { tree: string; scope: ScopeRules },
  steps: readonly RefreshStep[],
): Promise<RefreshStep[]> {
  const { isUntouched } = await readUpper(repo, record, tree, new Scope(scope));
  return steps.filter(({ action, path }) => action !== "write" || !isUntouched(path));
}

/** The mark at `path` or above it, if there is one. No link is followed. */
function markOver(root: string, path: string): string | undefined {
  const first = [path, ...ancestorsOf(path)].findLast((at) => !lstat(onDisk(root, at))?.isDirectory());
  return first !== undefined && lstat(onDisk(root, first))?.isCharacterDevice() ? first : undefined;
}

/** `view` is the tree of the new view, and `gone` are the files that it no longer has. */
export async function planMarks(
  objects: Objects,
  { path: root, upper }: WorkspaceRecord,
  view: string,
  steps: readonly RefreshStep[],
  gone: readonly string[],
): Promise<UpperSteps> {
  const copied = upper?.copied ?? [];
  const hasPlace = async (path: string): Promise<boolean> =>
    copied.includes(path) || !!(await entryAt(objects, view, path));
  const unmark = new Set<string>();
  for (const path of gone) {
    const mark = markOver(root, path);
    if (mark !== undefined && !(await hasPlace(mark))) unmark.add(mark);
  }

  // Writing a file into a deleted directory makes the directory again, and its other files must stay deleted.
  const written = new Set(steps.filter(({ action }) => action !== "delete").map(({ path }) => path));
  const reopened = new Set<string>();
  for (const path of written) {
    const mark = markOver(root, path);
    if (mark === undefined) continue;
    unmark.add(mark);
    for (const above of ancestorsOf(path)) if (isWithin(above, mark)) reopened.add(above);
  }
  const mark: string[] = [];
  for (const directory of reopened) {
    if (copied.some((top) => isWithin(directory, top))) continue;
    for (const name of (await objects.tree(asDirectory(await entryAt(objects, view, directory)))).keys()) {
      const path = childOf(directory, name);
      if (!reopened.has(path) && !written.has(path)) mark.push(path);
    }
  }

  const keep: string[] = [];
  const deleted = steps.filter(({ action }) => action === "delete").map(({ path }) => path);
  for (const path of [...deleted, ...directoriesOf(deleted)]) if (await hasPlace(path)) keep.push(path);
  return { unmark: [...unmark], mark, keep };
}

export function removeMarks(root: string, { unmark }: UpperSteps): void {
  for (const path of unmark) {
    inDirectory(root, parentOf(path), { create: false }, (at) => {
      if (lstat(at(nameOf(path)))?.isCharacterDevice()) unlinkSync(at(nameOf(path)));
    });
  }
}

export const addMarks = (repo: Repository, root: string, { mark }: UpperSteps): Promise<void> =>
  writeDeletionMarks(
    repo,
    root,
    mark.filter((path) => !blockerAbove(root, path) && !lstat(onDisk(root, path))),
  );

/** A path that was granted for writing still lies in the layers, where a directory cannot be renamed. */
export function upperAfter(upper: Upper, { baseCommit }: Contract): Upper {
  const isGrant = upper.bases.at(-1) === baseCommit;
  return {
    ...upper,
    bases: [...new Set([...upper.bases, baseCommit])],
    isRenamable: upper.isRenamable && !isGrant,
  };
}
