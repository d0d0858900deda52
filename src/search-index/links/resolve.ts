// From a reference to the files that it means, by the rules of its language.
import { childOf, extensionOf, nameOf, parentOf } from "../../base/paths.js";
import type { Language, Reference } from "../structure/languages.js";
import {
  directoriesAbove,
  joinPath,
  nearest,
  NO_FILE,
  OUTSIDE,
  type Project,
  type Resolved,
} from "./project.js";
import { resolveScript } from "./scripts.js";

/** Undefined for a reference that names no file, such as a URL. */
type Resolver = (project: Project, from: string, reference: Reference) => Promise<Resolved | undefined>;

const oneOr = (path: string | undefined, otherwise: Resolved): Resolved =>
  path === undefined ? otherwise : [path];
const isFound = (resolved: Resolved): resolved is string[] => Array.isArray(resolved);

const markdown: Resolver = async (project, from, { target, isWiki }) => {
  if (isWiki) {
    // The top of the wiki may lie above the repository, so the first directories of a longer path are dropped in turn.
    const names = target.replace(/^\.?\//, "").split("/");
    const tails = names.slice(0, Math.max(1, names.length - 1)).map((_, at) => names.slice(at).join("/"));
    const named = tails.flatMap((tail) => [`${tail}.md`, tail]).map((name) => project.endingIn(name, true));
    const beside = project.first([`${target}.md`, target].map((name) => joinPath(parentOf(from), name)));
    return oneOr(beside, nearest(from, named.find(({ length }) => length > 0) ?? [], NO_FILE));
  }
  const path = target.replace(/[#?].*/s, "");
  if (path === "" || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(path)) return undefined;
  // A site's own root may be any directory above the page.
  const places = path.startsWith("/") ? directoriesAbove(from).reverse() : [parentOf(from)];
  const pages = places.map((directory) => joinPath(directory || ".", path));
  const forms = pages.flatMap((page) => [
    page,
    `${page.replace(/\.html$/, "")}.md`,
    childOf(page, "README.md"),
    childOf(page, "index.md"),
  ]);
  return oneOr(
    project.first(forms),
    project.filesIn(pages[0]!).length > 0 ? { reason: "a directory" } : NO_FILE,
  );
};

function pythonModule(project: Project, from: string, name: string): Resolved {
  const dots = /^\.*/.exec(name)![0].length;
  const path = name.slice(dots).replaceAll(".", "/");
  const forms = (module: string): string[] => [
    `${module}.py`,
    childOf(module, "__init__.py"),
    `${module}.pyi`,
  ];
  if (dots > 0)
    return oneOr(
      project.first(forms(joinPath(parentOf(from), `./${"../".repeat(dots - 1)}${path}`))),
      NO_FILE,
    );
  // A name starts in a directory that is not itself a package.
  const startsAtRoot = (file: string, tail: string): boolean => {
    const root = file.slice(0, -tail.length);
    return (
      !project.has(`${root}__init__.py`) &&
      (tail.includes("/") || from.startsWith(root) || /(^|\/)(src|lib)\/$/.test(root))
    );
  };
  const files = forms(path)
    .slice(0, 2)
    .flatMap((tail) => project.endingIn(tail).filter((file) => startsAtRoot(file, tail)));
  return nearest(from, files, OUTSIDE);
}

const python: Resolver = async (project, from, { target, otherwise }) => {
  const resolved = pythonModule(project, from, target);
  return isFound(resolved) || otherwise === undefined ? resolved : pythonModule(project, from, otherwise);
};

/** The directory of each manifest called `file`, by the name that `pattern` finds in it. */
function namedRoots(
  project: Project,
  file: string,
  pattern: RegExp,
): Promise<[name: string, directory: string][]> {
  return project.once(file, async () => {
    const roots = project.endingIn(file).map(async (path): Promise<[string, string][]> => {
      const name = pattern.exec(await project.settings(path))?.[1];
      return name ? [[name, parentOf(path)]] : [];
    });
    return (await Promise.all(roots)).flat().sort(([left], [right]) => right.length - left.length);
  });
}

export const goModules = (project: Project): Promise<[string, string][]> =>
  namedRoots(project, "go.mod", /^module\s+"?([^\s"]+)/m);

export const rustCrates = async (project: Project): Promise<[string, string][]> =>
  (await namedRoots(project, "Cargo.toml", /^\[package\]\s(?:(?!\[).*\n)*?name\s*=\s*"([^"]+)"/m)).map(
    ([name, directory]) => [name.replaceAll("-", "_"), directory],
  );

const go: Resolver = async (project, _, { target }) => {
  const [name, root] =
    (await goModules(project)).find(([module]) => `${target}/`.startsWith(`${module}/`)) ?? [];
  if (name === undefined) return OUTSIDE;
  const files = project
    .filesIn(joinPath(root!, `.${target.slice(name.length)}`))
    .filter((path) => /(?<!_test)\.go$/.test(path));
  return files.length > 0 ? files : NO_FILE;
};

const rust: Resolver = async (project, from, { target }) => {
  const fileOf = (module: string): string | undefined =>
    project.first([`${module}.rs`, ...["mod.rs", "lib.rs", "main.rs"].map((name) => childOf(module, name))]);
  const isRoot = /(^|\/)(mod|lib|main|build)\.rs$|(^|\/)(bin|tests|examples|benches)\/[^/]+$/.test(from);
  const own = isRoot ? parentOf(from) : from.slice(0, -".rs".length);
  if (target.startsWith("mod ")) return oneOr(fileOf(childOf(own, target.slice("mod ".length))), NO_FILE);
  const names = target.replace(/^::/, "").split("::");
  let module = own;
  if (names[0] === "crate") {
    const roots = directoriesAbove(from).filter((directory) =>
      project.first(["lib.rs", "main.rs"].map((name) => childOf(directory, name))),
    );
    module = roots[0] ?? parentOf(from);
    names.shift();
  } else if (names[0] === "self" || names[0] === "super") {
    while (names[0] === "self" || names[0] === "super")
      if (names.shift() === "super") module = parentOf(module);
    // Most often this is `use super::*` in a module of tests within the file.
    if (names.length === 0) return undefined;
  } else if (!fileOf(childOf(own, names[0]!))) {
    const crate = (await rustCrates(project)).find(([name]) => name === names[0]);
    if (!crate) return OUTSIDE;
    module = childOf(crate[1], "src");
    names.shift();
  }
  for (const name of names) {
    if (!fileOf(childOf(module, name))) break;
    module = childOf(module, name);
  }
  return oneOr(fileOf(module), NO_FILE);
};

const java: Resolver = async (project, from, { target }) => {
  const names = target.split(".");
  // The last names may be those of a nested class or of a static member.
  for (let length = names.length; length > 1; length--) {
    const files = project.endingIn(`${names.slice(0, length).join("/")}.java`);
    if (files.length > 0) return nearest(from, files, OUTSIDE);
  }
  const directory = `/${names.slice(0, -1).join("/")}`;
  const inPackage = (path: string): boolean =>
    extensionOf(path) === "java" && `/${parentOf(path)}`.endsWith(directory);
  const files =
    names.at(-1) === "*"
      ? await project.once(target, async () => project.source.paths.filter(inPackage))
      : [];
  return files.length > 0 ? files : OUTSIDE;
};

/** The compiler's list of directories is not known, so the usual places are tried. */
const cpp: Resolver = async (project, from, { target }) => {
  const [name, isQuoted] = [target.slice(1, -1), target.startsWith('"')];
  const directories = directoriesAbove(from);
  const places = [
    ...(isQuoted || name.includes("/") ? directories : []),
    ...directories.map((one) => childOf(one, "include")),
  ];
  const found = project.first(places.map((directory) => joinPath(directory, name)));
  if (!isQuoted && name === nameOf(name)) return oneOr(found, OUTSIDE);
  const elsewhere = project
    .endingIn(name)
    .filter((path) => isQuoted || `/${path}`.endsWith(`/include/${name}`));
  return oneOr(found, nearest(from, elsewhere, isQuoted ? NO_FILE : OUTSIDE));
};

const script: Resolver = (project, from, { target }) => resolveScript(project, from, target);

export const RESOLVERS: Record<Language, Resolver> = {
  markdown,
  typescript: script,
  tsx: script,
  javascript: script,
  python,
  go,
  rust,
  java,
  cpp,
};
