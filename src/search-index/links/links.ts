// What a file imports or links to, and what points at it.
import { chunks, getOrCreate } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { isWithin, nameOf, parentOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { IndexLinksResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { unreadFields } from "../contents/matching.js";
import { Unreadable } from "../documents/converted.js";
import { languageOf, type Language } from "../structure/languages.js";
import { compareNaturally } from "../words.js";
import { Project, type FileSource } from "./project.js";
import { referencesIn } from "./references.js";
import { goModules, RESOLVERS, rustCrates } from "./resolve.js";
import { scriptAliasesOf } from "./scripts.js";

const FILES_AT_ONCE = 32;
/** A file with one of these names stands for its directory. */
const DIRECTORY_MODULE = /^(index|__init__|mod|lib|main|readme)\./i;

type Outgoing = Pick<IndexLinksResult, "links" | "unresolved">;

const isScript = (language: Language | undefined): boolean => /script$|tsx/.test(language ?? "");

export class Links {
  private readonly project: Project;
  private readonly known = new Map<string, Promise<Outgoing>>();
  private readonly unread = new Map<string, string>();

  constructor(source: FileSource) {
    this.project = new Project(source);
  }

  async of(path: string): Promise<IndexLinksResult> {
    this.require(path);
    const { links, unresolved } = await this.from(path);
    const linkedFrom = await this.to(path);
    return {
      path,
      links,
      unresolved,
      linkedFrom,
      ...unreadFields(Array.from(this.unread, ([file, unread]) => ({ path: file, unread }))),
    };
  }

  /** `path`, what it reaches in up to `depth` steps, and what reaches it in as many. */
  async around(path: string, depth: number): Promise<string[]> {
    this.require(path);
    const steps = [async (one: string) => (await this.from(one)).links, (one: string) => this.to(one)];
    const all = new Set<string>();
    for (const step of steps) {
      const seen = new Set([path]);
      for (let [level, last] = [0, [path]]; level < depth && last.length > 0; level++) {
        const before = seen.size;
        for (const one of last) for (const link of await step(one)) seen.add(link.path);
        last = [...seen].slice(before);
      }
      for (const one of seen) all.add(one);
    }
    return [...all];
  }

  private require(path: string): void {
    if (this.project.has(path)) return;
    throw new AwbsError(
      "E_NOT_FOUND",
      `${printable(path || ".")} is not among the files that are searched.`,
      hints.findFilePath(),
    );
  }

  private from(path: string): Promise<Outgoing> {
    return getOrCreate(this.known, path, async () => {
      const language = languageOf(path);
      const [links, unresolved] = [
        new Map<string, Outgoing["links"][number]>(),
        new Map<string, Outgoing["unresolved"][number]>(),
      ];
      for (const reference of language ? await referencesIn(language, await this.textOf(path)) : []) {
        const { line, otherwise: target = reference.target } = reference;
        const resolved = (await RESOLVERS[language!](this.project, path, reference)) ?? [];
        if (!Array.isArray(resolved)) getOrCreate(unresolved, target, () => ({ target, line, ...resolved }));
        else
          for (const file of resolved)
            if (file !== path) getOrCreate(links, file, () => ({ path: file, line }));
      }
      return { links: [...links.values()], unresolved: [...unresolved.values()] };
    });
  }

  private async textOf(path: string): Promise<string> {
    try {
      return await this.project.source.text(path);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.unread.set(path, error.message);
      return "";
    }
  }

  private async to(path: string): Promise<IndexLinksResult["linkedFrom"]> {
    const found: IndexLinksResult["linkedFrom"] = [];
    for (const some of chunks(await this.mayPointAt(path), FILES_AT_ONCE)) {
      const lists = await Promise.all(some.map((file) => this.from(file)));
      lists.forEach(({ links }, at) => {
        const link = links.find((one) => one.path === path);
        if (link) found.push({ path: some[at]!, line: link.line });
      });
    }
    return found;
  }

  /** The files that hold a name by which `path` can be meant, and those near enough to need none. */
  private async mayPointAt(path: string): Promise<string[]> {
    const { project } = this;
    const [language, name, directory] = [languageOf(path), nameOf(path), parentOf(path)];
    const stem = language === "cpp" ? name : name.replace(/(?!^)(\.d)?\.[^.]*$/, "");
    const isDirectoryModule = DIRECTORY_MODULE.test(name) && language !== "cpp";
    const roots =
      language === "go" ? await goModules(project) : language === "rust" ? await rustCrates(project) : [];
    const names = [
      stem,
      ...(isDirectoryModule || language === "go" ? [nameOf(directory)] : []),
      ...(language === "java" ? [`${nameOf(directory)}.*`] : []),
      ...roots.flatMap(([module, root]) =>
        directory === root || (isDirectoryModule && parentOf(directory) === root) ? module : [],
      ),
      ...(isScript(language) ? await scriptAliasesOf(project, path) : []),
    ];
    const spellings = names
      .filter(Boolean)
      .flatMap((one) => [one, encodeURI(one.toWellFormed()), one.normalize("NFC"), one.normalize("NFD")]);
    const inside = isDirectoryModule
      ? directory
      : language === "rust"
        ? path.slice(0, -".rs".length)
        : undefined;
    const near =
      inside === undefined
        ? []
        : project.source.paths.filter((file) => isWithin(file, inside) && languageOf(file) === language);
    const canPoint = (file: string): boolean => {
      const from = languageOf(file);
      return (
        from === "markdown" ||
        (!!from && (!language || from === language || (isScript(from) && isScript(language))))
      );
    };
    const holding = await project.source.holding({ any: [...new Set(spellings)] });
    return [...new Set([...holding, ...near])]
      .filter((file) => file !== path && canPoint(file))
      .sort(compareNaturally);
  }
}
