// Which local files stand in the way of moving a work tree forward.
import { ancestorsOf, childOf, directoriesOf, onDisk, splitNul } from "../base/paths.js";
import type { FileMode, FileVersion } from "../format/types.js";
import { hashFiles } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import { GITLINK, sameEntry, type TreeFile } from "../git/tree.js";
import type { FileChange } from "../git/tree-walk.js";
import { gitIn, type WorkTree } from "../git/worktrees.js";
import { listDirectory, lstat } from "../system/files.js";

export interface Diagnosis {
  /** Paths that both the user and the incoming commit changed. */
  overlaps: (FileChange & { staged: FileVersion | null })[];
  /** The user's files where an incoming directory or file needs the place. */
  inTheWay: string[];
  /** Files with nothing to lose, which Git will accept once its index has seen them. */
  harmless: string[];
  /** Changes that the index already has, as after `commit`. Whatever is on disk there is the user's, and stays. */
  alreadyStaged: FileChange[];
}

/** Git overwrites an ignored file without a word, so anything where a new file goes needs a closer look. */
export function occupiesNewPaths({ path: root }: WorkTree, changes: readonly FileChange[]): boolean {
  const added = changes.filter(({ before }) => !before || before.mode === GITLINK).map(({ path }) => path);
  return added.some((path) => lstat(onDisk(root, path))) || blockedDirectories(root, added).size > 0;
}

function blockedDirectories(root: string, paths: readonly string[]): Set<string> {
  return new Set(
    [...directoriesOf(paths)].filter((directory) => lstat(onDisk(root, directory))?.isDirectory() === false),
  );
}

function filesBelow(root: string, directory: string): string[] {
  return listDirectory(onDisk(root, directory)).flatMap((name) => {
    const path = childOf(directory, name);
    return lstat(onDisk(root, path))?.isDirectory() && name !== ".git" ? filesBelow(root, path) : [path];
  });
}

async function readIndex(repo: Repository, workTree: WorkTree): Promise<Map<string, TreeFile>> {
  const { stdout } = await gitIn(repo, workTree).run(["ls-files", "--stage", "-z"]);
  const files = splitNul(stdout).map((line): TreeFile => {
    const tab = line.indexOf("\t");
    const [mode, oid] = line.slice(0, tab).split(" ");
    return { path: line.slice(tab + 1), mode: mode as FileMode, oid: oid! };
  });
  return new Map(files.map((file) => [file.path, file]));
}

export async function findObstacles(
  repo: Repository,
  workTree: WorkTree,
  incoming: readonly FileChange[],
): Promise<Diagnosis> {
  const root = workTree.path;
  const index = await readIndex(repo, workTree);
  const isStaged = ({ path, after }: FileChange): boolean => sameEntry(index.get(path) ?? null, after);
  const changes = incoming.filter((change) => !isStaged(change));
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const blocked = blockedDirectories(
    root,
    changes.map(({ path }) => path),
  );
  const inTheWay = new Set<string>();
  const present: string[] = [];
  for (const { path, after } of changes) {
    const blocker = ancestorsOf(path).findLast((directory) => blocked.has(directory));
    const stats = blocker ? undefined : lstat(onDisk(root, path));
    if (stats?.isFile() || stats?.isSymbolicLink()) present.push(path);
    else if (after && blocker) inTheWay.add(blocker);
    else if (after && stats && after.mode !== GITLINK) {
      for (const below of stats.isDirectory() ? filesBelow(root, path) : [path]) inTheWay.add(below);
    }
  }
  const known = present.flatMap((path) => index.get(path) ?? []);
  const hashed = await hashFiles(repo, root, present, { known, store: false });
  const onDiskNow = new Map(hashed.map((file) => [file.path, file]));
  const diagnosis: Diagnosis = {
    overlaps: [],
    inTheWay: [...inTheWay].filter((path) => !deleted.has(path)),
    harmless: [],
    alreadyStaged: incoming.filter(isStaged),
  };
  for (const change of changes) {
    const [staged, file] = [index.get(change.path) ?? null, onDiskNow.get(change.path)];
    const isEither = (version: FileVersion | null): boolean =>
      sameEntry(version, change.before) || sameEntry(version, change.after);
    if (!isEither(staged) || (file && !isEither(file))) diagnosis.overlaps.push({ ...change, staged });
    else if (file) diagnosis.harmless.push(change.path);
  }
  return diagnosis;
}
