// Git calls some files modified although they hold the bytes that the view was made with: those committed against their
// attributes, such as CRLF under `* text`, and those whose filter never gives the same result twice. They are no edits.
import { createHash } from "node:crypto";
import { fstatSync, readSync, type PathLike } from "node:fs";
import { onDisk } from "../base/paths.js";
import { checkoutFiles, ruleFilesAbove } from "../git/convert.js";
import { isLfsFilter } from "../git/lfs.js";
import { objectHeader } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { ATTRIBUTES_FILE, type TreeFile } from "../git/tree.js";
import { makeDirectory, withUntrustedFile } from "../system/files.js";

const CHUNK_BYTES = 256 * 1024;

/** A regular file of the base, and the other id that `git add` gives to what is now at its path. */
interface Doubt extends TreeFile {
  added: string;
  /** Its size is not the one that it was checked out with. */
  isResized?: boolean;
}

/** The paths of those that are still as they were checked out. */
export async function uneditedFiles(
  repo: Repository,
  root: string,
  baseTree: string,
  doubts: readonly Doubt[],
): Promise<Set<string>> {
  const hasFilter = !repo.config.filterCommands().every(isLfsFilter);
  // A filtered file may also be back in its stored form, as after `git reset --hard` in a workspace of version 0.1.0.
  const open = doubts.filter(({ isResized }) => hasFilter || !isResized);
  const chunk = Buffer.allocUnsafe(open.length > 0 ? CHUNK_BYTES : 0);
  const idOf = (directory: string, path: string): string => verbatimId(repo, onDisk(directory, path), chunk);
  const files = open.map((doubt) => ({ ...doubt, verbatim: idOf(root, doubt.path) }));
  const unedited = files.filter(({ oid, verbatim }) => verbatim === oid);
  // Without a filter of the user's, a file that `git add` leaves as it is was not converted on its way out either.
  const converted = files.filter(
    ({ oid, added, verbatim, isResized }) =>
      !isResized && verbatim !== oid && (hasFilter || verbatim !== added),
  );
  if (converted.length > 0) {
    const paths = converted.map(({ path }) => path);
    const attributes = await ruleFilesAbove(repo.objects, baseTree, ATTRIBUTES_FILE, paths);
    await repo.withScratch(async (scratch) => {
      makeDirectory(scratch);
      await checkoutFiles(repo, scratch, converted, attributes);
      for (const file of converted) if (idOf(scratch, file.path) === file.verbatim) unedited.push(file);
    });
  }
  return new Set(unedited.map(({ path }) => path));
}

/** The id of the blob that holds a file's bytes. `chunk` is a buffer to read through. */
export function verbatimId(
  { objects }: Repository,
  path: PathLike,
  chunk = Buffer.allocUnsafe(CHUNK_BYTES),
): string {
  return withUntrustedFile(path, (descriptor) => {
    const digest = createHash(objects.format).update(objectHeader("blob", fstatSync(descriptor).size));
    for (let read; (read = readSync(descriptor, chunk)) > 0;) digest.update(chunk.subarray(0, read));
    return digest.digest("hex");
  });
}
