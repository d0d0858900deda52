// Resolving the imports of TypeScript and JavaScript: relative paths, the aliases of a tsconfig.json, and the
// project's own packages.
import { createRequire } from "node:module";
import { childOf, parentOf } from "../../base/paths.js";
import { joinPath, NO_FILE, OUTSIDE, type Project, type Resolved } from "./project.js";

const EXTENSIONS = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json"];
const MOST_EXTENDS = 8;

/** A pattern with at most one star, and the repository paths that it stands for. */
type Alias = [pattern: string, targets: string[]];

const asRecord = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};

/** The strings in a value of any depth, such as `exports` with its conditions. */
const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(asRecord(value)).flatMap(stringsIn);

async function jsonIn(project: Project, path: string): Promise<Record<string, unknown>> {
  const { parse } = createRequire(import.meta.url)("jsonc-parser") as typeof import("jsonc-parser");
  return asRecord(parse(await project.settings(path)));
}

const aliasesOf = (table: unknown, directory: string, prefix = (key: string): string => key): Alias[] =>
  Object.entries(asRecord(table)).map(([key, value]) => [
    prefix(key),
    stringsIn(value).map((one) => joinPath(directory, one)),
  ]);

function compilerAliases(project: Project, file: string, depth = 0): Promise<Alias[]> {
  return project.once(`aliases ${depth} ${file}`, async () => {
    const config = await jsonIn(project, file);
    const { baseUrl, paths } = asRecord(config.compilerOptions);
    const base = joinPath(parentOf(file), typeof baseUrl === "string" ? baseUrl : ".");
    const aliases = aliasesOf(paths, base);
    if (baseUrl !== undefined) aliases.push(["*", [childOf(base, "*")]]);
    for (const other of depth < MOST_EXTENDS
      ? [...stringsIn(config.extends), ...stringsIn(config.references)]
      : []) {
      const found = project.first(["", ".json"].map((end) => joinPath(parentOf(file), other + end)));
      if (found) aliases.push(...(await compilerAliases(project, found, depth + 1)));
    }
    return aliases;
  });
}

/** What a package is built into is seldom in the repository, so its usual sources are tried too. */
function packageAliases(project: Project): Promise<Alias[]> {
  return project.once("packages", async () => {
    const aliases: Alias[] = [];
    for (const file of project.endingIn("package.json")) {
      const { name, exports, source, module, main } = await jsonIn(project, file);
      if (typeof name !== "string") continue;
      const directory = parentOf(file);
      const hasSubpaths = Object.keys(asRecord(exports)).some((key) => key.startsWith("."));
      const entries = [
        source,
        hasSubpaths ? asRecord(exports)["."] : exports,
        module,
        main,
        "src/index",
        "index",
        "package.json",
      ];
      const table = { ...(hasSubpaths && asRecord(exports)), ".": entries };
      aliases.push(...aliasesOf(table, directory, (key) => name + key.slice(1)));
      aliases.push([`${name}/*`, [childOf(directory, "*"), childOf(directory, "src/*")]]);
    }
    return aliases;
  });
}

async function aliasesFor(project: Project, from: string): Promise<Alias[]> {
  const config = project.above(from, "tsconfig.json") ?? project.above(from, "jsconfig.json");
  const manifest = project.above(from, "package.json");
  const own =
    manifest &&
    project.once(`imports ${manifest}`, async () =>
      aliasesOf((await jsonIn(project, manifest)).imports, parentOf(manifest)),
    );
  return [
    ...(config ? await compilerAliases(project, config) : []),
    ...(own ? await own : []),
    ...(await packageAliases(project)),
  ];
}

function moduleAt(project: Project, path: string): string | undefined {
  return project.first([
    path,
    path.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
    path.replace(/\.js$/, ".tsx"),
    path.replace(/\.js$/, ".d.ts"),
    ...EXTENSIONS.map((extension) => path + extension),
    ...EXTENSIONS.map((extension) => childOf(path, `index${extension}`)),
  ]);
}

export async function resolveScript(project: Project, from: string, target: string): Promise<Resolved> {
  const specifier = target.replace(/\?.*/, "");
  if (/^\.\.?(\/|$)/.test(specifier)) {
    const found = moduleAt(project, joinPath(parentOf(from), specifier));
    return found ? [found] : NO_FILE;
  }
  for (const [pattern, targets] of await aliasesFor(project, from)) {
    const [before, after] = pattern.split("*") as [string, string?];
    if (
      after === undefined ? specifier !== before : !specifier.startsWith(before) || !specifier.endsWith(after)
    )
      continue;
    const starred = specifier.slice(before.length, specifier.length - (after?.length ?? 0));
    const found = targets
      .map((one) =>
        moduleAt(
          project,
          one.replace("*", () => starred),
        ),
      )
      .find(Boolean);
    if (found) return [found];
  }
  return OUTSIDE;
}

/** The aliases without a star by which `path` can be imported. */
export async function scriptAliasesOf(project: Project, path: string): Promise<string[]> {
  const aliases = await aliasesFor(project, path);
  return aliases.flatMap(([pattern, targets]) =>
    targets.some((one) => moduleAt(project, one) === path) ? pattern : [],
  );
}
