// Carries out a refresh that has been signed. It can be run again after a crash at any point, and it replaces
// no file that has changed since the refresh was planned.
import { rmdirSync, unlinkSync, writeFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { ancestorsOf, byPath, nameOf, onDisk, parentOf } from "../../base/paths.js";
import type {
  Contract,
  RefreshJournal,
  RefreshStep,
  ViewManifest,
  WorkspaceConflict,
  WorkspaceRecord,
} from "../../format/types.js";
import { encodeIndex, sameStamp, type IndexEntry } from "../../git/index-file.js";
import type { Repository } from "../../git/repository.js";
import type { FileEdit } from "../../git/tree-walk.js";
import { inDirectory, moveIn, type At } from "../../system/confined.js";
import { listDirectory, lstat, readUntrustedFile, remove } from "../../system/files.js";
import { newTrashDirectory } from "../../system/trash.js";
import { readGitFile } from "../../workspace/agent-git.js";
import { NO_FILE_NOTE, noteFor, unresolved } from "../../workspace/conflicts.js";
import { moveToTrash } from "../../workspace/dismantle.js";
import { baselineOf } from "../../workspace/edits.js";
import { replaceManifest } from "../../workspace/manifest.js";
import { advanceOwnRepository, type OwnIndex } from "../../workspace/own-branch.js";
import type { Registry } from "../../workspace/registry.js";
import { settleStamps, withoutStaleStamps } from "../../workspace/stamps.js";
import { withEntries } from "../../workspace/view-objects.js";
import { addMarks, removeMarks, upperAfter } from "./mounted.js";
import { blockerAbove, carryStamps } from "./plan.js";
import { placeSubmodule } from "./submodules.js";

/** The parts of a view's refresh directory. */
export const refreshParts = (
  directory: string,
): Record<"journal" | "files" | "git" | "submodules", string> => ({
  journal: join(directory, "journal.json"),
  files: join(directory, "files"),
  git: join(directory, "git"),
  submodules: join(directory, "submodules"),
});

interface Successor {
  contract: Contract;
  manifest: ViewManifest;
  journal: RefreshJournal;
  /** Its baseline, unless that was lost with the process that planned it. */
  entries: IndexEntry[] | undefined;
  /** Where a running command has the view mounted, if one has. */
  live: string | undefined;
}

/** Call it under the write lock. Returns the record of the successor. */
export async function finishRefresh(
  repo: Repository,
  registry: Registry,
  record: WorkspaceRecord,
  { contract, manifest, journal, entries: planned, live }: Successor,
): Promise<WorkspaceRecord> {
  const root = live ?? record.path;
  const marks = live ? undefined : journal.upper;
  const directory = registry.refreshDirectory(record.viewId);
  const parts = refreshParts(directory);
  await setAside(repo, root, journal.displaced, join(directory, "set-aside"));
  if (marks) removeMarks(root, marks);
  const kept = new Set(marks?.keep);
  const stamps = new Map<string, Stats>();
  const conflicts = new Map(
    [...(record.conflicts ?? []), ...journal.conflicts].map((found) => [found.path, found]),
  );
  const notes = new Set(journal.conflicts.map(({ note }) => note));
  for (const step of journal.steps) {
    const done = step.action === "delete" ? deleteFile(root, step, kept) : putFile(root, parts.files, step);
    if (typeof done === "object" && step.action === "write") stamps.set(step.path, done);
    if (!done && !notes.has(step.path)) conflicts.set(step.path, noteLateEdit(root, parts.files, step.path));
  }
  if (marks) await addMarks(repo, root, marks);
  for (const path of journal.submodules ?? []) placeSubmodule(root, parts.submodules, path);
  // As in a new view, what lies above a write path is there.
  for (const path of contract.scope.write)
    inDirectory(root, parentOf(path), { create: true }, () => undefined);

  const files =
    planned ??
    carryStamps(
      new Map(registry.baseline(record.viewId)?.map((entry) => [entry.path, entry])),
      await baselineOf(repo, registry, contract),
    );
  if (stamps.size > 0) {
    for (const entry of files) entry.stamp = stamps.get(entry.path) ?? entry.stamp;
    await settleStamps(root, files);
  }
  // The baseline of a mounted view lists only the files that were copied into its directory.
  const entries = record.mounted ? files.filter(({ stamp }) => stamp) : files;
  const baseline = encodeIndex(repo.objects.format, entries);
  if (record.git !== "none") {
    const index = await nextIndex(repo, registry, { record, root, contract, journal, entries, baseline });
    await advanceOwnRepository(repo, root, { staged: parts.git, tree: journal.tree, contract, index });
  }
  registry.saveBaseline(contract.viewId, baseline, entries);
  replaceManifest(root, manifest, directory);
  const successor: WorkspaceRecord = {
    ...record,
    viewId: contract.viewId,
    uncollected: [
      ...record.uncollected.filter((path) => !journal.displaced.includes(path)),
      ...(journal.submodules ?? []),
    ],
    conflicts: unresolved(root, [...conflicts.values()]),
    ...(record.upper && { upper: upperAfter(record.upper, contract) }),
  };
  registry.save(successor);
  registry.forgetBaseline(record.viewId);
  remove(directory);
  return successor;
}

interface Indexing extends Pick<Successor, "contract" | "journal"> {
  record: WorkspaceRecord;
  root: string;
  /** The successor's baseline, as entries and as an index. */
  entries: IndexEntry[];
  baseline: Buffer;
}

async function nextIndex(
  repo: Repository,
  registry: Registry,
  { record, root, contract, journal, entries, baseline }: Indexing,
): Promise<OwnIndex | undefined> {
  if (record.mounted && !journal.indexed) return undefined;
  // With the time of the index that it replaces, Git doubts the same stamps as before, so no file need be looked at.
  const isUnused = !journal.indexed && registry.isBaseline(record.viewId, readGitFile(root, "index"));
  if (isUnused) return { content: baseline, time: lstat(join(root, ".git/index"))?.mtime };
  const current = withoutStaleStamps(root, entries);
  const all = record.mounted
    ? carryStamps(
        new Map(current.map((entry) => [entry.path, entry])),
        await baselineOf(repo, registry, contract),
      )
    : current;
  const ofView = journal.indexed ? withEntries(all, journal.indexed) : all;
  return { content: encodeIndex(repo.objects.format, withStaged(ofView, journal.staged ?? [])) };
}

/** A staged entry has no stamp, so Git compares it with the file. */
function withStaged(entries: IndexEntry[], staged: readonly FileEdit[]): IndexEntry[] {
  if (staged.length === 0) return entries;
  const paths = new Set(staged.map(({ path }) => path));
  const added = staged.flatMap(({ path, after }) => (after ? { path, ...after } : []));
  return [...entries.filter(({ path }) => !paths.has(path)), ...added].sort(byPath);
}

/** `mark` says that this was done, after which those paths hold tracked files. */
async function setAside(
  repo: Repository,
  root: string,
  paths: readonly string[],
  mark: string,
): Promise<void> {
  if (paths.length === 0 || lstat(mark)) return;
  const trash = newTrashDirectory(repo.localDirectory, "refresh");
  for (const path of paths.filter((path) => !blockerAbove(root, path) && lstat(onDisk(root, path)))) {
    await moveToTrash(root, trash, path);
    inDirectory(root, parentOf(path), { create: false }, (at) => remove(at(nameOf(path))));
  }
  writeFileSync(mark, "");
}

const isExpected = (expected: RefreshStep["expected"], stats: Stats): boolean =>
  expected !== null && sameStamp({ ...stats, ...expected }, stats);

/** False when the file has changed meanwhile. Directories that it leaves empty go too, as in Git, but for those `kept`. */
function deleteFile(root: string, { path, expected }: RefreshStep, kept: ReadonlySet<string>): boolean {
  const done = inDirectory(root, parentOf(path), { create: false }, (at) => {
    const stats = lstat(at(nameOf(path)));
    if (!stats || stats.isDirectory() || stats.isCharacterDevice()) return true;
    if (!isExpected(expected, stats)) return false;
    unlinkSync(at(nameOf(path)));
    return true;
  });
  for (const directory of [path, ...ancestorsOf(path)]) {
    if (
      kept.has(directory) ||
      !inDirectory(root, parentOf(directory), { create: false }, (at) => removeEmpty(at, nameOf(directory)))
    )
      break;
  }
  return done ?? true;
}

function removeEmpty(at: At, name: string): boolean {
  try {
    rmdirSync(at(name));
  } catch (error) {
    if (hasCode(error, "ENOTEMPTY", "EEXIST", "ENOTDIR")) return false;
    if (!hasCode(error, "ENOENT")) throw error;
  }
  return true;
}

/** Removes a directory that holds only directories. */
function clearDirectory(root: string, path: string): void {
  const names = inDirectory(root, path, { create: false }, (at) => listDirectory(at(".")));
  for (const name of names ?? []) clearDirectory(root, `${path}/${name}`);
  if (names) inDirectory(root, parentOf(path), { create: false }, (at) => removeEmpty(at, nameOf(path)));
}

/** The stamp of the new file; true if an earlier try put it there; false when something else has taken its place. */
function putFile(root: string, stage: string, { path, expected }: RefreshStep): Stats | boolean {
  const source = onDisk(stage, path);
  if (!lstat(source)) return true;
  if (!expected) clearDirectory(root, path);
  const done = inDirectory(root, parentOf(path), { create: true }, (at) => {
    const name = nameOf(path);
    const stats = lstat(at(name));
    if (stats ? isExpected(expected, stats) : !expected) return moveIn(source, at, name);
    const [staged, present] = [source, at(name)].map((file) => readUntrustedFile(file, LIMITS.recordBytes));
    return !!staged && !!present && staged.equals(present);
  });
  return done ?? false;
}

/** The workspace's edit stays. The staged file stays too, so that a second try finds the conflict again. */
function noteLateEdit(root: string, stage: string, path: string): WorkspaceConflict {
  const note = noteFor(blockerAbove(root, path) ?? path);
  const content = readUntrustedFile(onDisk(stage, path), LIMITS.recordBytes) ?? NO_FILE_NOTE;
  inDirectory(root, parentOf(note), { create: true }, (at) => {
    if (!lstat(at(nameOf(note)))) writeFileSync(at(nameOf(note)), content, { flag: "wx" });
  });
  return { path, note };
}
