// What an agent has done inside submodules. None of it can land, but an edit there must be reported, while build output
// and a `git submodule update` must not spoil the changeset.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { getOrCreate } from "../base/collections.js";
import { ancestorsOf, childOf, onDisk } from "../base/paths.js";
import type { PathReason, WorkspaceRecord } from "../format/types.js";
import { ATTRIBUTES_FILE, hashFiles, ruleFilesAbove } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import { asFile, GITLINK, isRegular, sameEntry, type TreeFile } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { Scope } from "../scope/scope.js";
import { ifInReach, listDirectory, lstat } from "../system/files.js";
import { IgnoreRules } from "./ignore-rules.js";
import { findSubmodules, withClone } from "./submodules.js";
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
  for (const path of paths) {
    for (const file of filesBelow(join(root, path), isTouched)) {
      // Comparing it with the hidden file would confirm a guess at that.
      if (scope.hides(childOf(path, file))) hidden.push(violation(path, file));
      else getOrCreate(touched, path, () => []).push(file);
    }
  }
  return [...hidden, ...(await violationsIn(repo, root, baseTree, touched))];
}

const violation = (submodule: string, file: string): PathReason => ({
  path: childOf(submodule, file),
  reason: `inside the submodule ${submodule}`,
});

function filesBelow(root: string, wanted: (stats: Stats) => boolean, directory = ""): string[] {
  return listDirectory(onDisk(root, directory)).flatMap((name) => {
    const path = childOf(directory, name);
    const stats = ifInReach(
      () => lstat(onDisk(root, path)),
      () => undefined,
    );
    if (!stats || name === ".git") return [];
    if (stats.isDirectory()) return filesBelow(root, wanted, path);
    return (stats.isFile() || stats.isSymbolicLink()) && wanted(stats) ? [path] : [];
  });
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
