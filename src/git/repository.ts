import { basename, dirname, join, resolve } from "node:path";
import { AwbsError } from "../base/errors.js";
import type { ProgressListener } from "../base/progress.js";
import { printable } from "../base/text.js";
import type { Author } from "../format/types.js";
import * as hints from "../hints/index.js";
import { lstat, makeDirectory, replaceFile } from "../system/files.js";
import { withScratchPath } from "../system/scratch.js";
import { shareBelow } from "../system/sharing.js";
import { CatFile } from "./cat-file.js";
import { OWN_IDENTITY } from "./commit.js";
import type { GitConfig } from "./config.js";
import { findRepository, type Layout } from "./layout.js";
import { absoluteUrls, neutralLfsFilters, usesLfs } from "./lfs.js";
import { isMaintenanceDue, packPiledRefs, startMaintenance } from "./maintenance.js";
import { Objects } from "./objects.js";
import { Refs } from "./refs.js";
import { Git } from "./run.js";
import { WriteLock } from "./write-lock.js";

const PARTIAL_CLONE = /^(extensions\.partialclone|remote\..+\.promisor)$/;
const REMOTE_URL = /^remote\..+\.(push)?url$/;

interface RepositorySettings {
  env: NodeJS.ProcessEnv;
  onProgress: ProgressListener;
  /** `GIT_DIR` and the like, if the caller names the repository. Those in `env` are ignored. */
  location?: NodeJS.ProcessEnv;
  /** Git's object variables, for new objects that are kept apart: those of a push, or of a dry run. */
  quarantine?: NodeJS.ProcessEnv;
  /** For scratch space and caches, when the repository is only read on behalf of another. */
  localDirectory?: string;
  /** Run `git init` when the directory is in no repository. */
  create?: boolean;
}

/** Where a clone keeps what is its own: the registry, the journal, caches and the trash. */
export const localDirectoryOf = (commonDir: string): string => join(commonDir, "awbs");

export class Repository {
  readonly gitDir: string;
  readonly commonDir: string;
  /** The work tree that was opened; null in a bare repository or inside the Git directory. */
  readonly workTree: string | null;
  /** `<common dir>/awbs`, for what belongs to this clone alone. */
  readonly localDirectory: string;
  /** Where new objects go. */
  readonly objectDirectory: string;
  readonly reftable: boolean;
  readonly git: Git;
  readonly objects: Objects;
  readonly refs: Refs;
  readonly writeLock: WriteLock;
  readonly env: NodeJS.ProcessEnv;
  readonly onProgress: ProgressListener;
  /** What else to end when the repository is closed. */
  readonly onClose = new Set<() => Promise<void>>();
  private readonly catFile: CatFile;

  private constructor(
    layout: Layout,
    readonly config: GitConfig,
    settings: RepositorySettings,
  ) {
    ({ gitDir: this.gitDir, commonDir: this.commonDir, workTree: this.workTree } = layout);
    ({ env: this.env, onProgress: this.onProgress } = settings);
    this.localDirectory = settings.localDirectory ?? localDirectoryOf(this.commonDir);
    for (const name of ["awbs", "awbs-moved", "hooks", "hooks.awbs", "hooks.chained", "worktrees"])
      shareBelow(join(this.commonDir, name), config.sharing);
    this.objectDirectory = settings.quarantine?.GIT_OBJECT_DIRECTORY ?? join(this.commonDir, "objects");
    this.reftable = config.get("extensions.refstorage") === "reftable";
    // Since Git 2.54 the configuration can name hooks, and core.hooksPath does not turn those off.
    const hooksOff = config.matching(/^hook\..+\.event$/).map(([name]) => `${name}=`);
    this.git = new Git(this.commonDir, this.env, { GIT_DIR: this.commonDir, ...settings.quarantine }, [
      ...hooksOff,
      ...neutralLfsFilters(config),
      ...(usesLfs(this)
        ? absoluteUrls(
            this.top,
            config.matching(REMOTE_URL).map(([, url]) => url),
          )
        : []),
      // In a partial clone any read may make Git fetch, and only these settings end its wait for a silent host.
      ...(this.isPartial && !config.get("http.lowspeedtime")
        ? ["http.lowSpeedLimit=1", "http.lowSpeedTime=600"]
        : []),
    ]);
    this.catFile = new CatFile(this.git);
    this.catFile.warm();
    this.objects = new Objects(layout.format, this.catFile);
    const zero = "0".repeat(this.objects.emptyTree.length);
    this.refs = new Refs(this.git, this.catFile, this.commonDir, this.reftable, zero);
    this.writeLock = new WriteLock(this.commonDir, this.localDirectory, this.onProgress);
  }

