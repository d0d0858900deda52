// Which view each directory is. Nothing inside a workspace has a say in that.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { printable } from "../base/text.js";
import { readRecordFile, writeRecordFile } from "../format/record-file.js";
import type { WorkspaceRecord } from "../format/types.js";
import { parseIndex, type IndexEntry } from "../git/index-file.js";
import { localDirectoryOf, type Repository } from "../git/repository.js";
import {
  directoryIdentity,
  ifPresent,
  listDirectory,
  realPath,
  remove,
  replaceFile,
  upFrom,
} from "../system/files.js";
import { pidOf, processState } from "../system/process-identity.js";
import { readManifest } from "./manifest.js";

/** A workspace must not be changed under the command that `run` started in it. */
export function requireNoRunner({ path, runner }: WorkspaceRecord): void {
  if (!runner || processState(runner) !== "running") return;
  throw new AwbsError(
    "E_LOCKED",
    `A command is running in ${printable(path)}.`,
    `Wait for \`git awbs run\` (process ${pidOf(runner)}) to end, or stop it.`,
  );
}

const recordsIn = (localDirectory: string): string => join(localDirectory, "workspaces");

const recordFile = (records: string, path: string): string => join(records, `${sha256(path)}.json`);

const readRecord = (file: string): WorkspaceRecord | undefined =>
  readRecordFile(
    "WorkspaceRecord",
    file,
    "Delete it, make a new view with `git awbs view create`, and copy the work there.",
  );

/** Whether the database at `commonDir`, which need not be open, made a workspace of the directory `path`. */
export function isWorkspaceOf(commonDir: string, path: string): boolean {
  const record = readRecord(recordFile(recordsIn(localDirectoryOf(commonDir)), path));
  return record !== undefined && record.identity === directoryIdentity(path);
}

export class Registry {
  private readonly directory: string;
  /** The baseline last used. A view's baseline never changes, and the next call is likely to want the same. */
  private latest: { viewId: string; entries: readonly IndexEntry[] } | undefined;

  constructor(private readonly repo: Repository) {
    this.directory = recordsIn(repo.localDirectory);
  }

  /** The record filed under exactly this real path, whatever is there now. */
  filedAt(path: string): WorkspaceRecord | undefined {
    return readRecord(this.fileFor(path));
  }

  /** The workspace that is the directory `path`, following it if it was renamed. */
  find(path: string): WorkspaceRecord | undefined {
    const identity = directoryIdentity(path);
    const filed = this.filedAt(path);
    if (!identity || filed?.identity === identity) return identity ? filed : undefined;
    const moved = identity.endsWith(":0")
      ? undefined
      : this.all().find((record) => record.identity === identity);
    if (moved) return this.refile(moved, path);
    // A directory that was replaced by a copy of itself is still that workspace; an unrelated one is not.
    return filed && readManifest(path)?.viewId === filed.viewId ? filed : undefined;
  }

  /** The workspace that is, or holds, `directory`. */
  require(directory: string): WorkspaceRecord {
    const [path, ...above] = upFrom(realPath(directory));
    const holder =
      directoryIdentity(path!) &&
      above.find((candidate) => this.filedAt(candidate) ?? readManifest(candidate));
    const record = this.find(path!) ?? (holder ? this.find(holder) : undefined);
    if (record) return record;
    throw new AwbsError(
      "E_WORKSPACE",
      `${printable(directory)} is not a workspace of this database.`,
      "`git awbs view list` shows the workspaces. A copy of one is not one: copy its files into the original.",
    );
  }

  /** Damaged records are left out, so that one cannot hide the others. */
  all(): WorkspaceRecord[] {
    return listDirectory(this.directory).flatMap((name) => {
      try {
        return (name.endsWith(".json") && readRecord(join(this.directory, name))) || [];
      } catch (error) {
        if (error instanceof AwbsError) return [];
        throw error;
      }
    });
  }

  save(record: WorkspaceRecord): void {
    writeRecordFile(this.fileFor(record.path), record);
  }

  forget({ path, viewId }: WorkspaceRecord): void {
    remove(this.fileFor(path));
    this.forgetBaseline(viewId);
    remove(this.refreshDirectory(viewId));
  }

  /** Deletes what interrupted commands left for views that no record names. Call it under the write lock. */
  forgetOrphans(): void {
    const known = new Set(this.all().map(({ viewId }) => viewId));
    for (const directory of [this.baselineFile(""), this.refreshDirectory("")])
      for (const name of listDirectory(directory))
        if (!known.has(name) && !name.startsWith(".")) remove(join(directory, name));
  }

  /** Holds the journal and the files of a refresh of this view, while one is under way. */
  refreshDirectory(viewId: string): string {
    return join(this.repo.localDirectory, "refreshes", viewId);
  }

  /** Keeps the files that the view began with, and their stamps, as a Git index. It only saves time. */
  saveBaseline(viewId: string, index: Buffer, entries: IndexEntry[]): void {
    replaceFile(this.baselineFile(viewId), index);
    this.latest = { viewId, entries };
  }

  baseline(viewId: string): readonly IndexEntry[] | undefined {
    if (this.latest?.viewId !== viewId) {
      const index = ifPresent(() => readFileSync(this.baselineFile(viewId)));
      const entries = index && parseIndex(this.repo.objects.format, index);
      this.latest = entries && { viewId, entries };
    }
    return this.latest?.entries;
  }

  forgetBaseline(viewId: string): void {
    remove(this.baselineFile(viewId));
  }

  private refile(record: WorkspaceRecord, path: string): WorkspaceRecord {
    const moved = { ...record, path };
    this.save(moved);
    remove(this.fileFor(record.path));
    return moved;
  }

  private fileFor(path: string): string {
    return recordFile(this.directory, path);
  }

  private baselineFile(viewId: string): string {
    return join(this.repo.localDirectory, "cache", "baselines", viewId);
  }
}
