// One hooks directory. A hook that was there before ours moves to `<directory>.chained`, where ours runs it.
// There it keeps its name, its depth and, through links, its neighbours: scripts find their helpers by those.
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { listDirectory, lstat, move, readText, remove, replaceFile } from "../../system/files.js";
import { packagePath } from "../../system/package.js";

const SCRIPTS = ["hook.sh", "guard.sh"];
const SETTINGS = "settings.sh";

const shipped = (name: string): string => fs.readFileSync(packagePath(`hooks/${name}`), "utf8");

export class HooksDirectory {
  private readonly entry = shipped("entry");
  /** The line that makes a hook ours, whatever the user has added to it. */
  private readonly ourLine = this.entry.slice(this.entry.indexOf("\n") + 1);
  private readonly chained: string;
  private readonly support: string;

  constructor(readonly path: string) {
    this.chained = `${path}.chained`;
    this.support = join(path, "awbs");
  }

  get settings(): string | undefined {
    return readText(join(this.support, SETTINGS));
  }

  get hasCurrentScripts(): boolean {
    return SCRIPTS.every((name) => readText(join(this.support, name)) === shipped(name));
  }

  runsOurs(name: string): boolean {
    return this.ourText(name) !== undefined && (lstat(join(this.path, name))!.mode & 0o100) !== 0;
  }

  chainedHook(name: string): string | undefined {
    return lstat(join(this.chained, name)) && join(this.chained, name);
  }

  install(names: readonly string[], settings: string): void {
    for (const name of SCRIPTS) this.writeSupport(name, shipped(name));
    this.writeSupport(SETTINGS, settings);
    for (const name of listDirectory(this.path)) if (!names.includes(name)) this.takeOut(name);
    for (const name of names) this.putIn(name);
    if (lstat(this.chained)) this.linkNeighbours(names);
  }

  /** Leaves the directory as it would be had we never been in it. */
  uninstall(): void {
    if (!lstat(this.support)) return;
    const kept = listDirectory(this.path).filter((name) => this.takeOut(name));
    for (const name of kept.length > 0 ? [] : listDirectory(this.chained)) {
      if (this.isNeighbourLink(name)) remove(join(this.chained, name));
      else move(join(this.chained, name), this.freePlace(name));
    }
    if (kept.length === 0) remove(this.chained);
    remove(this.support);
  }

  private ourText(name: string): string | undefined {
    const stats = lstat(join(this.path, name));
    const text = stats?.isFile() && stats.size < 2 ** 20 ? readText(join(this.path, name)) : undefined;
    return text?.includes(this.ourLine) ? text : undefined;
  }

  private writeSupport(name: string, text: string): void {
    if (readText(join(this.support, name)) !== text) replaceFile(join(this.support, name), text);
  }

  private putIn(name: string): void {
    const path = join(this.path, name);
    if (this.runsOurs(name)) return;
    if (this.ourText(name)) return fs.chmodSync(path, 0o755);
    if (lstat(path)) {
      const earlier = this.chainedHook(name);
      // Without git-awbs, the new hook would have replaced the chained one. So that is set aside, and no longer runs.
      if (earlier && readText(earlier) !== readText(path)) move(earlier, this.freePlace(name));
      move(path, join(this.chained, name));
    }
    replaceFile(path, this.entry, { mode: 0o755 });
  }

  /** Returns whether the hook, with the lines that the user added to it, still needs the chained directory. */
  private takeOut(name: string): boolean {
    const [path, text, chained] = [join(this.path, name), this.ourText(name), this.chainedHook(name)];
    if (text === undefined) return false;
    if (text === this.entry) {
      remove(path);
      if (chained && !this.isNeighbourLink(name)) move(chained, path);
      return false;
    }
    const call = chained ? '"${0%/*}.chained/${0##*/}" "$@" || exit\n' : "";
    replaceFile(path, text.replace(this.ourLine, call), { mode: 0o755 });
    return chained !== undefined;
  }

  private linkNeighbours(ours: readonly string[]): void {
    for (const name of listDirectory(this.path)) {
      if (ours.includes(name) || name === "awbs" || name.endsWith(".sample") || this.chainedHook(name))
        continue;
      fs.symlinkSync(linkAt(join(this.path, name)) ?? this.linkBack(name), join(this.chained, name));
    }
  }

  private isNeighbourLink(name: string): boolean {
    const link = linkAt(join(this.chained, name));
    return link !== undefined && [this.linkBack(name), linkAt(join(this.path, name))].includes(link);
  }

  private linkBack(name: string): string {
    return join("..", basename(this.path), name);
  }

  private freePlace(name: string): string {
    const path = join(this.path, name);
    return lstat(path) ? `${path}.replaced-${Date.now()}` : path;
  }
}

const linkAt = (path: string): string | undefined =>
  lstat(path)?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
