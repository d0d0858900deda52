// A workspace as an agent's tools see it: only what the view shows, and never through a link.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { childOf, comparePaths, isReserved, isWithin, nameOf, parentOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { SandboxedCaller } from "../../context/sandboxed-caller.js";
import type { WorkspaceListResult, WorkspaceReadResult, WorkspaceRecord } from "../../format/types.js";
import type { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { ifPresent, listDirectory, lstat, readUntrustedFile } from "../../system/files.js";
import { imageType, isBinary, SNIFFED_BYTES } from "./media.js";

export const MOST_TEXT_BYTES = 32 * 1024 * 1024;
const DEFAULT_LINES = 400;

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
    return this.at(path, (file) => readUntrustedFile(file, MOST_TEXT_BYTES));
  }

  /** Judged by its start, as `read` judges it. */
  isText(path: string): boolean {
    const start = Buffer.alloc(SNIFFED_BYTES);
    const size = this.at(path, (file) =>
      ifPresent(() => withOpen(file, (descriptor) => fs.readSync(descriptor, start))),
    );
    return size !== undefined && !isBinary(start.subarray(0, size));
  }

  read(path: string, startLine = 1, endLine = startLine + DEFAULT_LINES - 1): WorkspaceReadResult {
    const stats = this.require(path);
    if (stats.isDirectory()) throw isADirectory(path, "List it instead.");
    if (endLine < startLine) throw new AwbsError("E_USAGE", "endLine is before startLine.", "Swap them.");
    const bytes = this.bytes(path);
    const hash = bytes ? sha256(bytes) : this.hash(path);
    const file = { path, size: stats.size, hash, writable: this.isWritable(path) };
    if (stats.isSymbolicLink())
      return { ...file, kind: "link", target: this.at(path, (link) => fs.readlinkSync(link, "utf8")) };
    if (!bytes || isBinary(bytes))
      return { ...file, kind: bytes ? "binary" : "large", mediaType: imageType(path) };
    return { ...file, kind: "text", ...linesOf(bytes, startLine, endLine) };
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
        .sort(comparePaths)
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

function linesOf(bytes: Buffer, startLine: number, endLine: number) {
  let [totalLines, from, to] = [0, bytes.length, bytes.length];
  for (let at = 0; at < bytes.length;) {
    if (++totalLines === startLine) from = at;
    at = bytes.indexOf(10, at) + 1 || bytes.length;
    if (totalLines === endLine) to = at;
  }
  return {
    text: bytes.toString("utf8", from, to),
    startLine,
    endLine: Math.min(endLine, totalLines),
    totalLines,
  };
}
