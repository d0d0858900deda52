// Between objects and files on disk. Unless they pass unchanged, Git does the work, in a directory of our choice and with
// a private index, so that line endings, encodings and filters apply as they would in a full checkout.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { chunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { byPath, childOf, directoriesOf, nulSeparated, onDisk, splitNul } from "../base/paths.js";
import { lstat, makeDirectory } from "../system/files.js";
import { filterWord } from "./config.js";
import { requireHonouredExtensions } from "./extensions.js";
import { encodeIndex, parseIndex } from "./index-file.js";
import { isLfsFilter } from "./lfs.js";
import { recoverLfsContent } from "./lfs-holds.js";
import type { Objects } from "./objects.js";
import { UNPACK_LIMIT, withOneSync } from "./pack.js";
import type { Repository } from "./repository.js";
import type { Git } from "./run.js";
import { asDirectory, isRegular, type TreeFile } from "./tree.js";
import { entryAt } from "./tree-walk.js";
import { hashVerbatim, writeVerbatim } from "./verbatim.js";

/** Git compares each file that it streams into a pack with all before it, so a larger pack takes quadratic time. */
const FILES_PER_PACK = 20_000;
const STREAMED_BYTES = 32 * 1024 * 1024;

const PLAIN_INDEX = [
  "core.bare=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.ignoreCase=false",
  "index.sparse=false",
  "index.skipHash=false",
  "index.version=2",
  `checkout.workers=${availableParallelism()}`,
];

/** The files called `name` in `tree` that govern any of `paths`, topmost first. */
export async function ruleFilesAbove(
  objects: Objects,
  tree: string,
  name: string,
  paths: Iterable<string>,
): Promise<TreeFile[]> {
  const found: TreeFile[] = [];
  for (const directory of ["", ...[...directoriesOf(paths)].sort()]) {
    const entry = (await objects.tree(asDirectory(await entryAt(objects, tree, directory)))).get(name);
    if (isRegular(entry)) found.push({ ...(entry as TreeFile), path: childOf(directory, name) });
  }
  return found;
}

/**
 * A filter such as `./clean.sh` would run whatever an agent put at that path, so filters start in the user's
 * own work tree. Git LFS is the exception, because it would take the size of the file of the same name there.
 */
function filtersRunFromHome(repo: Repository): string[] {
  const home = repo.top;
  return repo.config
    .filterCommands()
    .filter((filter) => !isLfsFilter(filter))
    .map(
      ([name, command]) =>
        `${name}=cd ${filterWord(name, home)} || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; ${command}`,
    );
}

function withIndex<T>(
  repo: Repository,
  directory: string,
  entries: readonly TreeFile[],
  work: (git: Git, index: string) => Promise<T>,
): Promise<T> {
  return repo.withScratch((scratch) => {
    makeDirectory(scratch);
    const index = join(scratch, "index");
    const unique = new Map(entries.map(({ path, mode, oid }) => [path, { path, mode, oid }]));
    writeFileSync(index, encodeIndex(repo.objects.format, [...unique.values()].sort(byPath)));
    const location = { GIT_WORK_TREE: directory, GIT_INDEX_FILE: index };
    return work(repo.git.at(directory, location, [...PLAIN_INDEX, ...filtersRunFromHome(repo)]), index);
  });
}

/**
 * The attributes `names` that Git gives each of `paths`, leaving out those that are unspecified. `known` holds the
 * `.gitattributes` that are not on disk in `directory`. Without a directory, only those count.
 */
export async function attributesOf(
  repo: Repository,
  directory: string | undefined,
  paths: readonly string[],
  { known, names }: { known: readonly TreeFile[]; names: readonly string[] },
): Promise<Map<string, Record<string, string>>> {
  const args = ["check-attr", ...(directory ? [] : ["--cached"]), "-z", "--stdin", ...names];
  const { stdout } = await withIndex(repo, directory ?? repo.commonDir, known, (git) =>
    git.run(args, { input: nulSeparated(paths) }),
  );
  const fields = splitNul(stdout);
  const found = new Map<string, Record<string, string>>();
  for (let at = 0; at < fields.length; at += 3) {
    const [path, name, value] = fields.slice(at, at + 3) as [string, string, string];
    if (value !== "unspecified") found.set(path, { ...found.get(path), [name]: value });
  }
  return found;
}

/** Writes `files` under `directory`, which must be ours alone. `attributes` are the `.gitattributes` above them. */
export async function checkoutFiles(
  repo: Repository,
  directory: string,
  files: readonly TreeFile[],
  attributes: readonly TreeFile[],
): Promise<void> {
  const rest = files.length > 0 ? await writeVerbatim(repo, directory, files, attributes) : [];
  if (rest.length === 0) return;
  const input = nulSeparated(rest.map(({ path }) => path));
  await withIndex(repo, directory, [...attributes, ...files], async (git) => {
    for (;;) {
      const ran = await catching(git.run(["checkout-index", "--force", "-z", "--stdin"], { input }), "E_GIT");
      if (!(ran instanceof AwbsError)) return;
      if (!(await recoverLfsContent(repo))) throw ran;
    }
  });
}

/**
 * What `git add` would make of the files at `paths`. `known` holds their earlier versions and any
 * `.gitattributes` that is not on disk. The content is written to the repository only with `store`.
 */
export async function hashFiles(
  repo: Repository,
  directory: string,
  paths: readonly string[],
  { known, store }: { known: readonly TreeFile[]; store: boolean },
): Promise<TreeFile[]> {
  const verbatim = paths.length > 0 ? await hashVerbatim(repo, directory, paths, { known, store }) : [];
  if (verbatim) return verbatim;
  const add = (config: string[]): Promise<TreeFile[]> =>
    withIndex(repo, directory, known, async (git, index) => {
      const args = ["update-index", "--add", "--replace", ...(store ? [] : ["--info-only"]), "-z", "--stdin"];
      for (const part of chunks(paths, FILES_PER_PACK))
        await git.run(args, { input: nulSeparated(part), config });
      const wanted = new Set(paths);
      const files = parseIndex(repo.objects.format, readFileSync(index))?.filter(({ path }) =>
        wanted.delete(path),
      );
      if (!files || wanted.size > 0) {
        throw new AwbsError(
          "E_GIT",
          `Git would not add ${[...wanted][0]}.`,
          "Rename or delete it, then try again.",
        );
      }
      return files.map(({ path, mode, oid }) => ({ path, mode, oid }));
    });
  if (!store) return add([]);
  requireHonouredExtensions(repo.config);
  // Git streams what it takes for large files into one pack, unless it must convert them. Such a pack cannot be
  // written in the mode that syncs loose objects together.
  const isMany = paths.length >= UNPACK_LIMIT;
  const streamed = isMany && (await canStreamAll(repo, directory, paths, known)) ? 0 : STREAMED_BYTES;
  const threshold = `core.bigFileThreshold=${streamed}`;
  const makesPack = paths.some((path) => (lstat(onDisk(directory, path))?.size ?? 0) > streamed);
  if (makesPack) return add([threshold, "core.fsyncMethod=fsync"]);
  return withOneSync(repo.objects, (config) => add([threshold, ...config]));
}

async function canStreamAll(
  repo: Repository,
  directory: string,
  paths: readonly string[],
  known: readonly TreeFile[],
): Promise<boolean> {
  const names = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];
  return (
    !repo.config.isOn("core.autocrlf") &&
    (await attributesOf(repo, directory, paths, { known, names })).size === 0
  );
}
