import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { Readable } from "node:stream";
import { AwbsError, ioError } from "../base/errors.js";
import { endProcessTree } from "../system/process-tree.js";

export const LOCK_WAIT_MS = 5000;

/** Hooks and aliases export these, and they would point a child at another repository. */
const LOCATION_VARIABLES =
  /^GIT_(ALTERNATE_OBJECT_DIRECTORIES|CONFIG|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|INDEX_VERSION|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR|NAMESPACE|QUARANTINE_PATH|ATTR_SOURCE|EXTERNAL_DIFF|DIFF_OPTS|\w+_PATHSPECS)$/;

/** These settings turn off hooks, fsmonitor and all that overrides history, and make Git sync what it writes. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.useReplaceRefs=false",
  "core.commitGraph=false",
  "core.warnAmbiguousRefs=false",
  "core.fsync=committed,reference",
  `core.filesRefLockTimeout=${LOCK_WAIT_MS}`,
  `core.packedRefsTimeout=${LOCK_WAIT_MS}`,
  `reftable.lockTimeout=${LOCK_WAIT_MS}`,
  "submodule.recurse=false",
];

export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION_VARIABLES.test(name)));
}

export interface GitOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** `name=value` settings on top of the fixed ones. */
  config?: readonly string[];
  /** Leave out the fixed settings, to see what the user's own Git sees. */
  plain?: boolean;
  /** In a process group of its own, so that a signal to ours cannot stop it halfway. */
  detached?: boolean;
  /** Stops Git, and fails with the signal's reason. */
  signal?: AbortSignal;
  /** Called whenever Git writes anything. */
  onOutput?: (chunk: Buffer) => void;
  input?: string | Buffer | Readable;
  /** Exit statuses other than 0 that are answers, not failures. */
  allow?: readonly number[] | "any";
}

export interface GitResult {
  status: number;
  stdout: Buffer;
  stderr: string;
}

export function gitFailure(command: string, stderr: string): AwbsError {
  const lock = /Unable to create '(.+\.lock)': File exists/.exec(stderr)?.[1];
  if (lock) return lockedError(lock);
  const message = `git ${command} failed: ${stderr.trim().replace(/^(fatal|error): /gm, "") || "it was stopped"}`;
  return /No space left|quota exceeded|Permission denied|Read-only file system|insufficient permission/i.test(
    stderr,
  )
    ? ioError(message)
    : new AwbsError("E_GIT", message, "Mend what Git names, then run the command again.");
}

export const lockedError = (lock: string): AwbsError =>
  new AwbsError(
    "E_LOCKED",
    `Another Git process holds ${lock}.`,
    "Wait for it and run the command again. If no Git process is running, delete that file first.",
    { lock },
  );

export const startFailure = (error: Error): AwbsError =>
  new AwbsError("E_GIT", `Git could not be started: ${error.message}.`, "Put Git 2.39 or later on PATH.");

/** The one place that starts Git. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    private readonly cwd: string,
    callerEnv: NodeJS.ProcessEnv,
    private readonly location: NodeJS.ProcessEnv = {},
    private readonly config: readonly string[] = [],
  ) {
    this.env = {
      ...withoutGitLocation(callerEnv),
      LC_ALL: "C",
      GIT_GRAFT_FILE: "",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_LITERAL_PATHSPECS: "1",
      GIT_OPTIONAL_LOCKS: "0",
      ...location,
    };
  }

  /** The same Git, run in `cwd` with more variables and settings. */
  at(cwd: string, location: NodeJS.ProcessEnv, config: readonly string[] = []): Git {
    return new Git(cwd, this.env, { ...this.location, ...location }, [...this.config, ...config]);
  }

  private command(
    args: readonly string[],
    options: GitOptions,
  ): [string[], { cwd: string; env: NodeJS.ProcessEnv }] {
    const settings = [...(options.plain ? [] : SETTINGS), ...this.config, ...(options.config ?? [])].flatMap(
      (setting) => ["-c", setting],
    );
    return [[...settings, ...args], { cwd: options.cwd ?? this.cwd, env: { ...this.env, ...options.env } }];
  }

  start(args: readonly string[], options: GitOptions = {}): ChildProcessWithoutNullStreams {
    const [argv, place] = this.command(args, options);
    const child = spawn("git", argv, { ...place, detached: options.detached });
    // A write fails when Git stops reading. Its exit status gives the cause, so the error is dropped.
    child.stdin.on("error", () => undefined);
    return child;
  }

  /** Starts a command that outlives this process and whose failure does not matter. */
  detach(args: readonly string[], options: GitOptions = {}): void {
    const [argv, place] = this.command(args, options);
    spawn("git", argv, { ...place, detached: true, stdio: "ignore" })
      .on("error", () => undefined)
      .unref();
  }

  async run(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const stdout: Buffer[] = [];
    const { child, ended } = this.launch(args, options);
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    return { ...(await ended), stdout: Buffer.concat(stdout) };
  }

  /** The output as text, without its last line break. */
  async text(args: readonly string[], options: GitOptions = {}): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, "");
  }

  async lines(args: readonly string[], options: GitOptions = {}): Promise<string[]> {
    const text = await this.text(args, options);
    return text ? text.split("\n") : [];
  }

  /** The output as it comes. Leaving the loop early stops Git. */
  async *stream(args: readonly string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    const { child, ended } = this.launch(args, options);
    ended.catch(() => undefined);
    try {
      yield* child.stdout as AsyncIterable<Buffer>;
      await ended;
    } finally {
      child.kill();
    }
  }

  private launch(
    args: readonly string[],
    options: GitOptions,
  ): { child: ChildProcessWithoutNullStreams; ended: Promise<Omit<GitResult, "stdout">> } {
    const child = this.start(args, options);
    const ended = new Promise<Omit<GitResult, "stdout">>((resolve, reject) => {
      let stderr = "";
      child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-8192)));
      child.on("error", (error) => reject(startFailure(error)));
      if (options.onOutput)
        for (const pipe of [child.stdout, child.stderr]) pipe.on("data", options.onOutput);
      options.signal?.addEventListener("abort", () => {
        reject(options.signal!.reason as Error);
        // Git's children end too: an `ssh` that is left behind would go on reading the terminal.
        if (options.detached || !child.pid) child.kill();
        else endProcessTree(child.pid);
        // A child of Git may still hold the pipes open, in which case "close" would never come.
        for (const pipe of child.stdio) pipe?.destroy();
      });
      child.on("close", (status) => {
        const { allow = [] } = options;
        if (status === null || (status !== 0 && allow !== "any" && !allow.includes(status))) {
          reject(gitFailure(args[0]!, stderr));
        } else resolve({ status, stderr });
      });
      if (!(options.input instanceof Readable)) child.stdin.end(options.input);
      else options.input.on("error", (error) => (reject(error), child.kill())).pipe(child.stdin);
    });
    return { child, ended };
  }
}
