// What the files of a layer mention: a token, which must not be kept, or the path at which they were made.
import {
  closeSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { childOf, onDisk } from "../../base/paths.js";
import { listDirectory, lstat, remove } from "../../system/files.js";

const CHUNK_BYTES = 4 * 1024 ** 2;

interface Survey {
  /** The first file that holds a secret. */
  leak: string | undefined;
  /** The links and text files that name `place`. */
  placed: string[];
}

/** It follows no link. */
export function surveyLayer(root: string, place: string, secrets: readonly string[]): Survey {
  const survey: Survey = { leak: undefined, placed: [] };
  const overlap = Math.max(0, ...secrets.map((secret) => Buffer.byteLength(secret)));
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES + overlap);
  const look = (path: string, content: Buffer, isWhole: boolean): void => {
    if (secrets.some((secret) => content.includes(secret))) survey.leak ??= path;
    if (isWhole && content.includes(place) && !content.includes(0)) survey.placed.push(path);
  };
  const visit = (path: string): void => {
    const file = onDisk(root, path);
    const stats = lstat(file)!;
    if (stats.isDirectory()) for (const name of listDirectory(file)) visit(childOf(path, name));
    else if (stats.isSymbolicLink()) look(path, readlinkSync(file, "buffer"), true);
    else if (stats.isFile()) {
      const descriptor = openSync(file, "r");
      for (let at = 0; at < stats.size; at += CHUNK_BYTES) {
        const length = readSync(descriptor, buffer, 0, buffer.length, at);
        look(path, buffer.subarray(0, length), stats.size <= CHUNK_BYTES);
      }
      closeSync(descriptor);
    }
  };
  visit("");
  return survey;
}

/**
 * Makes the copies of `paths` in the new workspace `root` name that workspace. Left as they are, a virtual
 * environment's scripts and an editable install would run the main checkout's code.
 */
export function rewriteMentions(root: string, paths: readonly string[], place: string): void {
  // Latin-1 keeps every byte as it is.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const mention = new RegExp(
    `(?<![\\w.-])${asBytes(place).replace(/[^\w/]/g, "\\$&")}(?![\\w-]|\\.\\w)`,
    "g",
  );
  const moved = (content: Buffer): Buffer =>
    Buffer.from(
      content.toString("latin1").replace(mention, () => asBytes(root)),
      "latin1",
    );
  for (const path of paths) {
    const file = onDisk(root, path);
    const stats = lstat(file);
    if (!stats) continue;
    const content = moved(stats.isSymbolicLink() ? readlinkSync(file, "buffer") : readFileSync(file));
    remove(file);
    if (stats.isSymbolicLink()) symlinkSync(content, file);
    else {
      writeFileSync(file, content, { mode: stats.mode });
      utimesSync(file, stats.atime, stats.mtime);
    }
  }
}