  static async open(directory: string, settings: RepositorySettings): Promise<Repository> {
    if (settings.create) makeDirectory(directory);
    if (!lstat(directory)?.isDirectory()) throw notARepository(directory);
    const [layout, config] = await findRepository(directory, settings.env, settings.location);
    if (layout) return new Repository(layout, config, settings);
    if (!settings.create) throw notARepository(directory);
    await new Git(directory, settings.env, settings.location).run(["init", "--quiet"]);
    return Repository.open(directory, { ...settings, create: false });
  }

  /** The work tree that holds the common directory; null for a bare repository. */
  get mainWorkTree(): string | null {
    if (this.gitDir === this.commonDir && this.workTree) return this.workTree;
    const configured = this.config.get("core.worktree");
    if (configured) return resolve(this.commonDir, configured);
    return basename(this.commonDir) === ".git" && !this.config.isOn("core.bare")
      ? dirname(this.commonDir)
      : null;
  }

  /** Where the user's relative paths start: the main work tree, or a bare repository itself. */
  get top(): string {
    return this.mainWorkTree ?? this.commonDir;
  }

  /** Whether Git fetches the objects that it lacks when they are read. */
  get isPartial(): boolean {
    return this.config.matching(PARTIAL_CLONE).length > 0;
  }

  /** Who is at the keyboard, as Git would name them. */
  get user(): Author {
    const { env, config } = this;
    return {
      name: env.GIT_AUTHOR_NAME || config.get("author.name") || config.get("user.name") || OWN_IDENTITY.name,
      email:
        env.GIT_AUTHOR_EMAIL || config.get("author.email") || config.get("user.email") || OWN_IDENTITY.email,
    };
  }

  /**
   * The committer of what the authority signs. A host verifies a commit against the keys of the account that has
   * the committer's address, so that is the user's.
   */
  get committer(): Author {
    const { env, config } = this;
    const email = env.GIT_COMMITTER_EMAIL || config.get("committer.email") || config.get("user.email");
    return { name: OWN_IDENTITY.name, email: email || OWN_IDENTITY.email };
  }

  /** The commit that the user means by `revision` in the work tree that they opened; null if there is none. */
  async findCommit(revision: string): Promise<string | null> {
    const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`];
    return (await this.git.text(args, { env: { GIT_DIR: this.gitDir }, allow: [1, 128] })) || null;
  }

  async resolveCommit(revision: string): Promise<string> {
    const commit = await this.findCommit(revision);
    if (commit) return commit;
    throw new AwbsError(
      "E_NOT_FOUND",
      `"${printable(revision)}" names no commit.`,
      "Run `git log --oneline --all`.",
    );
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    if (ancestor === commit || (await this.objects.commit(commit)).parents.includes(ancestor)) return true;
    return (
      (await this.git.run(["merge-base", "--is-ancestor", ancestor, commit], { allow: [1] })).status === 0
    );
  }

  /** A directory in `localDirectory` for what only its owner can use. In a shared repository, each user has one. */
  userDirectory(name: string): string {
    return join(this.localDirectory, this.config.sharing ? `${name}-${process.getuid!()}` : name);
  }

  /** Lends `work` a free path on the repository's file system. */
  withScratch<T>(work: (path: string) => Promise<T>): Promise<T> {
    return withScratchPath(join(this.localDirectory, "tmp"), work);
  }

  /** Lends `work` this repository with a scratch object store on top, so that the objects it writes are thrown away. */
  withScratchObjects<T>(work: (repo: Repository) => Promise<T>): Promise<T> {
    return this.withScratch(async (scratch) => {
      const { gitDir, commonDir, workTree, env, onProgress } = this;
      const quarantine = { GIT_OBJECT_DIRECTORY: scratch };
      replaceFile(join(scratch, "info/alternates"), `${this.objectDirectory}\n`);
      const layout = { format: this.objects.format, gitDir, commonDir, workTree };
      const repo = new Repository(layout, this.config, { env, onProgress, quarantine });
      try {
        return await work(repo);
      } finally {
        await repo.close();
      }
    });
  }

  /** Lets Git pack what has piled up, as it does after its own writes. */
  maintain(): void {
    if (!this.config.isOn("maintenance.auto", true) || !isMaintenanceDue(this.localDirectory)) return;
    startMaintenance(this.git, this.config);
    packPiledRefs(this.git, this.config, this.commonDir);
  }

  async close(): Promise<void> {
    await Promise.all([this.catFile.close(), this.refs.close(), ...Array.from(this.onClose, (end) => end())]);
  }
}

const notARepository = (directory: string): AwbsError =>
  new AwbsError(
    "E_NOT_A_REPOSITORY",
    `${printable(directory)} is not in a Git repository.`,
    hints.changeToRepository(),
  );
