// The files among which references are resolved. A file that the caller may not see is not among them, so a reference
// to it gets the same answer as one to a file that does not exist.
import { posix } from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { ancestorsOf, childOf, nameOf, parentOf } from "../../base/paths.js";
import type { Need } from "../contents/needs.js";
import { fold } from "../words.js";

/** The trusted commit, or a workspace. */
export interface FileSource {
  paths: readonly string[];
  /** At least the paths whose text has what `need` asks for. */
  holding(need: Need): Promise<string[]>;
  /** Throws `Unreadable` for a file that is too large, or not UTF-8. */
  text(path: string): Promise<string>;
}

/** The files that a reference means, or why there are none. */
export type Resolved = string[] | { reason: string };

export const NO_FILE = { reason: "no such file" };
export const OUTSIDE = { reason: "not a module of this project" };

/** `relative` from `directory`, as a repository path. Above the top, it is a path that no file has. */
export const joinPath = (directory: string, relative: string): string =>
  posix.join(directory, relative).replace(/^\.$|^\.\/$|\/$/, "");

/** The directory of `path` and those above it, nearest first, with the top. */
export const directoriesAbove = (path: string): string[] => [...ancestorsOf(path), ""];

export class Project {
  private readonly all: Set<string>;
  private readonly byName = new Map<string, string[]>();
  private readonly byDirectory = new Map<string, string[]>();
  private readonly derived = new Map<string, Promise<unknown>>();

  constructor(readonly source: FileSource) {
    this.all = new Set(source.paths);
    for (const path of source.paths) {
      getOrCreate(this.byName, fold(nameOf(path)), () => []).push(path);
      getOrCreate(this.byDirectory, parentOf(path), () => []).push(path);
    }
  }

  has(path: string): boolean {
    return this.all.has(path);
  }

  first(paths: readonly string[]): string | undefined {
    return paths.find((path) => this.all.has(path));
  }

  filesIn(directory: string): string[] {
    return this.byDirectory.get(directory) ?? [];
  }

  /** The files whose paths end in the names of `tail`. */
  endingIn(tail: string, anyCase = false): string[] {
    const form = anyCase ? fold : (text: string): string => text;
    return (this.byName.get(fold(nameOf(tail))) ?? []).filter((path) =>
      form(`/${path}`).endsWith(form(`/${tail}`)),
    );
  }

  /** The nearest file called `name` in a directory above `path`. */
  above(path: string, name: string): string | undefined {
    return this.first(directoriesAbove(path).map((directory) => childOf(directory, name)));
  }

  /** The text of a file of settings. One that cannot be read sets nothing. */
  settings(path: string): Promise<string> {
    return this.once(`text ${path}`, async () =>
      this.has(path) ? this.source.text(path).catch(() => "") : "",
    );
  }

  once<T>(key: string, make: () => Promise<T>): Promise<T> {
    return getOrCreate(this.derived, key, make) as Promise<T>;
  }
}

/** Of several files that a name fits, the one that shares the most directories with `from`. */
export function nearest(from: string, paths: readonly string[], otherwise: Resolved): Resolved {
  for (const directory of directoriesAbove(from)) {
    const within = paths.filter((path) => directory === "" || path.startsWith(`${directory}/`));
    if (within.length > 0) return within.length === 1 ? within : { reason: `${within.length} files fit it` };
  }
  return otherwise;
}
