// A workspace's repository runs no filter: it has neither the keys of git-crypt nor the store of Git LFS. It holds each
// filtered file as it was checked out instead, so every way of undoing an edit there brings back those bytes.
import { join } from "node:path";
import { hashJson } from "../base/hash.js";
import { encodePath } from "../base/paths.js";
import { attributesOf, checkoutFiles } from "../git/convert.js";
import { isLfsFilter } from "../git/lfs.js";
import type { Objects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { isRegular, type TreeFile } from "../git/tree.js";
import { listFiles } from "../git/tree-walk.js";
import { attributeTexts } from "../git/user-rules.js";
import { escapePattern } from "../scope/patterns.js";
import { makeDirectory } from "../system/files.js";
import { cutByPath, placeCachedPart, type CopyTarget } from "./cached-part.js";
import { markAsGiven } from "./given-objects.js";
import type { Projection } from "./projection.js";

const LFS_FILES_IN_A_PART = 64;

export interface Unfiltered {
  /** The filtered files, each with the id of its content as checked out. Sorted by path. */
  unfiltered: TreeFile[];
  /** Lines for `info/attributes` that keep the workspace's Git from converting them. */
  attributes: string[];
}

interface Terms {
  checkedOut: (() => Promise<string>) | undefined;
  changed: ReadonlySet<string> | undefined;
}

const quoted = (text: string): string =>
  `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;

export async function storeUnfiltered(
  repo: Repository,
  objects: Objects,
  { tree, attributes }: Pick<Projection, "tree" | "attributes">,
  destination: CopyTarget,
  { checkedOut, changed }: Terms,
): Promise<Unfiltered> {
  const result: Unfiltered = { unfiltered: [], attributes: ["* -filter"] };
  if (!(await mayFilter(repo, attributes))) return result;
  const files = (await listFiles(objects, tree)).filter(isRegular);
  const names = ["filter", "text", "ident", "working-tree-encoding"];
  const paths = files.map(({ path }) => path);
  const rules = await attributesOf(repo, undefined, paths, { known: attributes, names });
  const drivers = new Set(repo.config.filterDrivers());
  const driverOf = ({ path }: TreeFile): string => rules.get(path)?.filter ?? "";
  const filtered = files.filter((file) => drivers.has(driverOf(file)));

  const oids = new Map<TreeFile, string>();
  const note = (group: TreeFile[], ids: string[]): void =>
    group.forEach((file, at) => oids.set(file, ids[at]!));
  const store = (group: TreeFile[], directory: string): Promise<string[]> =>
    repo.withScratch(async (scratch) => {
      const root = (await checkedOut?.()) ?? scratch;
      makeDirectory(root);
      if (!checkedOut) await checkoutFiles(repo, root, group, attributes);
      return storeVerbatim(repo, root, group, directory);
    });
  // What another filter gives may be secret, and need not be the same next time, so only Git LFS content is cached.
  const others = filtered.filter((file) => driverOf(file) !== "lfs");
  if (others.length > 0) note(others, await store(others, destination.directory));
  const large = filtered.filter((file) => driverOf(file) === "lfs");
  const settings = [repo.config.matching(/^(filter\.)?lfs\./), repo.env.GIT_LFS_SKIP_SMUDGE ?? ""];
  for (const group of cutByPath(large, () => 1 / LFS_FILES_IN_A_PART)) {
    const isThere = changed && !group.some(({ path }) => changed.has(path));
    const key = hashJson([settings, group.map(({ oid }) => oid)]);
    note(
      group,
      await placeCachedPart(repo, key, isThere ? undefined : destination, (to) => store(group, to)),
    );
  }

  for (const file of filtered) {
    result.unfiltered.push({ ...file, oid: oids.get(file)! });
    const { filter: _, text, ...conversions } = rules.get(file.path)!;
    if (text !== "unset" || Object.keys(conversions).length > 0)
      result.attributes.push(`${quoted(`/${escapePattern(file.path)}`)} -text -ident !working-tree-encoding`);
  }
  return result;
}

/** Most machines have Git LFS set up for every repository, which alone must not cost a look at each file. */
async function mayFilter(repo: Repository, attributes: readonly TreeFile[]): Promise<boolean> {
  const commands = repo.config.filterCommands();
  if (commands.length === 0 || !commands.every(isLfsFilter)) return commands.length > 0;
  const tracked = await Promise.all(attributes.map(({ oid }) => repo.objects.read(oid, "blob")));
  return [...tracked, ...attributeTexts(repo)].some((text) => text.includes("filter="));
}

/** Writes the files under `root` to the object directory `objects`, byte for byte, and returns their ids. */
async function storeVerbatim(
  repo: Repository,
  root: string,
  files: readonly TreeFile[],
  objects: string,
): Promise<string[]> {
  makeDirectory(join(objects, "pack"));
  const oids = await repo.git.lines(["hash-object", "-w", "--no-filters", "--stdin-paths"], {
    input: encodePath(files.map(({ path }) => `${quoted(`${root}/${path}`)}\n`).join("")),
    env: { GIT_OBJECT_DIRECTORY: objects },
    config: ["core.fsync=none", "core.looseCompression=0", "pack.compression=0"],
  });
  markAsGiven(objects);
  return oids;
}
