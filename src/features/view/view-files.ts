// A workspace as an agent's tools see it: only what the view shows, and never through a link.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { childOf, isReserved, isWithin, nameOf, parentOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { SandboxedCaller } from "../../context/sandboxed-caller.js";
import type { WorkspaceListResult, WorkspaceReadResult, WorkspaceRecord } from "../../format/types.js";
import type { Scope } from "../../scope/scope.js";
import { MOST_FILE_BYTES } from "../../search-index/documents/converted.js";
import { compareNaturally } from "../../search-index/words.js";
import { inDirectory } from "../../system/confined.js";
import { listDirectory, lstat, readUntrustedFile } from "../../system/files.js";

export class ViewFiles {
  /** The workspace, as the registry names it. */
  readonly root: string;
  /** Where the files are read and written. */
  readonly directory: string;

  constructor(
    private readonly record: WorkspaceRecord,
    readonly scope: Scope,
    readonly sandboxed?: SandboxedCaller,
  ) {
    this.root = record.path;
    this.directory = sandboxed?.files ?? record.path;
  }

  /** Gives `work` a name for `path` that no link can divert. Undefined if the way there is not all directories. */
  at<T>(path: string, work: (file: string | Buffer) => T): T | undefined {
    return inDirectory(this.directory, parentOf(path), { create: false }, (at) => work(at(nameOf(path))));
  }

  /** What is at `path`, shown or not. */
  stat(path: string): fs.Stats | undefined {
    return this.at(path, lstat);
  }

  /** What is outside the view gets the same answer as what does not exist. */
  require(path: string): fs.Stats {
    const stats = this.stat(path);
    if (stats && this.shows(path, stats)) return stats;
    throw notInView(path);
  }

  /** Whether the host put `path` there, so that it is never collected. */
  isHosts(path: string): boolean {
    return this.record.uncollected.some((given) => isWithin(path, given));
  }

  list(path: string, depth: number): WorkspaceListResult["entries"] {
    const entries: WorkspaceListResult["entries"] = [];
    const visit = (at: string, stats: fs.Stats, level: number): void => {
      if (!stats.isDirectory()) {
        const kind = stats.isFile() ? "file" : "link";
        entries.push({ path: at, kind, size: stats.size, writable: this.isWritable(at) });
        return;
      }
      if (level > 0) entries.push({ path: at, kind: "directory", writable: this.scope.canWriteIn(at) });
      for (const [child, found] of level < depth ? this.children(at) : [])
        if (this.shows(child, found)) visit(child, found, level + 1);
    };
    visit(path, this.require(path), 0);
    return entries;
  }

  /** Everything but directories at or below `path`, shown or not. */
  filesAt(path: string, stats: fs.Stats): string[] {
    return stats.isDirectory() ? this.children(path).flatMap((child) => this.filesAt(...child)) : [path];
  }

  hash(path: string): string {
    const hash = this.at(path, hashOf);
    if (hash) return hash;
    throw notInView(path);
  }

  /** Undefined for what is no regular file, or too large. */
  bytes(path: string): Buffer | undefined {
    return this.at(path, (file) => readUntrustedFile(file, MOST_FILE_BYTES));
  }

  /** The regular files at or below `path` that the view shows, leaving out whatever `isCovered` refuses. */
  shownFilesAt(path: string, stats: fs.Stats, isCovered: (path: string) => boolean): string[] {
    if (!this.shows(path, stats) || !isCovered(path)) return [];
    if (!stats.isDirectory()) return stats.isFile() ? [path] : [];
    return this.children(path).flatMap(([child, found]) => this.shownFilesAt(child, found, isCovered));
  }

  /** What can be said of any file. `bytes` is undefined for a link, or for a file that is too large. */
  open(path: string): { facts: Omit<WorkspaceReadResult, "kind">; bytes: Buffer | undefined } {
    const stats = this.require(path);
    if (stats.isDirectory()) throw isADirectory(path, "List it instead.");
    const bytes = this.bytes(path);
    const hash = bytes ? sha256(bytes) : this.hash(path);
    const target = stats.isSymbolicLink() && this.at(path, (link) => fs.readlinkSync(link, "utf8"));
    return {
      facts: { path, size: stats.size, hash, writable: this.isWritable(path), ...(target && { target }) },
      bytes,
    };
  }

  private isWritable(path: string): boolean {
    return this.scope.canWrite(path) && !this.isHosts(path);
  }

  private shows(path: string, stats: fs.Stats): boolean {
    if (stats.isDirectory()) return path === "" || (!isReserved(path) && this.scope.reaches(path));
    return (stats.isFile() || stats.isSymbolicLink()) && this.scope.shows(path);
  }

  private children(directory: string): [string, fs.Stats][] {
    const children = inDirectory(this.directory, directory, { create: false }, (at) =>
      listDirectory(at("."))
        .sort(compareNaturally)
        .flatMap((name): [string, fs.Stats][] => {
          const stats = lstat(at(name));
          return stats ? [[childOf(directory, name), stats]] : [];
        }),
    );
    return children ?? [];
  }
}

const notInView = (path: string): AwbsError =>
  new AwbsError(
    "E_NOT_FOUND",
    `${printable(path)} is not in this view.`,
    "List the view's files to see what it holds. Links are not followed.",
  );

/** The SHA-256 of a file's content, or of what a link says. */
function hashOf(file: string | Buffer): string {
  if (lstat(file)?.isSymbolicLink()) return sha256(fs.readlinkSync(file, "buffer"));
  return withOpen(file, (descriptor) => {
    const [digest, chunk] = [createHash("sha256"), Buffer.allocUnsafe(1 << 18)];
    for (let size; (size = fs.readSync(descriptor, chunk));) digest.update(chunk.subarray(0, size));
    return digest.digest("hex");
  });
}

function withOpen<T>(file: string | Buffer, work: (descriptor: number) => T): T {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    return work(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export const isADirectory = (path: string, hint: string): AwbsError =>
  new AwbsError("E_USAGE", `${printable(path || ".")} is a directory.`, hint);
