// What an agent has done inside submodules. None of it can land, but an edit there must be reported, while build output
// and a `git submodule update` must not spoil the changeset.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { getOrCreate } from "../base/collections.js";
import { ancestorsOf, childOf, onDisk } from "../base/paths.js";
import type { PathReason, WorkspaceRecord } from "../format/types.js";
import { hashFiles, ruleFilesAbove } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import {
  asDirectory,
  asFile,
  ATTRIBUTES_FILE,
  GITLINK,
  isRegular,
  sameEntry,
  type TreeFile,
} from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { Scope } from "../scope/scope.js";
import { ifInReach, listDirectory, lstat } from "../system/files.js";
import { IgnoreRules } from "./ignore-rules.js";
import { shownFiles } from "./projection.js";
import { findSubmodules, sightInside, withClone } from "./submodules.js";
import { uneditedFiles } from "./unedited.js";

/** With it, the submodule's ignore rules count as its commit has them. */
const READ_ONLY = new Scope({ read: ["."], write: [], readGlob: [], writeGlob: [], hide: [] });

/** `paths` are the submodules whose directories are in the workspace. */
export async function submoduleViolations(
  repo: Repository,
  { path: root, addedAt = 0, mounted }: Pick<WorkspaceRecord, "path" | "addedAt" | "mounted">,
  baseTree: string,
  scope: Scope,
  paths: readonly string[],
): Promise<PathReason[]> {
  const isTouched = ({ ctimeMs }: Stats): boolean => !!mounted || ctimeMs >= addedAt + 1;
  const [touched, hidden] = [new Map<string, string[]>(), [] as PathReason[]];
  const thinned = new Map<string, Thinned>();
  for (const path of paths) {
    const found = lookBelow(join(root, path), isTouched);
    const directories = mounted || !lstat(onDisk(root, `${path}/.git`)) ? [] : found.directories;
    if (directories.length + found.marks.length > 0) thinned.set(path, { directories, marks: found.marks });
    for (const file of found.files) {
      // Comparing it with the hidden file would confirm a guess at that.
      if (scope.hides(childOf(path, file))) hidden.push(violation(path, file));
      else getOrCreate(touched, path, () => []).push(file);
    }
  }
  return [
    ...hidden,
    ...(await violationsIn(repo, root, baseTree, touched)),
    ...(await deletionsIn(repo, root, baseTree, scope, thinned)),
  ];
}

const violation = (submodule: string, file: string): PathReason => ({
  path: childOf(submodule, file),
  reason: `inside the submodule ${submodule}`,
});

/** Where a file may have been deleted. */
interface Thinned {
  /** In a copied view, the directories that have changed. */
  directories: string[];
  /** In a mounted view, the paths that the overlay marks as deleted. */
  marks: string[];
}

function lookBelow(root: string, wanted: (stats: Stats) => boolean): Thinned & { files: string[] } {
  const found = { files: [] as string[], directories: [] as string[], marks: [] as string[] };
  const visit = (path: string): void => {
    const stats = ifInReach(
      () => lstat(onDisk(root, path)),
      () => undefined,
    );
    if (stats?.isDirectory()) {
      if (wanted(stats)) found.directories.push(path);
      for (const name of listDirectory(onDisk(root, path))) if (name !== ".git") visit(childOf(path, name));
    } else if (stats?.isCharacterDevice()) found.marks.push(path);
    else if ((stats?.isFile() || stats?.isSymbolicLink()) && wanted(stats)) found.files.push(path);
  };
  visit("");
  return found;
}

/** A deleted directory is one violation. */
async function deletionsIn(
  repo: Repository,
  root: string,
  tree: string,
  scope: Scope,
  thinned: ReadonlyMap<string, Thinned>,
): Promise<PathReason[]> {
  const violations: PathReason[] = [];
  for (const { path, clone, commit } of thinned.size > 0 ? await findSubmodules(repo, tree, scope) : []) {
    if (!clone || !thinned.has(path)) continue;
    const { directories, marks } = thinned.get(path)!;
    await withClone(repo, clone, async ({ objects }) => {
      const [top, absent] = [await objects.treeOf(commit), [...marks]];
      for (const directory of directories) {
        const oid = directory === "" ? top : asDirectory(await entryAt(objects, top, directory));
        const present = new Set(listDirectory(onDisk(root, childOf(path, directory))));
        for (const name of (await objects.tree(oid)).keys())
          if (!present.has(name)) absent.push(childOf(directory, name));
      }
      for (const gone of absent) {
        const entry = await entryAt(objects, top, gone);
        const shown = entry ? await shownFiles(objects, sightInside(scope, path), gone, entry, 1) : [];
        if (shown.some(({ mode }) => mode !== GITLINK)) violations.push(violation(path, gone));
      }
    });
  }
  return violations;
}

/** `touched` gives the files that may have changed in each submodule of `tree`. */
async function violationsIn(
  repo: Repository,
  root: string,
  tree: string,
  touched: ReadonlyMap<string, string[]>,
): Promise<PathReason[]> {
  if (touched.size === 0) return [];
  const submodules = await findSubmodules(repo, tree, READ_ONLY);
  const violations: PathReason[][] = [];
  for (const [path, files] of touched) {
    const { clone, commit } = submodules.find((submodule) => submodule.path === path) ?? {};
    // The agent has cloned one that the view lacked. There is nothing to compare it with.
    if (!clone && lstat(onDisk(root, `${path}/.git`))) continue;
    const edited = clone
      ? await withClone(repo, clone, (sub) => editedIn(sub, join(root, path), commit!, files))
      : files;
    violations.push(edited.map((file) => violation(path, file)));
  }
  return violations.flat();
}

async function editedIn(
  sub: Repository,
  root: string,
  commit: string,
  files: readonly string[],
): Promise<string[]> {
  const { objects } = sub;
  const tree = await objects.treeOf(commit);
  const rules = new IgnoreRules(sub, root, tree, READ_ONLY);
  const [edited, tracked, nested] = [
    [] as string[],
    new Map<string, TreeFile>(),
    new Map<string, string[]>(),
  ];
  for (const path of files) {
    const entry = asFile(await entryAt(objects, tree, path));
    const holder = entry ? undefined : await submoduleAbove(sub, tree, path);
    if (holder) getOrCreate(nested, holder, () => []).push(path.slice(holder.length + 1));
    else if (entry) tracked.set(path, { ...entry, path });
    else if (!(await rules.ignores(path, false))) edited.push(path);
  }
  const attributes = await ruleFilesAbove(objects, tree, ATTRIBUTES_FILE, tracked.keys());
  const known = [...attributes, ...tracked.values()];
  const hashed = await hashFiles(sub, root, [...tracked.keys()], { known, store: false });
  const differing = hashed.filter((file) => !sameEntry(file, tracked.get(file.path)));
  const doubts = differing
    .filter((file) => isRegular(file) && file.mode === tracked.get(file.path)!.mode)
    .map(({ path, oid: added }) => ({ ...tracked.get(path)!, added }));
  const unedited = await uneditedFiles(sub, root, tree, doubts);
  const changed = [
    ...differing.filter(({ path }) => !unedited.has(path)),
    ...(await violationsIn(sub, root, tree, nested)),
  ];
  return [...edited, ...changed.map(({ path }) => path)];
}

async function submoduleAbove(
  { objects }: Repository,
  tree: string,
  path: string,
): Promise<string | undefined> {
  for (const above of ancestorsOf(path))
    if ((await entryAt(objects, tree, above))?.mode === GITLINK) return above;
  return undefined;
}
