// The directory that takes the place of a client's own, such as ~/.claude. It lies in the job's stage, so the login
// and the copied settings end with the command, whatever becomes of the private home.
import { spawn } from "node:child_process";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { decodeText } from "../../base/encoding.js";
import { LIMITS } from "../../base/limits.js";
import { ancestorsOf, childOf } from "../../base/paths.js";
import { firstLine, printable } from "../../base/text.js";
import { OWN_DIRECTORY } from "../../sandbox/confinement.js";
import { existing, linksOnTheWay } from "../../sandbox/existing.js";
import { homeOf } from "../../sandbox/reach.js";
import { isInside, listDirectory, lstat, makeDirectory, realPath, remove } from "../../system/files.js";
import { readBoundedFile } from "../../system/text-input.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import type { Client } from "./client.js";
import { JSON_SYNTAX, type Settings, type Syntax } from "./settings.js";

/** How deep in a shared directory links are looked for. Dotfile managers link single files. */
const LINK_DEPTH = 4;
/** Directories with content from third parties. A link in them must not open the user's files. */
const INSTALLED = /^(plugins|extensions|local|packages|node_modules|\.git)(\/|$)/;

const CAN_MOUNT = process.platform === "linux";

interface ClientSurroundings {
  job: Job;
  plan: SandboxPlan;
  /** The variables that the client would have outside. */
  env: NodeJS.ProcessEnv;
  /** The work trees, the Git directory and whatever else the sandbox keeps from the command. */
  guarded: readonly string[];
  warn(message: string, hint: string): void;
}

const isFile = (path: string): boolean => existing(path).some((real) => statSync(real).isFile());

export const readSettingsFile = (path: string): string | undefined =>
  isFile(path) ? decodeText(readBoundedFile(path, LIMITS.recordBytes), path) : undefined;

