// A file as a commit holds it.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { imageType } from "../../base/media.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";
import type {
  FileShowOptions,
  IndexOutlineOptions,
  IndexOutlineResult,
  ShowResult,
} from "../../format/types.js";
import { lfsObjectPath, lfsPointerIn } from "../../git/lfs.js";
import { nameBefore } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { asDirectory, DIRECTORY, GITLINK, SYMLINK, type TreeEntry } from "../../git/tree.js";
import { diffCommits, entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { MOST_FILE_BYTES } from "../../search-index/documents/converted.js";
import { readingsOf } from "../../search-index/documents/readings.js";
import { lstat, readUntrustedFile } from "../../system/files.js";
import { ownView } from "../view/own-view.js";
import { outlineFile, showFile, type StoredFile } from "./file-text.js";

export interface Version {
  /** Its path in that commit. */
  path: string;
  commit: string;
  entry: TreeEntry;
}

/** What `commit` holds at `path`. Where it holds nothing, the renames since then are followed back. */
export async function versionAt(
  repo: Repository,
  trusted: string,
  path: string,
  commit: string,
): Promise<Version | undefined> {
  const { objects } = repo;
  const at = async (name: string, where: string): Promise<TreeEntry | undefined> =>
    entryAt(objects, await objects.treeOf(where), name);
  let [name, later] = [path, trusted];
  for (;;) {
    const entry = await at(name, commit);
    if (entry) return { path: name, commit, entry };
    if (!(await at(name, later))) return undefined;
    const args = ["rev-list", "--first-parent", "--reverse", "--parents", `${commit}..${later}`, "--", name];
    const added = (await repo.git.lines(args))[0]?.split(" ", 1)[0];
    const parent = added && (await objects.commit(added)).parents[0];
    if (!parent) return undefined;
    const earlier = await nameBefore(objects, await diffCommits(objects, parent, added), name);
    if (earlier === name) return undefined;
    [name, later] = [earlier, parent];
  }
}

export const notInCommit = (path: string, where: string): AwbsError =>
  new AwbsError("E_NOT_FOUND", `${printable(path || ".")} is not in ${where}.`, hints.listRemovedPaths());

/** A workspace is given only its own files, as its view began with them. */
async function findVersion(
  context: Context,
  options: Pick<FileShowOptions, "path" | "at">,
): Promise<Version> {
  const { repo, ledger } = context;
  const path = repositoryPath(context, options.path);
  const own = await ownView(context);
  if (own && options.at !== undefined)
    throw new AwbsError(
      "E_UNAUTHORIZED",
      "A view shows no other commit than its own.",
      "Run the command in the database.",
    );
  const newest = own?.contract.baseCommit ?? (await ledger.head()).entry.trustedCommit;
  const commit = options.at === undefined ? newest : await repo.resolveCommit(options.at);
  const version = own?.shows(path) === false ? undefined : await versionAt(repo, newest, path, commit);
  if (!version || (own && asDirectory(version.entry)))
    throw notInCommit(
      path,
      own ? "this view" : options.at === undefined ? "the trusted commit" : `commit ${shortId(commit)}`,
    );
  if (version.entry.mode !== DIRECTORY && version.entry.mode !== GITLINK) return version;
  throw new AwbsError(
    "E_USAGE",
    `${printable(path || ".")} is a ${version.entry.mode === GITLINK ? "submodule" : "directory"}.`,
    hints.listFilesUnder(options.path),
  );
}

/** The file is undefined if it is too large. A blob is UTF-8 even where its checkout is in another encoding. */
async function load(
  repo: Repository,
  { path, commit, entry }: Version,
): Promise<{ size: number; file?: StoredFile }> {
  const { objects } = repo;
  const size = (await objects.sizeOf(entry.oid)) ?? 0;
  if (size > MOST_FILE_BYTES) return { size };
  const tree = await objects.treeOf(commit);
  const [blob, readings] = await Promise.all([
    objects.read(entry.oid, "blob"),
    readingsOf(repo, tree, [path]),
  ]);
  const reading = readings.get(path) && { ...readings.get(path)!, encoding: undefined };
  const pointer = reading?.isFiltered ? lfsPointerIn(blob) : undefined;
  if (!pointer) return { size, file: { path, bytes: blob, reading } };
  if (!lstat(lfsObjectPath(repo, pointer.oid))) {
    throw new AwbsError(
      "E_NOT_FOUND",
      `Git LFS has not fetched the content of ${printable(path)}.`,
      `Run \`git lfs fetch origin ${commit}\` in the database.`,
    );
  }
  const bytes = readUntrustedFile(lfsObjectPath(repo, pointer.oid), MOST_FILE_BYTES);
  return { size: pointer.size, ...(bytes && { file: { path, bytes, reading } }) };
}

export async function showVersion(context: Context, options: FileShowOptions): Promise<ShowResult> {
  const version = await findVersion(context, options);
  const { path, commit, entry } = version;
  const { size, file } = await load(context.repo, version);
  const facts = { path, commit, oid: entry.oid, size };
  if (!file) return { ...facts, kind: "large", mediaType: imageType(path) };
  if (entry.mode === SYMLINK) return { ...facts, kind: "link", target: file.bytes.toString() };
  if (options.raw)
    return { ...facts, kind: "binary", mediaType: imageType(path), data: file.bytes.toString("base64") };
  return { ...facts, ...(await showFile(context.repo, file, options, Infinity)) };
}

export async function outlineVersion(
  context: Context,
  options: IndexOutlineOptions,
): Promise<IndexOutlineResult> {
  const version = await findVersion(context, options);
  const { file } = await load(context.repo, version);
  return outlineFile(
    context.repo,
    version.path,
    version.entry.mode === SYMLINK ? undefined : file,
    options.encoding,
  );
}
