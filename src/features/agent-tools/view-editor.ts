// Changes to a workspace's files. Each is judged as collect would judge it, and then made by one rename.
import { chmodSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import type { Encoding } from "../../base/encoding.js";
import { AwbsError, hasCode } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { ancestorsOf, isWithin, nameOf, parentOf, pathProblem } from "../../base/paths.js";
import { listSome, printable } from "../../base/text.js";
import type {
  PathReason,
  WorkspaceDeleteOptions,
  WorkspaceEditOptions,
  WorkspaceMoveOptions,
  WorkspaceRemoveResult,
  WorkspaceWriteOptions,
  WorkspaceWriteResult,
} from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { REGULAR } from "../../git/tree.js";
import { editTree } from "../../git/tree-walk.js";
import { changesBetween } from "../../rules/changes.js";
import { checkChanges } from "../../rules/contract.js";
import { OUTSIDE_SCOPE, READ_ONLY } from "../../scope/reasons.js";
import { inDirectory, moveIn, removeConfined, type At } from "../../system/confined.js";
import { listDirectory } from "../../system/files.js";
import { namedEncoding } from "../search/file-text.js";
import { isADirectory, type ViewFiles } from "../view/view-files.js";
import { liveReadings } from "./live-readings.js";
import { replaceText, wholeText } from "./replace-text.js";

/** Paths are repository paths. Nothing is awaited between checking a hash and writing, so calls cannot interleave. */
export class ViewEditor {
  constructor(
    private readonly repo: Repository,
    private readonly files: ViewFiles,
    private readonly baseTree: string,
  ) {}

  async write(options: WorkspaceWriteOptions): Promise<WorkspaceWriteResult> {
    const { path, content, expectedHash } = options;
    const raw = options.encoding === "base64" ? Buffer.from(content, "base64") : undefined;
    if (raw && raw.toString("base64url") !== asBase64Url(content))
      throw new AwbsError("E_USAGE", "The content is not base64.", "Leave the encoding off to write text.");
    await this.requireWritable([path]);
    const encoding = raw ? undefined : await this.encodingOf(options);
    return this.put(options, () => {
      if (expectedHash !== undefined || !this.files.stat(path))
        return raw ?? wholeText(path, content, this.files.bytes(path), encoding);
      throw new AwbsError(
        "E_CONFLICT",
        `${printable(path)} exists already.`,
        "Read it, and give its hash as expectedHash to replace it.",
      );
    });
  }

  async edit(options: WorkspaceEditOptions): Promise<WorkspaceWriteResult> {
    await this.requireWritable([options.path]);
    const encoding = await this.encodingOf(options);
    return this.put(options, () => {
      this.files.require(options.path);
      return replaceText(this.files.bytes(options.path), options, encoding);
    });
  }

  async move({
    path,
    to,
    expectedHash,
    dryRun = false,
  }: WorkspaceMoveOptions): Promise<WorkspaceRemoveResult> {
    const moved = await this.requireRemovable(path);
    if (isWithin(to, path))
      throw new AwbsError(
        "E_USAGE",
        `${printable(path)} cannot move into itself.`,
        "Give another destination.",
      );
    await this.requireWritable(moved.length > 0 ? moved.map((file) => to + file.slice(path.length)) : [to]);
    this.requireHash(path, expectedHash);
    this.requireWayTo(to);
    if (this.files.stat(to))
      throw new AwbsError(
        "E_CONFLICT",
        `${printable(to)} exists already.`,
        "Delete it first, or give another name.",
      );
    if (!dryRun) {
      this.rename(path, to, moved);
      this.pruneAbove(path);
    }
    return { path, to, files: moved.length, dryRun };
  }

  async delete({
    path,
    recursive,
    expectedHash,
    dryRun = false,
  }: WorkspaceDeleteOptions): Promise<WorkspaceRemoveResult> {
    const deleted = await this.requireRemovable(path);
    if (this.files.require(path).isDirectory() && !recursive)
      throw isADirectory(path, "Set recursive to delete all that it holds.");
    await this.repo.withScratch(async (scratch) => {
      this.requireHash(path, expectedHash);
      if (dryRun) return;
      this.files.at(path, (file) => (this.files.sandboxed ? removeConfined(file) : discard(file, scratch)));
      this.pruneAbove(path);
    });
    return { path, files: deleted.length, dryRun };
  }

  /** An overlay renames no directory that came from its cache, so there the files move one by one. */
  private rename(path: string, to: string, files: readonly string[] = []): void {
    try {
      this.files.at(path, (source) => this.above(to, (at) => renameSync(source, at(nameOf(to)))));
    } catch (error) {
      if (!hasCode(error, "EXDEV") || !this.files.stat(path)?.isDirectory()) throw error;
      for (const file of files) {
        this.rename(file, to + file.slice(path.length));
        this.pruneAbove(file);
      }
    }
  }

  private async encodingOf({
    path,
    encoding,
  }: Pick<WorkspaceEditOptions, "path" | "encoding">): Promise<Encoding | undefined> {
    this.requireWayTo(path);
    const reading = (
      await liveReadings(this.repo, { files: this.files, baseTree: this.baseTree }, [path])
    ).get(path);
    return namedEncoding({ path, reading, bytes: this.files.bytes(path) }, encoding);
  }

  private put(
    { path, expectedHash, executable, dryRun = false }: Omit<WorkspaceWriteOptions, "content">,
    newContent: () => Buffer,
  ): Promise<WorkspaceWriteResult> {
    return this.repo.withScratch(async (draft) => {
      this.requireWayTo(path);
      const earlier = this.files.stat(path);
      if (earlier?.isDirectory()) throw isADirectory(path, "Name a file.");
      this.requireHash(path, expectedHash);
      const bytes = newContent();
      const kept = earlier?.isFile() ? earlier.mode & 0o777 : undefined;
      const mode = executable === undefined ? kept : executable ? 0o755 : 0o644;
      if (!dryRun) {
        // The draft lies outside the workspace, so that a crash leaves nothing to be collected.
        writeFileSync(draft, bytes, { flush: true });
        if (mode !== undefined) chmodSync(draft, mode);
        this.above(path, (at) => moveIn(draft, at, nameOf(path)));
      }
      return { path, created: !earlier, size: bytes.length, hash: sha256(bytes), dryRun };
    });
  }

  private async requireRemovable(path: string): Promise<string[]> {
    const stats = this.files.require(path);
    if (path === "") throw isADirectory(path, "Name something inside the view.");
    const paths = this.files.filesAt(path, stats);
    this.requireInScope(paths.length > 0 ? paths : [path]);
    return paths;
  }

  private requireInScope(paths: readonly string[]): void {
    const { files } = this;
    const reasonFor = (path: string): string | undefined => {
      if (files.isHosts(path)) return "put there by the host, and never collected";
      if (files.scope.canWrite(path)) return pathProblem(path);
      return files.scope.shows(path) ? READ_ONLY : OUTSIDE_SCOPE;
    };
    refuse(paths.map((path) => ({ path, reason: reasonFor(path) ?? "" })).filter(({ reason }) => reason));
  }

  /** A new name can also collide with, or displace, something that the view may not write. */
  private async requireWritable(paths: readonly string[]): Promise<void> {
    this.requireInScope(paths);
    const batch = this.repo.objects.batch();
    const after = { mode: REGULAR, oid: batch.emptyTree } as const;
    const tree = await editTree(
      batch,
      this.baseTree,
      paths.map((path) => ({ path, after })),
    );
    const changes = await changesBetween(batch, this.baseTree, tree);
    const { violations } = await checkChanges(batch, this.files.scope, [this.baseTree], changes);
    const own = new Set(paths);
    refuse(violations.filter(({ path }) => own.has(path)));
  }

  private requireWayTo(path: string): void {
    if (ancestorsOf(path).some((above) => this.files.stat(above)?.isDirectory() === false))
      throw noWayTo(path);
  }

  /** Works in the directory above `path`, which is made if need be. */
  private above(path: string, work: (at: At) => unknown): void {
    const done = inDirectory(
      this.files.directory,
      parentOf(path),
      { create: true },
      (at) => (work(at), true),
    );
    if (!done) throw noWayTo(path);
  }

  private requireHash(path: string, expected: string | undefined): void {
    if (expected === undefined) return;
    const stats = this.files.stat(path);
    if (stats?.isDirectory()) throw isADirectory(path, "It has no hash: leave expectedHash off.");
    if (stats && this.files.hash(path) === expected) return;
    throw new AwbsError(
      "E_CONFLICT",
      `${printable(path)} ${stats ? "has changed since it had that hash" : "does not exist"}.`,
      stats ? "Read it again, and work from what it holds now." : "Leave expectedHash off to create it.",
    );
  }

  /** Git has no empty directories, so those that a removal leaves would only be reported as skipped. */
  private pruneAbove(path: string): void {
    for (const above of ancestorsOf(path)) {
      if (this.files.scope.writePaths.includes(above)) return;
      this.files.at(above, (directory) => listDirectory(directory).length === 0 && rmdirSync(directory));
    }
  }
}

const noWayTo = (path: string): AwbsError =>
  new AwbsError(
    "E_USAGE",
    `The way to ${printable(path)} leads through a file or a link.`,
    "Links are not followed. Give the real path.",
  );

const asBase64Url = (text: string): string =>
  text.replace(/[\s=]/g, "").replaceAll("+", "-").replaceAll("/", "_");

/** A directory goes in one step where `scratch` is on its file system. */
function discard(file: string | Buffer, scratch: string): void {
  try {
    renameSync(file, scratch);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    removeConfined(file);
  }
}

function refuse(violations: PathReason[]): void {
  if (violations.length === 0) return;
  throw new AwbsError(
    "E_SCOPE_VIOLATION",
    `This view may not change ${listSome(violations.map(({ path, reason }) => `${path || "."} (${reason})`))}.`,
    "Its status lists the write scope. If the job needs more, say so and stop.",
  );
}