/** Has `path` removed if this process dies first. Returns the function that calls that off. */
function removeAfterKill(path: string): () => void {
  const watcher = spawn("/bin/sh", ["-c", 'read line; /bin/rm -rf "$0"', path], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void watcher.kill();
}

export class StandIn {
  /** The user's directory, as the client names it and with links resolved. */
  readonly named: string;
  readonly real: string;
  /** The stand-in on this machine, and where the client finds it. */
  readonly source: string;
  readonly target: string;
  /** The value of the variable that moves the user's directory. */
  readonly movedTo: string | undefined;
  readonly userHome: string;
  private readonly shared = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly around: ClientSurroundings,
  ) {
    const { job, plan, env } = around;
    const { directory, moves } = client;
    this.userHome = homeOf(env);
    this.movedTo = env[moves.variable] || undefined;
    this.named = this.movedTo
      ? resolve(this.movedTo, moves.namesParent ? directory : "")
      : join(this.userHome, directory);
    this.real = realPath(this.named);
    this.source = join(job.stage.directory, "clients", directory);
    const coversTooMuch = isInside(this.userHome, this.real) || isInside(plan.place, this.real);
    const canCover = !coversTooMuch && !this.isGuarded(this.real) && !this.isGuarded(this.named);
    const hasMountPoint = !!lstat(this.real) || isInside(this.real, this.userHome);
    const elsewhere = CAN_MOUNT ? join(OWN_DIRECTORY, directory) : this.source;
    this.target = CAN_MOUNT && canCover && hasMountPoint ? this.real : elsewhere;
  }

  /** Fills the stand-in, and adds it to the plan. `conversations` is the directory in which those are kept. */
  mount(conversations: string): void {
    const { plan } = this.around;
    const { directory, moves, shared, copied, split } = this.client;
    makeDirectory(this.source, 0o700);
    this.around.job.stage.defer(removeAfterKill(this.source));
    plan.mounts.push({ source: this.source, target: this.target, access: "write" });
    const inPlace = this.target === this.real;
    if (inPlace) plan.openings.links.push(this.named);
    else if (!this.movedTo && !isInside(plan.place, join(this.userHome, directory)))
      this.linkInHome(directory, this.target);
    const inside = inPlace ? this.named : this.target;
    if (this.movedTo || !inPlace)
      plan.openings.env.push(`${moves.variable}=${moves.namesParent ? dirname(inside) : inside}`);
    for (const name of this.client.conversations) {
      makeDirectory(join(conversations, name), 0o700);
      this.bind(name, join(conversations, name), "write");
    }
    const entriesIn = (parent: string): string[] =>
      listDirectory(join(this.real, parent)).map((name) => childOf(parent, name));
    for (const parent of split) makeDirectory(join(this.source, parent));
    for (const name of ["", ...split].flatMap(entriesIn)) {
      if (copied.test(name) && isFile(join(this.real, name)))
        this.write(name, readFileSync(join(this.real, name)));
      else if (shared.test(name)) this.share(name);
    }
  }

  /** The stand-in would cover what the user opened in the directory, so that is mounted again. */
  uncover(paths: readonly string[], access: "read" | "write"): void {
    for (const path of this.target === this.real ? paths.flatMap(existing) : [])
      if (isInside(path, this.real)) this.around.plan.mounts.push({ source: path, target: path, access });
  }

  /** A file of the user's directory. */
  read(name: string): string | undefined {
    return readSettingsFile(resolve(this.real, name));
  }

  write(name: string, content: string | Buffer): void {
    makeDirectory(dirname(join(this.source, name)));
    remove(join(this.source, name));
    writeFileSync(join(this.source, name), content, { flag: "wx", mode: 0o600 });
  }

  /** Gives the client a changed copy of the user's settings file, and returns those settings. */
  edit(
    name: string,
    change: (settings: Settings) => void,
    { syntax = JSON_SYNTAX, from = name }: { syntax?: Syntax; from?: string } = {},
  ): Settings {
    const text = this.read(from) ?? "";
    let settings: Settings;
    try {
      settings = syntax.parse(text);
    } catch (error) {
      this.around.warn(
        `${printable(resolve(this.named, from))} is not well formed, so git-awbs could not add its part: ${printable(firstLine((error as Error).message))}.`,
        "Mend that file, then run the command again.",
      );
      this.write(name, text);
      return {};
    }
    change(settings);
    this.write(name, syntax.format(settings));
    return settings;
  }

  /** Whether the stand-in has this entry. */
  has(name: string): boolean {
    return !!lstat(join(this.source, name));
  }

  /** Shows an entry of the user's directory, read-only, with what its links lead to. */
  share(name: string): void {
    const [real] = existing(join(this.real, name));
    if (!real || this.has(name) || ancestorsOf(name).some((above) => this.shared.has(above))) return;
    this.shared.add(name);
    if (isInside(real, this.real) || this.isGuarded(real)) {
      this.bind(name, real, "read");
    } else {
      // Relative links below it lead the same way only if it keeps its own path.
      this.link(name, real);
      this.around.plan.openings.allowRead.push(real);
    }
    if (!INSTALLED.test(name)) this.followLinks(real, LINK_DEPTH);
  }

  /** Shows a file or directory of the user's at its own path, read-only. False if the sandbox must keep it closed. */
  open(path: string): boolean {
    const real = realPath(path);
    if (isInside(this.userHome, real) || isInside(this.real, real)) return false;
    const isOwn = isInside(real, this.real);
    if (!isOwn && this.isGuarded(real)) return false;
    for (const each of [...linksOnTheWay(path), real])
      if (each !== this.real && isInside(each, this.real)) this.share(relative(this.real, each));
    if (!isOwn) this.around.plan.openings.allowRead.push(real);
    this.around.plan.openings.links.push(path);
    return true;
  }

  /** Like `open`, for a directory of the user's own that may be absent, and that may hold links. */
  openWithLinks(path: string): void {
    if (existing(path).length > 0 && this.open(path)) this.followLinks(realPath(path), LINK_DEPTH);
  }

  /** Puts a link into the run's private home. */
  linkInHome(name: string, target: string): void {
    const { home } = this.around.job;
    makeDirectory(home, 0o700);
    remove(join(home, name));
    symlinkSync(target, join(home, name));
  }

  private followLinks(directory: string, depth: number): void {
    if (depth === 0 || !lstat(directory)?.isDirectory()) return;
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      const path = join(directory, entry.name);
      if (entry.isSymbolicLink() && existing(path).length > 0 && !this.open(path)) {
        this.around.warn(
          `${printable(path)} is a link to ${printable(realPath(path))}, which the sandbox keeps closed.`,
          `Put a copy in place of the link if ${this.client.title} needs it.`,
        );
      } else if (entry.isDirectory() && !INSTALLED.test(entry.name)) this.followLinks(path, depth - 1);
    }
  }

  private bind(name: string, source: string, access: "read" | "write"): void {
    this.around.plan.mounts.push({ source, target: join(this.target, name), access });
    if (!CAN_MOUNT) this.link(name, source);
    else if (statSync(source).isDirectory()) makeDirectory(join(this.source, name));
    else this.write(name, "");
  }

  private link(name: string, target: string): void {
    makeDirectory(dirname(join(this.source, name)));
    symlinkSync(target, join(this.source, name));
  }

  private isGuarded(path: string): boolean {
    // A repository of dotfiles may have the whole home directory as its work tree.
    return this.around.guarded.some((each) => isInside(path, each) && !isInside(this.userHome, each));
  }
}
