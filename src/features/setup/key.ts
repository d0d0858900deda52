// What decides the result of a setup. Two views with the same key start from the same layer.
import { join } from "node:path";
import { catching } from "../../base/errors.js";
import { hashJson } from "../../base/hash.js";
import { ancestorsOf, encodePath, nameOf } from "../../base/paths.js";
import { readRecordFile } from "../../format/record-file.js";
import type { ScopeRules, SetupSources } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { DIRECTORY, type TreeFile } from "../../git/tree.js";
import { diffTrees, entryAt } from "../../git/tree-walk.js";
import { fromContractPath, Scope } from "../../scope/scope.js";
import { replaceFile } from "../../system/files.js";
import { IGNORE_FILE, shownFiles } from "../../workspace/projection.js";
import type { Setup } from "../view/presets.js";

/** Listing fewer than this is quick enough to do each time. */
const MANY_FILES = 2000;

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
  repo: Repository,
  tree: string,
  rules: ScopeRules,
  setup: Setup,
  runtimes: string,
): Promise<string> {
  const { objects } = repo;
  const { command, keyPaths } = setup;
  const scope = new Scope(rules);
  const named = keyPaths.map((path) => filesAt(objects, tree, scope, fromContractPath(path)));
  const files =
    named.length > 0 ? (await Promise.all(named)).flat() : await usualFiles(repo, tree, scope, command);
  // The ignore rules decide what the layer keeps.
  const ignoreRules = (await entryAt(objects, tree, IGNORE_FILE))?.oid ?? null;
  const listing = files.map(({ path, oid }) => `${encodePath(path).toString("hex")} ${oid}`).sort();
  return hashJson([command, rules, ignoreRules, listing, runtimes]);
}

async function usualFiles(
  repo: Repository,
  tree: string,
  scope: Scope,
  command: string,
): Promise<SetupSources["files"]> {
  // A script that the command names counts too.
  const words = new Set(command.split(/[\s;&|<>()'"=]+/).map((word) => word.replace(/^\.\//, "")));
  const isUsual = ({ path }: { path: string }): boolean =>
    USUAL_NAMES.has(nameOf(path)) || USUAL_PATTERN.test(path) || words.has(path);
  const name = hashJson([command, scope.rules, [...USUAL_NAMES], USUAL_PATTERN.source]);
  const memo = join(repo.localDirectory, "cache", "setup-sources", `${name}.json`);
  const remember = (found: SetupSources["files"]): SetupSources["files"] => {
    const files = found.map(({ path, oid }) => ({ path, oid }));
    replaceFile(memo, JSON.stringify({ formatVersion: 1, tree, files } satisfies SetupSources));
    return files;
  };
  const fromLast = async (): Promise<SetupSources["files"] | undefined> => {
    const last = readRecordFile("SetupSources", memo, "");
    if (!last || last.tree === tree) return last?.files;
    const changes = (await diffTrees(repo.objects, last.tree, tree)).filter(isUsual);
    const changed = new Set(changes.map(({ path }) => path));
    const newer = changes.flatMap(({ path, after }) =>
      after && scope.shows(path) ? { path, oid: after.oid } : [],
    );
    return remember([...last.files.filter(({ path }) => !changed.has(path)), ...newer]);
  };
  const known = await catching(fromLast(), "E_CORRUPT");
  if (Array.isArray(known)) return known;
  const all = await filesAt(repo.objects, tree, scope, "");
  return all.length < MANY_FILES ? all.filter(isUsual) : remember(all.filter(isUsual));
}
