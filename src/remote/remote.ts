// Moves objects and refs between this repository and another. Nothing here judges what arrives.
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { lendTerminal } from "../base/progress.js";
import { printable } from "../base/text.js";
import { isRefRace } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import type { GitOptions, GitResult } from "../git/run.js";
import type { WriteSession } from "../git/write-lock.js";
import { readText } from "../system/files.js";
import { rememberingCredentials } from "./credentials.js";
import { PROGRESS, readPushFailure, transferError, withoutPasswords, type PushVerdict } from "./failure.js";
import { Patience } from "./patience.js";

/** The value of each ref that a remote holds. */
export type Listing = ReadonlyMap<string, string>;

export interface PushUpdate {
  ref: string;
  /** Null deletes the ref. */
  to: string | null;
  /** Without it, the ref may only be created or fast-forwarded. */
  force?: boolean;
  /** The push is called off unless the ref holds this. */
  expected?: string | undefined;
}

interface PushFailure {
  error: AwbsError;
  verdict: PushVerdict;
  /** The push stalled. It is not tried again, which would hold the lock for as long once more. */
  timedOut: boolean;
}

interface TransferOptions extends GitOptions {
  /** The most bytes that the command may transfer without reporting progress. */
  unreportedBytes?: number;
  /** Shortens the silence after which the command is given up. */
  mostSeconds?: number;
}

const TRACKING_TRIES = 20;
/** A writer holds the lock while it waits for the remote, so every wait needs a limit. */
const SILENCE_SECONDS = 60;
const SLOWEST_BYTES_A_SECOND = 1024 * 1024;
const GLANCE_SECONDS = 5;

/** With these, Git, ssh and Git Credential Manager fail where they would ask the user. */
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS: "false",
  SSH_ASKPASS_REQUIRE: "force",
  GCM_INTERACTIVE: "never",
};

/** Git's `-c` settings stop at the transport. These variables of ours would reach the other side's hooks. */
const OWN_VARIABLES = ["LC_ALL", "GIT_LITERAL_PATHSPECS", "GIT_OPTIONAL_LOCKS"];

/** Reads lines of `ls-remote`. */
export const parseListing = (text: string): Listing =>
  new Map(Array.from(text.matchAll(/^(\w+)\t(.+)$/gm), ([, oid, ref]) => [ref!, oid!]));

/** What `awbs.remote` was while the repository's config file had this text. */
const settings = new WeakMap<Repository, { text: string; name: Promise<string> }>();

export class Remote {
  /** The name, fit for a message. */
  readonly label: string;

  constructor(
    readonly repo: Repository,
    /** A configured remote, a URL or an absolute path. */
    readonly name: string,
  ) {
    this.label = printable(withoutPasswords(name));
    if (name.startsWith("-"))
      throw new AwbsError("E_USAGE", `"${this.label}" is no remote.`, "`git remote` lists the remotes.");
  }

  /** The remote that `awbs.remote` names now. A daemon must notice a `sync` that set it after it started. */
  static async configured(repo: Repository): Promise<Remote | undefined> {
    const text = readText(join(repo.commonDir, "config")) ?? "";
    if (!repo.config.get("awbs.remote") && !/^\s*\[awbs\]/im.test(text)) return undefined;
    if (settings.get(repo)?.text !== text)
      settings.set(repo, { text, name: repo.git.text(["config", "--get", "awbs.remote"], { allow: [1] }) });
    const name = await settings.get(repo)!.name.catch((error: unknown) => {
      settings.delete(repo);
      throw error;
    });
    return name ? new Remote(repo, name) : undefined;
  }

  /** Makes this remote the commit point of every later write. */
  async makeCommitPoint(session: WriteSession): Promise<void> {
    await session.step(["config.lock"], () => this.repo.git.run(["config", "awbs.remote", this.name]));
  }

  /** The ref in which Git remembers this remote's `branch`, if it keeps one. */
  trackingRef(branch: string): string | undefined {
    const ref = `refs/remotes/${this.name}/${branch}`;
    const destination = this.setting("fetch")?.split(":")[1];
    return destination?.replace("*", () => branch) === ref ? ref : undefined;
  }

  async list(): Promise<Listing> {
    const patterns = ["refs/awbs/*", "refs/notes/awbs", "refs/heads/*"];
    const { stdout } = await this.require("read", ["ls-remote", "--refs", this.name, ...patterns]);
    return parseListing(stdout.toString());
  }

  /** For a command that also works offline: it waits only briefly, and asks for no password. Undefined without an answer. */
  async glanceAt(ref: string): Promise<Listing | undefined> {
    const { status, stdout } = await this.run(["ls-remote", "--refs", this.name, ref], {
      env: NO_PROMPTS,
      mostSeconds: GLANCE_SECONDS,
    });
    return status === 0 ? parseListing(stdout.toString()) : undefined;
  }

  /**
   * Stores the objects of `refs`, or those that they name `byId`. It writes no ref and no FETCH_HEAD, so it may run
   * inside another Git command.
   */
  async fetch(refs: readonly string[], { byId = false } = {}): Promise<void> {
    if (refs.length === 0) return;
    // All that is new under our refs is read at once, so a partial clone gains nothing by leaving it out.
    const filter = this.setting("promisor") ? [byId ? "--filter=blob:none" : "--no-filter"] : [];
    await this.receive(filter, `${refs.join("\n")}\n`, byId ? ["fetch.negotiationAlgorithm=noop"] : []);
  }

