import { basename, dirname, join, resolve } from "node:path";
import { AwbsError } from "../base/errors.js";
import type { ProgressListener } from "../base/progress.js";
import { printable } from "../base/text.js";
import type { Author } from "../format/types.js";
import * as hints from "../hints/index.js";
import { lstat, makeDirectory, realPath, replaceFile } from "../system/files.js";
import { withScratchPath } from "../system/scratch.js";
import { shareBelow } from "../system/sharing.js";
import { CatFile } from "./cat-file.js";
import { OWN_IDENTITY } from "./commit.js";
import { GitConfig } from "./config.js";
import { absoluteUrls, neutralLfsFilters, usesLfs } from "./lfs.js";
import { isMaintenanceDue, packPiledRefs, startMaintenance } from "./maintenance.js";
import { Objects, type ObjectFormat } from "./objects.js";
import { Refs } from "./refs.js";
import { Git, gitFailure, type GitResult } from "./run.js";
import { unreadableOutput } from "./unreadable-output.js";
import { WriteLock } from "./write-lock.js";

const PARTIAL_CLONE = /^(extensions\.partialclone|remote\..+\.promisor)$/;
const REMOTE_URL = /^remote\..+\.(push)?url$/;
const NO_REPOSITORY = /not a git repository \(or any/;
const IMPLICIT_BARE = /cannot use bare repository '(.+)' \(safe/;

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
    for (const name of ["awbs", "hooks", "hooks.awbs", "hooks.chained"])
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
    const location = settings.location?.GIT_DIR
      ? settings.location
      : { ...settings.location, ...(await ownPlace(directory, settings.env)) };
    const git = new Git(directory, settings.env, location);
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

/**
 * Under `safe.bareRepository=explicit`, Git finds no bare repository by itself. That guards against one that came
 * with a project's files, so one that the user stands in, and that lies in no other repository, is named to Git.
 */
async function ownPlace(directory: string, env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const isBare = ["HEAD", "objects", "refs"].every((name) => lstat(join(directory, name)));
  if (!isBare || basename(directory) === ".git" || lstat(join(directory, ".git"))) return {};
  const find = (from: string): Promise<GitResult> =>
    new Git(from, env).run(["rev-parse", "--git-dir"], { allow: [128] });
  const [here, above] = await Promise.all([find(directory), find(dirname(directory))]);
  // Naming a repository also lifts Git's check of its owner, so it must be this user's.
  const isOwn = lstat(directory)!.uid === process.getuid!();
  return isOwn && IMPLICIT_BARE.test(here.stderr) && NO_REPOSITORY.test(above.stderr)
    ? { GIT_DIR: directory }
    : {};
}

async function readLayout(git: Git): Promise<Layout | undefined> {
  const questions = ["--show-object-format", "--git-dir", "--git-common-dir", "--show-toplevel"];
  // Without a work tree, `--show-toplevel` fails, but only after Git has printed the other answers.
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
  if (NO_REPOSITORY.test(stderr)) return undefined;
  const bare = IMPLICIT_BARE.exec(stderr)?.[1];
  if (bare) {
    throw new AwbsError(
      "E_NOT_A_REPOSITORY",
      `Git uses the bare repository ${printable(bare)} only when it is named, because safe.bareRepository is "explicit".`,
      hints.nameBareRepository(bare),
    );
  }
  throw gitFailure("rev-parse", stderr);
}
