// Finds what may have changed in a workspace. It follows no link and reads no file's content.
import type { Stats } from "node:fs";
import { limitError, LIMITS } from "../base/limits.js";
import {
  childOf,
  directoriesOf,
  nameOf,
  onDisk,
  parentOf,
  pathProblem,
  VIEW_MANIFEST,
} from "../base/paths.js";
import type { PathReason, WorkspaceRecord } from "../format/types.js";
import { sameStamp, type IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { asFile, GITLINK, SYMLINK } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { NESTED_REPOSITORY } from "../scope/reasons.js";
import type { Scope } from "../scope/scope.js";
import { ifInReach, listDirectory, lstat } from "../system/files.js";
import { stagedFiles } from "./agent-git.js";
import { IgnoreRules } from "./ignore-rules.js";
import { isMountPoint, isPersonalFile } from "./personal-files.js";
import type { Upper } from "./upper.js";

export interface Scan {
  /** Files and links that are new, or whose stamp differs from the baseline. */
  suspects: Map<string, Stats>;
  /** Those of them that have certainly changed, since their size has. */
  resized: Set<string>;
  missing: IndexEntry[];
  /** The directories of submodules, which are not entered. */
  submodules: string[];
  /** What can be in no changeset at all. */
  violations: PathReason[];
  /** What `git add -A` would pass over, anywhere in the workspace. */
  passedOver: (PathReason & { isDirectory: boolean })[];
}

interface ScanInput {
  record: Pick<WorkspaceRecord, "path" | "uncollected" | "forced">;
  baseline: readonly IndexEntry[];
  baseTree: string;
  scope: Scope;
  /** Given for a mounted view, whose directory holds only what was touched. */
  upper?: Upper | undefined;
}

/** What the workspace's index lists. */
type Added = Record<"files" | "directories", Set<string>>;

const isStorable = (stats: Stats): boolean => stats.isFile() || stats.isSymbolicLink();

class Scanner {
  readonly scan: Scan = {
    suspects: new Map(),
    resized: new Set(),
    missing: [],
    submodules: [],
    violations: [],
    passedOver: [],
  };
  private readonly unseen: Map<string, IndexEntry>;
  private readonly knownDirectories: Set<string>;
  private readonly notOurs: Set<string>;
  private readonly strangers: { path: string; stats: Stats }[] = [];
  private readonly ignoreRules: IgnoreRules;
  private readonly root: string;
  private added: Promise<Added> | undefined;

  constructor(
    private readonly repo: Repository,
    private readonly input: ScanInput,
  ) {
    this.root = input.record.path;
    this.unseen = new Map(input.baseline.map((entry) => [entry.path, entry]));
    this.knownDirectories = input.upper
      ? new Set(input.upper.directories.keys())
      : directoriesOf(this.unseen.keys());
    this.notOurs = new Set([".git", VIEW_MANIFEST, ...input.record.uncollected]);
    this.ignoreRules = new IgnoreRules(repo, this.root, input.baseTree, input.scope, input.upper);
  }

  async run(): Promise<Scan> {
    this.visitKnown("");
    for (let next; (next = this.strangers.pop());) await this.visitStranger(next.path, next.stats);
    // A view cannot change a submodule, so the absence of its directory says nothing.
    this.scan.missing = [...this.unseen.values()].filter(({ mode }) => mode !== GITLINK);
    return this.scan;
  }

  private visitKnown(directory: string): void {
    const listed = this.input.upper?.directories.get(directory);
    const names = listed?.names ?? listDirectory(onDisk(this.root, directory));
    if ((listed?.isEmpty ?? names.length === 0) && directory !== "")
      this.passOver(directory, "empty directory", true);
    for (const name of names) {
      const path = childOf(directory, name);
      const stats = this.statsOf(path);
      if (!stats) continue;
      const entry = this.unseen.get(path);
      if (entry && (stats.isFile() || (stats.isSymbolicLink() && entry.mode === SYMLINK))) {
        this.unseen.delete(path);
        if (!sameStamp(entry.stamp, stats)) this.scan.suspects.set(path, stats);
        if (entry.stamp && entry.stamp.size >>> 0 !== stats.size >>> 0) this.scan.resized.add(path);
      } else if (entry?.mode === GITLINK && stats.isDirectory()) this.scan.submodules.push(path);
      else if (stats.isDirectory() && this.knownDirectories.has(path)) this.visitKnown(path);
      else this.strangers.push({ path, stats });
    }
  }

  private statsOf(path: string): Stats | undefined {
    return ifInReach(
      () => lstat(onDisk(this.root, path)),
      () => void this.scan.violations.push({ path, reason: "its full path is too long for this system" }),
    );
  }

  private async visitStranger(path: string, stats: Stats): Promise<void> {
    if (this.notOurs.has(path) || isMountPoint(path, stats)) return;
    if (nameOf(path) === ".git") return this.reportRepository(parentOf(path));
    const isDirectory = stats.isDirectory();
    if (await this.isPassedOver(path, isDirectory)) return this.passOver(path, "ignored", isDirectory);
    if (!isDirectory && (await this.isPersonal(path)))
      return this.passOver(path, "a client's personal file", false);
    const problem = pathProblem(path, stats.isSymbolicLink());
    if (stats.isSymbolicLink()) this.unseen.delete(path);
    if (problem) this.scan.violations.push({ path, reason: problem });
    else if (isDirectory) this.visitNewDirectory(path);
    else if (!isStorable(stats)) this.passOver(path, "special file", false);
    else if (this.scan.suspects.set(path, stats).size > LIMITS.changesPerChangeset) {
      throw limitError(
        "The number of changed files",
        LIMITS.changesPerChangeset,
        "Ignore build output in .gitignore, or split the work.",
      );
    }
  }

  private visitNewDirectory(directory: string): void {
    const names = listDirectory(onDisk(this.root, directory));
    if (names.length === 0) this.passOver(directory, "empty directory", true);
    for (const name of names) {
      const stats = this.statsOf(childOf(directory, name));
      if (stats) this.strangers.push({ path: childOf(directory, name), stats });
    }
  }

  /** As in Git, no rule ignores a file that is tracked: by the base, outside the view, or since a `git add --force`. */
  private async isPassedOver(path: string, isDirectory: boolean): Promise<boolean> {
    if (!(await this.ignoreRules.ignores(path, isDirectory))) return false;
    if (!isDirectory && asFile(await entryAt(this.repo.objects, this.input.baseTree, path))) return false;
    const { files, directories } = await (this.added ??= this.findAdded());
    return !(isDirectory ? directories : files).has(path);
  }

  private async findAdded(): Promise<Added> {
    const staged = await stagedFiles(this.repo, this.root);
    const files = new Set([...staged.map(({ path }) => path), ...(this.input.record.forced ?? [])]);
    return { files, directories: directoriesOf(files) };
  }

  /** The files beside it are collected all the same, so that the changeset holds the whole work. */
  private async isPersonal(path: string): Promise<boolean> {
    const { scope, baseTree } = this.input;
    return (
      isPersonalFile(path) &&
      !scope.writePaths.includes(path) &&
      !(await entryAt(this.repo.objects, baseTree, path))
    );
  }

  private reportRepository(directory: string): void {
    this.scan.violations.push({
      path: childOf(directory, ".git"),
      reason: NESTED_REPOSITORY,
    });
  }

  private passOver(path: string, reason: string, isDirectory: boolean): void {
    this.scan.passedOver.push({ path, reason, isDirectory });
  }
}

export const scanWorkspace = (repo: Repository, input: ScanInput): Promise<Scan> =>
  new Scanner(repo, input).run();