  /**
   * Fetches the branch `ref` into its remote-tracking ref. We move that ourselves: Git's fetch fails when another has
   * moved it meanwhile, and leaves a lock that no journal names when it is killed.
   */
  async track(ref: string, trackingRef: string): Promise<void> {
    const { refs, objects, writeLock } = this.repo;
    for (let tries = TRACKING_TRIES; tries > 0; tries--) {
      const from = await refs.read(trackingRef);
      const { stdout } = await this.require("fetch from", ["ls-remote", "--refs", this.name, ref]);
      const to = parseListing(stdout.toString()).get(ref);
      if (to === from) return;
      await this.receive([], `${ref}\n`, []);
      // The branch may have been replaced since it was listed.
      if (!to || (await objects.sizeOf(to)) === undefined) continue;
      try {
        return await writeLock.hold((session) => refs.update(session, [{ ref: trackingRef, from, to }]));
      } catch (error) {
        if (!isRefRace(error)) throw error;
      }
    }
    throw transferError(this.label, "fetch from", `${ref} changed during each of ${TRACKING_TRIES} tries.`);
  }

  /** Makes all of `updates` or none. After a failure whose verdict is unknown, only reading back tells which. */
  async push(updates: readonly PushUpdate[]): Promise<PushFailure | undefined> {
    const refspecs = updates.map(({ ref, to, force }) => `${force && to ? "+" : ""}${to ?? ""}:${ref}`);
    const args = [
      "push",
      "--atomic",
      "--porcelain",
      "--progress",
      "--no-follow-tags",
      "--recurse-submodules=no",
      ...updates.flatMap(({ ref, expected }) => (expected ? `--force-with-lease=${ref}:${expected}` : [])),
    ];
    const isMirror = this.repo.config.isOn(`remote.${this.name}.mirror`);
    const {
      status,
      stdout,
      stderr,
      timedOut = false,
    } = await this.run([...args, this.name, ...refspecs], {
      config: isMirror ? [`remote.${this.name}.mirror=false`] : [],
      // The receiving Git of a path is our child. Killed with us, it would leave its locks to stop every clone.
      detached: this.isPath(),
    });
    if (status === 0) return undefined;
    const { verdict, output } = readPushFailure(stdout.toString(), stderr);
    return { error: transferError(this.label, "push to", output), verdict, timedOut };
  }

  /** Runs a Git command that talks to this remote, and must succeed. `action` completes "Could not … REMOTE". */
  async require(action: string, args: readonly string[], options: TransferOptions = {}): Promise<GitResult> {
    const result = await this.run(args, options);
    if (result.status !== 0) throw transferError(this.label, action, result.stderr);
    return result;
  }

  isPath(): boolean {
    return /^(file:|\.{0,2}\/)/.test(this.setting("pushurl") ?? this.setting("url") ?? this.name);
  }

  private async receive(
    flags: readonly string[],
    refspecs: string,
    config: readonly string[],
  ): Promise<void> {
    const nothingElse = ["--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance"];
    const args = ["fetch", "--progress", "--refmap=", "--no-write-fetch-head", ...nothingElse, "--stdin"];
    await this.repo.withScratch((trace) =>
      this.require("fetch from", [...args, ...flags, this.name], {
        input: refspecs,
        config: ["fetch.writeCommitGraph=false", ...config],
        // Git shows no progress while it unpacks a few objects, however large, but it can copy what arrives.
        env: { GIT_TRACE_PACKFILE: trace },
      }),
    );
  }

  private setting(name: string): string | undefined {
    return this.repo.config.get(`remote.${this.name}.${name}`);
  }

  private async run(
    args: readonly string[],
    { unreportedBytes = 0, mostSeconds = Infinity, ...options }: TransferOptions,
  ): Promise<GitResult & { timedOut?: boolean }> {
    const { repo } = this;
    const seconds =
      Math.min(this.silenceSeconds(), mostSeconds) + Math.floor(unreportedBytes / SLOWEST_BYTES_A_SECOND);
    const patience = new Patience(seconds, options.env?.GIT_TRACE_PACKFILE);
    const takeTerminalBack = lendTerminal(repo.onProgress, `Talking to ${this.label}`);
    const usersOwn = Object.fromEntries(OWN_VARIABLES.map((name) => [name, repo.env[name]]));
    try {
      return await repo.git.run(args, {
        ...options,
        config: [...rememberingCredentials(repo), ...(options.config ?? [])],
        // A remote's relative path starts at the top of the work tree.
        cwd: repo.top,
        // LANGUAGE picks Git's messages, which we read, and leaves the rest of the locale alone.
        env: { ...usersOwn, LANGUAGE: "en", ...options.env },
        signal: patience.signal,
        onOutput(chunk) {
          patience.renew();
          // Once data moves, Git will not ask for a password any more, so the progress line can return.
          if (PROGRESS.test(chunk.toString())) takeTerminalBack();
        },
        allow: "any",
      });
    } catch (error) {
      const failed = { status: 1, stdout: Buffer.alloc(0) };
      if (error instanceof AwbsError) return { ...failed, stderr: error.message };
      if (!patience.signal.aborted) throw error;
      const stderr = `Nothing moved for ${seconds} s. If it needs longer, run \`git config awbs.remoteTimeout SECONDS\`.`;
      return { ...failed, stderr, timedOut: true };
    } finally {
      patience.end();
      takeTerminalBack();
    }
  }

  private silenceSeconds(): number {
    const setting = this.repo.config.get("awbs.remotetimeout");
    const seconds = Number(setting ?? SILENCE_SECONDS);
    if (seconds > 0) return seconds;
    throw new AwbsError(
      "E_USAGE",
      `awbs.remoteTimeout is "${printable(setting!)}", not a number of seconds above 0.`,
      `Run \`git config awbs.remoteTimeout ${SILENCE_SECONDS}\`.`,
    );
  }
}
