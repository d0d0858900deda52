import { basename, dirname, join, resolve } from "node:path";
import { AwbsError } from "../base/errors.js";
import type { ProgressListener } from "../base/progress.js";
import { printable } from "../base/text.js";
import type { Author } from "../format/types.js";
import { lstat, makeDirectory, realPath } from "../system/files.js";
import { withScratchPath } from "../system/scratch.js";
import { CatFile } from "./cat-file.js";
import { OWN_IDENTITY } from "./commit.js";
import { GitConfig } from "./config.js";
import { neutralLfsFilters } from "./lfs.js";
import { Objects, type ObjectFormat } from "./objects.js";
import { Refs } from "./refs.js";
import { Git, gitFailure } from "./run.js";
import { unreadableOutput } from "./unreadable-output.js";
import { WriteLock } from "./write-lock.js";

const MAINTENANCE_PAUSE_MS = 5000;

export interface RepositorySettings {
  env: NodeJS.ProcessEnv;
  onProgress: ProgressListener;
  /** `GIT_DIR` and the like, when the caller means them. */
  location?: NodeJS.ProcessEnv;
  /** The object variables that `pre-receive` inherits, through which it sees a push. */
  quarantine?: NodeJS.ProcessEnv;
  /** Run `git init` when the directory is in no repository. */
  create?: boolean;
}

interface Layout {
  format: ObjectFormat;
  gitDir: string;
  commonDir: string;
  workTree: string | null;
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
  readonly reftable: boolean;
  readonly git: Git;
  readonly objects: Objects;
  readonly refs: Refs;
  readonly writeLock: WriteLock;
  readonly env: NodeJS.ProcessEnv;
  readonly onProgress: ProgressListener;
  private readonly catFile: CatFile;
  private maintainedAt = -Infinity;

  private constructor(
    layout: Layout,
    readonly config: GitConfig,
    settings: RepositorySettings,
  ) {
    ({ gitDir: this.gitDir, commonDir: this.commonDir, workTree: this.workTree } = layout);
    ({ env: this.env, onProgress: this.onProgress } = settings);
    this.localDirectory = localDirectoryOf(this.commonDir);
    this.reftable = config.get("extensions.refstorage") === "reftable";
    // Since Git 2.54 the configuration can name hooks, and core.hooksPath does not turn those off.
    const hooksOff = config.matching(/^hook\..+\.event$/).map(([name]) => `${name}=`);
    this.git = new Git(this.commonDir, this.env, { GIT_DIR: this.commonDir, ...settings.quarantine }, [
      ...hooksOff,
      ...neutralLfsFilters(config),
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
    const git = new Git(directory, settings.env, settings.location);
    const [layout, config] = await Promise.all([readLayout(git), GitConfig.read(git)]);
    if (layout) return new Repository(layout, config, settings);
    if (!settings.create) throw notARepository(directory);
    await git.run(["init", "--quiet"]);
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

  /** Who is at the keyboard, as Git would name them. */
  get user(): Author {
    const { env, config } = this;
    return {
      name: env.GIT_AUTHOR_NAME || config.get("author.name") || config.get("user.name") || OWN_IDENTITY.name,
      email:
        env.GIT_AUTHOR_EMAIL || config.get("author.email") || config.get("user.email") || OWN_IDENTITY.email,
    };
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

  /** Lends `work` a free path on the repository's file system. */
  withScratch<T>(work: (path: string) => Promise<T>): Promise<T> {
    return withScratchPath(join(this.localDirectory, "tmp"), work);
  }

  /** Lets Git pack what has piled up, as it does after its own writes. */
  maintain(): void {
    const off = !this.config.isOn("maintenance.auto", true);
    if (off || performance.now() - this.maintainedAt < MAINTENANCE_PAUSE_MS) return;
    this.maintainedAt = performance.now();
    // Without cruft packs, landed changesets turn into loose objects, and enough of those switch gc off.
    this.git.detach(["maintenance", "run", "--auto", "--quiet"], { config: ["gc.cruftPacks=true"] });
  }

  async close(): Promise<void> {
    await Promise.all([this.catFile.close(), this.refs.close()]);
  }
}

const notARepository = (directory: string): AwbsError =>
  new AwbsError(
    "E_NOT_A_REPOSITORY",
    `${printable(directory)} is not in a Git repository.`,
    "Change to your repository, or start one there with `git awbs init`.",
  );

async function readLayout(git: Git): Promise<Layout | undefined> {
  const questions = ["--show-object-format", "--git-dir", "--git-common-dir", "--show-toplevel"];
  // Without a work tree, the last question fails after the others have been answered.
  const { stdout, stderr } = await git.run(["rev-parse", "--path-format=absolute", ...questions], {
    allow: [128],
  });
  const [format, gitDir, commonDir, workTree] = stdout.toString().split("\n");
  if (gitDir && commonDir) {
    if ((format !== "sha1" && format !== "sha256") || stdout.includes(0)) throw unreadableOutput("rev-parse");
    return {
      format,
      gitDir: realPath(gitDir),
      commonDir: realPath(commonDir),
      workTree: workTree ? realPath(workTree) : null,
    };
  }
  if (/not a git repository \(or any/.test(stderr)) return undefined;
  throw gitFailure("rev-parse", stderr);
}
