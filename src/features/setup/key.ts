// What decides the result of a setup. Two views with the same key start from the same layer.
import { hashJson } from "../../base/hash.js";
import { ancestorsOf, nameOf } from "../../base/paths.js";
import type { ScopeRules } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import { DIRECTORY, type TreeFile } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { fromContractPath, Scope } from "../../scope/scope.js";
import { IGNORE_FILE, shownFiles } from "../../workspace/projection.js";
import type { Setup } from "../view/presets.js";

const USUAL_NAMES = new Set(
  `package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs yarn.lock
  .yarnrc .yarnrc.yml bun.lock bun.lockb deno.json deno.lock .npmrc .nvmrc .node-version
  pyproject.toml setup.py setup.cfg uv.lock uv.toml poetry.lock pdm.lock Pipfile Pipfile.lock pylock.toml .python-version
  Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml go.mod go.sum go.work go.work.sum Gemfile Gemfile.lock
  composer.json composer.lock pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.lockfile
  mix.exs mix.lock Package.swift Package.resolved pubspec.yaml pubspec.lock packages.lock.json conanfile.txt
  conanfile.py vcpkg.json configure.ac .tool-versions mise.toml`.split(/\s+/),
);
const USUAL_PATTERN =
  /(^|\/)(requirements|constraints)([^/]*|\/[^/]+)\.(txt|in)$|(^|\/)patches\/[^/]+\.patch$/;

/**
 * What the setup of a view sees: the same files, all writable. Views that differ only in what they may write get
 * the same rules, and a view that sees less gets others.
 */
export function setupScope({ read, write, readGlob, writeGlob, hide, policyHidden }: ScopeRules): ScopeRules {
  const named = new Set([...read, ...write]);
  const hiding = { read: [], readGlob: [], hide, ...(policyHidden && { policyHidden }) };
  if (named.has(".")) return { ...hiding, write: ["."], writeGlob: [] };
  const topmost = [...named].filter((path) => !ancestorsOf(path).some((above) => named.has(above)));
  return { ...hiding, write: topmost.sort(), writeGlob: [...readGlob, ...writeGlob] };
}

/** The files of `tree` that the view shows at or below `path`. */
async function filesAt(objects: Objects, tree: string, scope: Scope, path: string): Promise<TreeFile[]> {
  const entry = path === "" ? ({ mode: DIRECTORY, oid: tree } as const) : await entryAt(objects, tree, path);
  return entry ? shownFiles(objects, scope, path, entry) : [];
}

export async function sourcesKey(
  objects: Objects,
  tree: string,
  rules: ScopeRules,
  { command, keyPaths }: Setup,
): Promise<string> {
  const scope = new Scope(rules);
  const under = (path: string): Promise<TreeFile[]> => filesAt(objects, tree, scope, fromContractPath(path));
  // A script that the command names counts too.
  const named = new Set(command.split(/[\s;&|<>()'"=]+/).map((word) => word.replace(/^\.\//, "")));
  const isUsual = ({ path }: TreeFile): boolean =>
    USUAL_NAMES.has(nameOf(path)) || USUAL_PATTERN.test(path) || named.has(path);
  const files =
    keyPaths.length > 0
      ? (await Promise.all(keyPaths.map(under))).flat()
      : (await under(".")).filter(isUsual);
  // The ignore rules decide what the layer keeps.
  return hashJson([
    command,
    rules,
    (await entryAt(objects, tree, IGNORE_FILE))?.oid ?? null,
    files.map(({ path, oid }) => [Buffer.from(path).toString("hex"), oid]),
  ]);
}
