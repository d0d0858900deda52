// What bringing a workspace to another commit would do. It only reads, and follows no link.
import type { Stats } from "node:fs";
import { ancestorsOf, byPath, childOf, directoriesOf, isWithin, onDisk } from "../../base/paths.js";
import type { FileVersion, RefreshStep, WorkspaceRecord } from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import { GITLINK, sameEntry, type TreeFile } from "../../git/tree.js";
import type { FileChange, FileEdit } from "../../git/tree-walk.js";
import { inDirectory } from "../../system/confined.js";
import { listDirectory, lstat } from "../../system/files.js";
import type { ScannedEdits } from "../../workspace/edits.js";
import type { Upper } from "../../workspace/upper.js";

/** On the coarsest clock, an edit this soon after another may leave a file's stamp as it was. */
const TICK_MS = 2000;

export interface Overlap extends FileChange {
  /** The workspace's version, if it has one that could be collected. */
  ours: FileVersion | null;
  /** What is in the way: the path itself, or a file or link above it. */
  blocker: string;
  expected: RefreshStep["expected"];
}

export interface RefreshPlan {
  /** From what the workspace began with, or landed, to the new commit. */
  incoming: FileChange[];
  /** The deletions come first. */
  steps: RefreshStep[];
  overlaps: Overlap[];
  displaced: string[];
  /** The new baseline, with the stamps that still hold. */
  entries: IndexEntry[];
}

interface RefreshInput {
  record: WorkspaceRecord;
  baseline: readonly IndexEntry[];
  /** What the view landed, at the paths that the workspace had it. */
  landed: readonly FileEdit[];
  /** The files of the new view, sorted by path. */
  files: readonly TreeFile[];
  /** Finds the edits in a part of the workspace. */
  look: (part: Upper) => Promise<ScannedEdits>;
}

/** The files of a new view, with the stamps of those that it shares with the old one. */
export function carryStamps(
  baseline: ReadonlyMap<string, IndexEntry>,
  files: readonly TreeFile[],
): IndexEntry[] {
  return files.map((file) => {
    const earlier = baseline.get(file.path);
    const { path, mode, oid } = file;
    return { path, mode, oid, stamp: sameEntry(earlier, file) ? earlier?.stamp : undefined };
  });
}

/** Just `paths` of a workspace, so that a refresh costs in proportion to what comes in. */
function partWith(root: string, baseline: ReadonlyMap<string, IndexEntry>, paths: readonly string[]): Upper {
  const above = directoriesOf(paths);
  const named = new Set([...above, ...paths]);
  const directories: Upper["directories"] = new Map();
  for (const directory of ["", ...above]) {
    // Where letter case does not count, only a listing tells "Notes" from "notes".
    const all = inDirectory(root, directory, { create: false }, (at) => listDirectory(at("."))) ?? [];
    directories.set(directory, {
      names: all.filter((name) => named.has(childOf(directory, name))),
      isEmpty: false,
    });
  }
  return {
    baseline: [...named].flatMap((path) => baseline.get(path) ?? []),
    directories,
    isUntouched: () => false,
  };
}

/** An overlay marks a deleted file with a device, which is in the way of nothing. */
function statsAt(root: string, path: string): Stats | undefined {
  const stats = lstat(onDisk(root, path));
  return stats?.isCharacterDevice() ? undefined : stats;
}

/** The topmost thing above `path` that is there and is no directory. */
export const blockerAbove = (root: string, path: string): string | undefined =>
  ancestorsOf(path).findLast((above) => statsAt(root, above)?.isDirectory() === false);

