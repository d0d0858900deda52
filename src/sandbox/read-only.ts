// Which read-only paths the sandbox makes unwritable. A change to any of them is refused when the work is collected,
// so this only decides how early the command learns of it. A directory in which a build may put ignored files stays open.
import { mapInChunks } from "../base/collections.js";
import { ancestorsOf, childOf, directoriesOf } from "../base/paths.js";
import type { Policy, ScopeRules } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, GITLINK, SYMLINK, type TreeEntry } from "../git/tree.js";
import { Patterns } from "../scope/patterns.js";
import { fromContractPath, Scope } from "../scope/scope.js";
import { PERSONAL_DIRECTORY } from "../workspace/personal-files.js";
import { shownFiles } from "../workspace/projection.js";
import { mayMatchBelow, ScratchSpace } from "../workspace/scratch-space.js";

/** The files of open directories are locked one by one if there are no more than this. Each is a mount. */
export const MAX_SINGLE_FILES = 200;

interface Locking {
  /** The tree of the view's base commit. */
  tree: string;
  rules: ScopeRules;
  policy: Policy;
  /** Lock every read-only directory whole, ignored files or not. */
  lock: boolean;
}

interface Found {
  path: string;
  entry: TreeEntry;
}

/** Paths in the view, none inside another. Those that the policy protects come first, then the shallowest. */
export async function readOnlyPaths(repo: Repository, locking: Locking): Promise<string[]> {
  const { objects } = repo;
  const { tree, rules, policy, lock } = locking;
  const scope = new Scope(rules, policy);
  const protectedByPolicy = new Patterns(policy.readOnly);
  const isProtected = ({ path, entry }: Found): boolean =>
    protectedByPolicy.matches(path, entry.mode === DIRECTORY || entry.mode === GITLINK);
  const scratch = new ScratchSpace(repo, tree);
  const staysOpen = async (found: Found): Promise<boolean> =>
    !lock &&
    !isProtected(found) &&
    (found.entry.mode === GITLINK || (found.entry.mode === DIRECTORY && scratch.mayLieIn(found.path)));
  const cover = await coverOfReadOnly(repo, locking, scope);
  const isOpen = await mapInChunks(cover, staysOpen);
  const [open, locked] = [cover.filter((_, at) => isOpen[at]), cover.filter((_, at) => !isOpen[at])];

  const inOpen: string[] = [];
  for (const { path, entry } of open) {
    if (inOpen.length > MAX_SINGLE_FILES) break;
    const files = await shownFiles(objects, scope, path, entry, MAX_SINGLE_FILES + 1);
    inOpen.push(
      ...files.filter((file) => file.mode !== GITLINK && canMount(file.path, file)).map((file) => file.path),
    );
  }
  const protectedInOpen: string[] = [];
  const findProtected = async (found: Found): Promise<void> => {
    const { path, entry } = found;
    if (!canMount(path, entry)) return;
    if (isProtected(found)) {
      if ((await shownFiles(objects, scope, path, entry, 1)).length > 0) protectedInOpen.push(path);
    } else if (entry.mode === DIRECTORY && scope.reaches(path) && mayMatchBelow(policy.readOnly, path))
      for (const [name, child] of await objects.tree(entry.oid))
        await findProtected({ path: childOf(path, name), entry: child });
  };
  for (const found of open) await findProtected(found);

  const whole = new Set(protectedInOpen);
  const isCovered = (path: string): boolean => [path, ...ancestorsOf(path)].some((each) => whole.has(each));
  return [
    ...locked.filter(isProtected).map(({ path }) => path),
    ...protectedInOpen,
    ...locked.filter((found) => !isProtected(found)).map(({ path }) => path),
    ...(inOpen.length > MAX_SINGLE_FILES ? [] : inOpen.filter((path) => !isCovered(path))),
  ];
}

/** A mount would follow a link, and a name that is not UTF-8 cannot be put on a command line. */
export const canMount = (path: string, { mode }: Pick<TreeEntry, "mode">): boolean =>
  mode !== SYMLINK && path.isWellFormed();

/**
 * The fewest files and directories that cover what a view shows and may not write, shallowest first. A directory
 * in which something may be written is not among them, so that new files can be made there.
 */
async function coverOfReadOnly(
  { objects }: Repository,
  { tree, rules, policy, lock }: Locking,
  scope: Scope,
): Promise<Found[]> {
  const aboveWrites = directoriesOf(scope.writePaths);
  if (!lock) aboveWrites.add(PERSONAL_DIRECTORY);
  const aboveReads = directoriesOf(rules.read.map(fromContractPath));
  const literal = new Scope({ ...rules, readGlob: [], writeGlob: [], hide: [], policyHidden: [] });
  /** The access that all files in the directory share, or "mixed". */
  const accessIn = (directory: string): "read" | "write" | "mixed" => {
    if (aboveWrites.has(directory)) return "mixed";
    const named = literal.access(directory);
    if (named === "write" && policy.readOnly.length > 0 && !scope.canWrite(`${directory}/`)) return "read";
    if (named === "write")
      return mayMatchBelow(policy.readOnly, directory) || aboveReads.has(directory) ? "mixed" : "write";
    return named === "read" || rules.writeGlob.length === 0 || scope.access(`${directory}/`) === "read"
      ? "read"
      : "mixed";
  };
  const found: Found[] = [];
  const queue = [{ directory: "", oid: tree }];
  for (const { directory, oid } of queue) {
    for (const [name, entry] of await objects.tree(oid)) {
      const path = childOf(directory, name);
      if (!canMount(path, entry)) continue;
      const access = entry.mode === DIRECTORY ? accessIn(path) : scope.canWrite(path) ? "write" : "read";
      if (access === "mixed" && scope.reaches(path)) queue.push({ directory: path, oid: entry.oid });
      if (access === "read") found.push({ path, entry });
    }
  }
  const shown = await mapInChunks(found, ({ path, entry }) => shownFiles(objects, scope, path, entry, 1));
  return found.filter((_, at) => shown[at]!.length > 0);
}
