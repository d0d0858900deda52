// Most files pass between the disk and the objects byte for byte. For a few of those, starting Git costs more than the work.
import { fstatSync, readFileSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { directoriesOf, nameOf, parentOf, pathProblem } from "../base/paths.js";
import { inDirectory } from "../system/confined.js";
import { lstat, readUntrustedFile, withUntrustedFile } from "../system/files.js";
import { storeObjects } from "./pack.js";
import type { Repository } from "./repository.js";
import { ATTRIBUTES_FILE, EXECUTABLE, isRegular, REGULAR, SYMLINK, type TreeFile } from "./tree.js";
import { attributeTexts } from "./user-rules.js";

export const FEW_FILES = 100;
const MOST_BYTES = 512 * 1024;
/** Every system takes a link that is shorter. */
const LINK_BYTES = 1024;
const CONVERTING_WORDS = /crlf|filter|ident|encoding/;
const CARRIAGE_RETURN = 13;

/** Unless this holds, the attribute `text` converts nothing on the way out. */
export const endsLinesWithCrlf = ({ config }: Repository): boolean =>
  (config.isOn("core.autocrlf") && config.get("core.autocrlf")!.toLowerCase() !== "input") ||
  config.get("core.eol")?.toLowerCase() === "crlf";

/**
 * Whether Git checks out unchanged all that the `.gitattributes` among `known` govern, and also adds unchanged whatever
 * has no carriage return. It goes by words, so it may say no without need.
 */
export async function convertsNothing(repo: Repository, known: readonly TreeFile[]): Promise<boolean> {
  const { config, objects } = repo;
  if (endsLinesWithCrlf(repo) || config.get("attr.tree") !== undefined) return false;
  const rules = known.filter((file) => file.path.endsWith(ATTRIBUTES_FILE) && isRegular(file));
  const tracked = await Promise.all(rules.map(({ oid }) => objects.read(oid, "blob")));
  return !CONVERTING_WORDS.test([...tracked, ...attributeTexts(repo)].join());
}

/** Git also reads the attributes that lie on disk under `root`. */
async function areFewAndPlain(
  repo: Repository,
  root: string,
  paths: readonly string[],
  known: readonly TreeFile[],
): Promise<boolean> {
  const mayConvertIn = (directory: string): boolean | undefined =>
    inDirectory(root, directory, { create: false }, (at) => {
      if (!lstat(at(ATTRIBUTES_FILE))) return false;
      const rules = readUntrustedFile(at(ATTRIBUTES_FILE), MOST_BYTES);
      return !rules || CONVERTING_WORDS.test(rules.toString());
    });
  return (
    paths.length <= FEW_FILES &&
    !paths.some((path) => pathProblem(path)) &&
    !["", ...directoriesOf(paths)].some(mayConvertIn) &&
    convertsNothing(repo, known)
  );
}

const canBeLink = (path: string, target: Buffer): boolean =>
  !pathProblem(path, true) && target.length > 0 && target.length < LINK_BYTES && !target.includes(0);

/** Like `checkoutFiles`, and returns those that it leaves to Git. */
export async function writeVerbatim(
  repo: Repository,
  root: string,
  files: readonly TreeFile[],
  attributes: readonly TreeFile[],
): Promise<readonly TreeFile[]> {
  const { objects } = repo;
  const paths = files.map(({ path }) => path);
  // A partial clone would fetch each file by itself.
  if (repo.isPartial || !(await areFewAndPlain(repo, root, paths, [...attributes, ...files]))) return files;
  const makesLinks = repo.config.isOn("core.symlinks", true);
  const read = async (file: TreeFile): Promise<Buffer | false> =>
    (isRegular(file) || (file.mode === SYMLINK && makesLinks)) &&
    ((await objects.sizeOf(file.oid)) ?? Infinity) <= MOST_BYTES &&
    objects.read(file.oid, "blob");
  const contents = await Promise.all(files.map(read));
  const write = ({ path, mode }: TreeFile, content: Buffer): boolean | undefined =>
    inDirectory(root, parentOf(path), { create: true }, (at) => {
      const [file, present] = [at(nameOf(path)), lstat(at(nameOf(path)))];
      if (present?.isDirectory() || (mode === SYMLINK && !canBeLink(path, content))) return false;
      if (present) unlinkSync(file);
      if (mode === SYMLINK) symlinkSync(content, file);
      else writeFileSync(file, content, { flag: "wx", mode: mode === EXECUTABLE ? 0o777 : 0o666 });
      return true;
    });
  return files.filter((file, at) => !(contents[at] && write(file, contents[at])));
}

/** Like `hashFiles`. Undefined if Git must look at any of them. */
export async function hashVerbatim(
  repo: Repository,
  root: string,
  paths: readonly string[],
  { known, store }: { known: readonly TreeFile[]; store: boolean },
): Promise<TreeFile[] | undefined> {
  const trustsModes = repo.config.isOn("core.filemode", true) && repo.config.isOn("core.symlinks", true);
  if (!trustsModes || !(await areFewAndPlain(repo, root, paths, known))) return undefined;
  const batch = repo.objects.batch();
  const files: TreeFile[] = [];
  for (const path of paths) {
    const found = inDirectory(root, parentOf(path), { create: false }, (at) =>
      readSmallFile(at(nameOf(path))),
    );
    if (!found || found.content.includes(CARRIAGE_RETURN)) return undefined;
    files.push({ path, mode: found.mode, oid: batch.add("blob", found.content) });
  }
  if (store) await storeObjects(repo, batch);
  return files;
}

function readSmallFile(file: string | Buffer): { content: Buffer; mode: TreeFile["mode"] } | undefined {
  if (!lstat(file)?.isFile()) return undefined;
  return withUntrustedFile(file, (descriptor) => {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size > MOST_BYTES) return undefined;
    return { content: readFileSync(descriptor), mode: stats.mode & 0o100 ? EXECUTABLE : REGULAR };
  });
}