export async function planRefresh({
  record,
  landed,
  files,
  look,
  ...input
}: RefreshInput): Promise<RefreshPlan> {
  const baseline = new Map(input.baseline.map((entry) => [entry.path, entry]));
  const entries = carryStamps(baseline, files);
  const theirs = new Map(entries.map((entry) => [entry.path, entry]));
  const concerned = new Set([
    ...[...entries.filter(({ stamp }) => !stamp), ...landed].map(({ path }) => path),
    ...[...baseline.keys()].filter((path) => !theirs.has(path)),
  ]);
  const added = new Set(record.uncollected);
  const isAdded = (path: string): boolean => [path, ...ancestorsOf(path)].some((above) => added.has(above));
  const scannedAt = Date.now();
  const scan = await look(
    partWith(
      record.path,
      baseline,
      [...concerned].filter((path) => !isAdded(path)),
    ),
  );
  const withEdits = (edits: readonly FileEdit[]): ((path: string) => FileVersion | null) => {
    const edited = new Map(edits.map(({ path, after }) => [path, after]));
    return (path) => (edited.has(path) ? edited.get(path) : baseline.get(path)) ?? null;
  };
  const [common, ours] = [withEdits(landed), withEdits(scan.edits)];
  const expectedAt = (path: string): RefreshStep["expected"] => {
    const stamp =
      ours(path) && ours(path)!.mode !== GITLINK && (scan.suspects.get(path) ?? baseline.get(path)?.stamp);
    return stamp ? { ctimeMs: stamp.ctimeMs, ino: stamp.ino, size: stamp.size } : null;
  };

  const incoming: FileChange[] = [];
  for (const path of concerned) {
    const [before, after] = [common(path), theirs.get(path) ?? null];
    if (!sameEntry(before, after)) incoming.push({ path, before, after });
  }
  const needed = incoming
    .sort(byPath)
    .filter(
      ({ path, after }) =>
        !sameEntry(ours(path), after) && !(after?.mode === GITLINK && ours(path)?.mode === GITLINK),
    );
  const isUntouched = ({ path, before }: FileChange): boolean => sameEntry(ours(path), before);
  const steps = needed
    .filter((change) => !change.after && isUntouched(change))
    .map(({ path }): RefreshStep => ({ path, action: "delete", expected: expectedAt(path) }));

  const displaced = displacedAdditions(record.uncollected, needed);
  const isFree = freedBy(record.path, steps, displaced);
  const overlaps: Overlap[] = [];
  for (const change of needed) {
    const { path, after } = change;
    if (!after && isUntouched(change)) continue;
    const expected = expectedAt(path);
    const place = (!expected && blockerAbove(record.path, path)) || path;
    if (isUntouched(change) && (expected || isFree(place))) steps.push({ path, action: "write", expected });
    else overlaps.push({ ...change, ours: ours(path), blocker: place, expected });
  }

  for (const [path, seen] of scan.suspects) {
    const entry = theirs.get(path);
    if (entry && sameEntry(ours(path), entry) && seen.ctimeMs < scannedAt - TICK_MS) entry.stamp = seen;
  }
  return { incoming, steps, overlaps, displaced, entries };
}

function displacedAdditions(additions: readonly string[], changes: readonly FileChange[]): string[] {
  const arriving = new Set(changes.filter(({ after }) => after).map(({ path }) => path));
  const above = directoriesOf(arriving);
  return additions.filter(
    (path) => above.has(path) || [path, ...ancestorsOf(path)].some((taken) => arriving.has(taken)),
  );
}

/** Whether nothing but directories will be left at a path. Going by inode also serves where letter case does not count. */
function freedBy(
  root: string,
  deletions: readonly RefreshStep[],
  displaced: readonly string[],
): (path: string) => boolean {
  const leaving = new Set(deletions.map(({ expected }) => expected && expected.ino >>> 0));
  const isFree = (path: string): boolean => {
    const stats = statsAt(root, path);
    if (!stats || displaced.some((addition) => isWithin(path, addition))) return true;
    if (!stats.isDirectory()) return leaving.has(stats.ino >>> 0);
    return listDirectory(onDisk(root, path)).every((name) => isFree(childOf(path, name)));
  };
  return isFree;
}
