// Starting Git costs more than reading or writing a few small files. Where nothing could convert them, a file is
// its blob, so that is done here. Anything else is left to Git.
import { writeFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { childOf, directoriesOf, onDisk, parentOf } from "../base/paths.js";
import { ATTRIBUTES_FILE } from "../git/convert.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { EXECUTABLE, isRegular, REGULAR, type TreeFile } from "../git/tree.js";
import { ifInReach, lstat, makeDirectory, readText, readUntrustedFile } from "../system/files.js";
import { userRules } from "./user-rules.js";

const MOST_FILES = 8;
const MOST_BYTES = 256 * 1024;
const CONVERTING = /\b(text|eol|crlf|filter|ident|working-tree-encoding)\b/;

/** `attributes` are those in a tree; `onDiskRules` the text of those in the workspace, undefined if unreadable. */
async function convertsNothing(
  repo: Repository,
  attributes: readonly TreeFile[],
  onDiskRules: readonly (string | undefined)[] = [],
): Promise<boolean> {
  const { config, objects } = repo;
  if (
    config.isOn("core.autocrlf") ||
    !config.isOn("core.filemode", true) ||
    !config.isOn("core.symlinks", true)
  )
    return false;
  if (config.get("attr.tree") !== undefined) return false;
  const { user, clone } = userRules(repo, "attributes");
  const tracked = await Promise.all(attributes.map(({ oid }) => objects.text(oid, "blob")));
  return [readText("/etc/gitattributes") ?? "", user, clone, ...tracked, ...onDiskRules].every(
    (rules) => rules !== undefined && !CONVERTING.test(rules),
  );
}

/** Like `checkoutFiles`, into places that are free. False, with nothing written, when Git is needed. */
export async function writePlainFiles(
  repo: Repository,
  directory: string,
  files: readonly TreeFile[],
  attributes: readonly TreeFile[],
): Promise<boolean> {
  if (
    files.length > MOST_FILES ||
    !files.every(({ path, ...file }) => isRegular(file) && path.isWellFormed())
  )
    return false;
  const sizes = await Promise.all(files.map(({ oid }) => repo.objects.sizeOf(oid)));
  if (sizes.some((size = Infinity) => size > MOST_BYTES) || !(await convertsNothing(repo, attributes)))
    return false;
  const contents = await Promise.all(files.map(({ oid }) => repo.objects.read(oid, "blob")));
  for (const [index, { path, mode }] of files.entries()) {
    makeDirectory(join(directory, parentOf(path)));
    writeFileSync(join(directory, path), contents[index]!, { mode: mode === EXECUTABLE ? 0o777 : 0o666 });
  }
  return true;
}

/** Whether the files at `paths` in the workspace `directory` are their own blobs. */
export function arePlain(
  repo: Repository,
  directory: string,
  paths: readonly string[],
  attributes: readonly TreeFile[],
): Promise<boolean> {
  const onDiskRules = ["", ...directoriesOf(paths)].map((above) => {
    const path = onDisk(directory, childOf(above, ATTRIBUTES_FILE));
    return ifInReach(
      () => (lstat(path) ? readUntrustedFile(path, MOST_BYTES)?.toString() : ""),
      () => undefined,
    );
  });
  return convertsNothing(repo, attributes, onDiskRules);
}

/** Like `hashFiles`, for files that `arePlain`. Undefined when Git is needed. */
export async function hashPlainFiles(
  repo: Repository,
  directory: string,
  files: ReadonlyMap<string, Stats>,
  store: boolean,
): Promise<TreeFile[] | undefined> {
  if (files.size > MOST_FILES) return undefined;
  const batch = repo.objects.batch();
  const hashed: TreeFile[] = [];
  for (const [path, { mode }] of files) {
    const content = readUntrustedFile(onDisk(directory, path), MOST_BYTES);
    if (!content) return undefined;
    hashed.push({ path, mode: mode & 0o100 ? EXECUTABLE : REGULAR, oid: batch.add("blob", content) });
  }
  if (store) await storeObjects(repo, batch);
  return hashed;
}
