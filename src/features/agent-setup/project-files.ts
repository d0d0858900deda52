// The files of a project that speak to coding agents: the tracked ones, and the user's personal ones beside them.
import { join, posix } from "node:path";
import { LIMITS } from "../../base/limits.js";
import { ancestorsOf, childOf, parentOf, pathProblem } from "../../base/paths.js";
import type { AgentName } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { asFile, DIRECTORY, isRegular, SYMLINK, type TreeEntry } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { readUntrustedFile, realPath } from "../../system/files.js";
import { isPersonalFile } from "../../workspace/personal-files.js";
import { shownFiles } from "../../workspace/projection.js";
import { CLIENTS } from "./clients.js";

const INSTRUCTION_NAMES = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"];
const IMPORT = /(?:^|\s)@([^\s~/]\S*\.md)\b/g;
const MAX_LINKS = 5;

export class ProjectFiles {
  constructor(
    private readonly repo: Repository,
    private readonly tree: string,
    readonly scope: Scope,
  ) {}

  entry(path: string): Promise<TreeEntry | undefined> {
    return entryAt(this.repo.objects, this.tree, path);
  }

  /** Whether a tracked file or link is where `path` needs a directory. */
  async isBlocked(path: string): Promise<boolean> {
    for (const above of ancestorsOf(path)) if (asFile(await this.entry(above))) return true;
    return false;
  }

  /** The text of a tracked file, unless it is hidden. A link counts only if the view shows what it leads to. */
  async text(path: string, linksLeft = MAX_LINKS): Promise<string | undefined> {
    const entry = this.scope.hides(path) ? undefined : await this.entry(path);
    if (isRegular(entry)) return this.read(entry!);
    if (entry?.mode !== SYMLINK || linksLeft === 0) return undefined;
    const target = posix.join(parentOf(path), await this.read(entry));
    return this.scope.shows(target) ? this.text(target, linksLeft - 1) : undefined;
  }

  async shownText(path: string): Promise<string | undefined> {
    return this.scope.shows(path) ? this.text(path) : undefined;
  }

  /** The text of a file that the user keeps in the work tree and the project does not track. */
  async personalText(path: string): Promise<string | undefined> {
    const { workTree } = this.repo;
    if (!workTree || this.scope.hides(path) || (await this.entry(path)) || (await this.isBlocked(path)))
      return undefined;
    // An agent may have landed a link under any name but a personal one.
    const file = isPersonalFile(path) ? realPath(join(workTree, path)) : join(workTree, path);
    const text = readUntrustedFile(file, LIMITS.recordBytes)?.toString();
    return text === undefined || (await this.isTrackedInCheckout(path)) ? undefined : text;
  }

  /** The checkout may be at another commit than the view. What it tracks there is not the user's word either. */
  private async isTrackedInCheckout(path: string): Promise<boolean> {
    const { objects } = this.repo;
    const head = await this.repo.findCommit("HEAD");
    return !!head && !!(await entryAt(objects, await objects.treeOf(head), path));
  }

  /**
   * What a view must also read for `agents` to find the project's instructions, from the top down to each write
   * path, and the project's settings for them. `except` is left out.
   */
  async instructionPaths(agents: readonly AgentName[], except?: string): Promise<string[]> {
    const directories = new Set(["", ...this.scope.writePaths.flatMap(ancestorsOf)]);
    const settings = agents.flatMap((agent) => CLIENTS[agent].projectSettings);
    const found = new Set<string>();
    for (const directory of directories) {
      for (const name of INSTRUCTION_NAMES) found.add(childOf(directory, name));
      for (const path of settings.map((name) => childOf(directory, name))) {
        const entry = await this.entry(path);
        const names =
          entry?.mode === DIRECTORY ? (await this.repo.objects.tree(entry.oid)).keys() : undefined;
        for (const each of names ? Array.from(names, (name) => childOf(path, name)) : [path]) found.add(each);
      }
    }
    // Links are followed only from the instructions at the top, and only to Markdown. Otherwise an agent could land
    // a link that shows it any file.
    const leading = new Set(INSTRUCTION_NAMES);
    for (const path of leading) for (const target of await this.leadsTo(path)) leading.add(target);
    const lacking: string[] = [];
    for (const path of new Set([...found, ...leading]))
      if (path !== except && (await this.isLacking(path))) lacking.push(path);
    return lacking;
  }

  /** The Markdown files that a file imports with `@path`, or is a link to. */
  private async leadsTo(path: string): Promise<string[]> {
    const entry = asFile(this.scope.hides(path) ? undefined : await this.entry(path));
    if (!entry || !(isRegular(entry) || entry.mode === SYMLINK)) return [];
    const text = await this.read(entry);
    const named = entry.mode === SYMLINK ? [text] : Array.from(text.matchAll(IMPORT), ([, name]) => name!);
    return named.filter((name) => /^[^/].*\.md$/.test(name)).map((name) => posix.join(parentOf(path), name));
  }

  /** Naming a directory that holds a writable file would take that right away. */
  private async isLacking(path: string): Promise<boolean> {
    const { scope, repo } = this;
    const entry = await this.entry(path);
    if (!entry || pathProblem(path) || scope.shows(path) || scope.hides(path, entry.mode === DIRECTORY))
      return false;
    const byPattern = new Scope({ ...scope.rules, read: [], write: [], readGlob: [] });
    return (await shownFiles(repo.objects, byPattern, path, entry, 1)).length === 0;
  }

  private async read({ oid }: TreeEntry): Promise<string> {
    return (await this.repo.objects.read(oid, "blob")).toString();
  }
}
