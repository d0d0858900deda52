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
import * as hints from "../hints/index.js";
import {
  directoryIdentity,
  ifPresent,
  listDirectory,
  lstat,
  realPath,
  remove,
  replaceFile,
  upFrom,
} from "../system/files.js";
import { isAlive, startBeating, stopBeating } from "../system/heartbeat.js";
import { homeDirectory } from "../system/home.js";
import { pidOf, processName } from "../system/process-identity.js";
import { ifAllowed } from "../system/trash.js";
import { readManifest } from "./manifest.js";
import { relocate } from "./relocation.js";

const recordsIn = (localDirectory: string): string => join(localDirectory, "workspaces");

const recordFile = (records: string, path: string): string => join(records, `${sha256(path)}.json`);

const readRecord = (file: string): WorkspaceRecord | undefined =>
  readRecordFile("WorkspaceRecord", file, hints.replaceDamagedRecord());

/** Whether the database at `commonDir`, which need not be open, made a workspace of the directory `path`. */
export function isWorkspaceOf(commonDir: string, path: string): boolean {
  const record = readRecord(recordFile(recordsIn(localDirectoryOf(commonDir)), path));
  return record !== undefined && record.identity === directoryIdentity(path);
}

const claims = (commonDir: string, path: string): boolean =>
  !!ifAllowed(() => lstat(recordFile(recordsIn(localDirectoryOf(commonDir)), path)));

export class Registry {
  private readonly directory: string;
  private readonly making = new Set<string>();
  /** The baseline last used. A view's baseline never changes, and the next call is likely to want the same. */
  private latest: { viewId: string; entries: readonly IndexEntry[] } | undefined;

  constructor(
    private readonly repo: Repository,
    readonly home = homeDirectory(repo.env),
  ) {
    this.directory = recordsIn(repo.localDirectory);
  }

  /** The record filed under exactly this real path, whatever is there now. */
  filedAt(path: string): WorkspaceRecord | undefined {
    const record = this.read(this.fileFor(path));
    return record?.path === path ? record : undefined;
  }

  /** The workspace that is the directory `path`, following it if it was renamed. */
  find(path: string): WorkspaceRecord | undefined {
    const identity = directoryIdentity(path);
    const filed = this.filedAt(path);
    if (!identity || filed?.identity === identity) return identity ? filed : undefined;
    const all = this.all();
    const moved = all.find(
      (record) => record.identity === identity && (record.path === path || !identity.endsWith(":0")),
    );
    if (moved) return this.refile(moved, path);
    const viewId = readManifest(path)?.viewId;
    // A directory that was replaced by a copy of itself is still that workspace; an unrelated one is not.
    if (filed) return viewId === filed.viewId ? filed : undefined;
    // A repository that was restored elsewhere may be shown where a workspace that it misses has gone.
    const missed = all.find((record) => record.viewId === viewId && record.database !== this.repo.commonDir);
    return missed && !directoryIdentity(missed.path) ? this.refile(missed, path) : undefined;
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
      hints.useOriginalWorkspace(),
    );
  }

  /** Damaged records are left out, so that one cannot hide the others. */
  all(): WorkspaceRecord[] {
    return listDirectory(this.directory).flatMap((name) => {
      try {
        return (name.endsWith(".json") && this.read(join(this.directory, name))) || [];
      } catch (error) {
        if (error instanceof AwbsError) return [];
        throw error;
      }
    });
  }

  save(record: WorkspaceRecord): void {
    const file = this.fileFor(record.path);
    writeRecordFile(file, { ...record, database: this.repo.commonDir });
    if (record.runner === processName()) startBeating(file);
    else if (!this.making.has(file)) stopBeating(file);
  }

  /** Shows other containers that this process is at work on `record`, until the returned function is called. */
  beginMaking({ path }: WorkspaceRecord): () => void {
    const file = this.fileFor(path);
    this.making.add(file);
    startBeating(file);
    return () => {
      this.making.delete(file);
      if (this.filedAt(path)?.runner !== processName()) stopBeating(file);
    };
  }

  /** Whether the record's `runner` or `creator` lives. To be sure of one in another container can take seconds. */
  async isAtWork(record: WorkspaceRecord, role: "runner" | "creator"): Promise<boolean> {
    const name = record[role];
    return name !== undefined && isAlive(name, this.fileFor(record.path));
  }

  /** A workspace must not be changed under the command that `run` started in it. */
  async requireNoRunner(record: WorkspaceRecord): Promise<void> {
    if (!(await this.isAtWork(record, "runner"))) return;
    throw new AwbsError(
      "E_LOCKED",
      `A command is running in ${printable(record.path)}.`,
      hints.waitForRun(pidOf(record.runner!)),
    );
  }

  forget({ path, viewId }: WorkspaceRecord): void {
    stopBeating(this.fileFor(path));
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

  /** Whether `index` is, byte for byte, the one that the view began with. */
  isBaseline(viewId: string, index: Buffer | undefined): boolean {
    return !!index && !!ifPresent(() => readFileSync(this.baselineFile(viewId)))?.equals(index);
  }

  forgetBaseline(viewId: string): void {
    remove(this.baselineFile(viewId));
  }

  /** Undefined also for a record that came with a copy of the repository, and names the original's workspace. */
  private read(file: string): WorkspaceRecord | undefined {
    const record = readRecord(file);
    const { commonDir } = this.repo;
    if (!record || record.database === commonDir) return record;
    const path = relocate(record, { commonDir, home: this.home, claims });
    if (path === undefined) return undefined;
    if (path !== record.path) return this.refile(record, path);
    // A record of version 0.1.0 stays as it is, and so does one whose directory may yet turn up.
    if (record.database === undefined || !directoryIdentity(path)) return record;
    const taken = { ...record, database: commonDir };
    this.save(taken);
    return taken;
  }

  private refile(record: WorkspaceRecord, path: string): WorkspaceRecord {
    if (record.path === path) return record;
    const moved = { ...record, path, identity: directoryIdentity(path)!, database: this.repo.commonDir };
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
