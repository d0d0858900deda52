import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { AwbsError, hasCode } from "../base/errors.js";
import { decodePath } from "../base/paths.js";
import { printable } from "../base/text.js";
import { share } from "./sharing.js";

/** The result of `read`, or undefined when what it reads is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** The result of `read`, or `otherwise` when its path is longer than the system takes. Relative paths can build such a one. */
export function ifInReach<T>(read: () => T, otherwise: () => T): T {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENAMETOOLONG")) return otherwise();
    throw error;
  }
}

export const lstat = (path: fs.PathLike): fs.Stats | undefined =>
  ifPresent(() => fs.lstatSync(path, { throwIfNoEntry: false }));

export const readText = (path: fs.PathLike): string | undefined =>
  ifPresent(() => fs.readFileSync(path, "utf8"));

/** For an input that the user names. A pipe will do. */
export function requireFile(path: string, hint: string): void {
  const stats = ifPresent(() => fs.statSync(path));
  if (stats?.isDirectory() === false) return;
  const problem = stats ? `${printable(path)} is a directory.` : `There is no file ${printable(path)}.`;
  throw new AwbsError("E_NOT_FOUND", problem, hint);
}

/** The names in a directory, byte for byte; none when it is absent. */
export function listDirectory(path: fs.PathLike): string[] {
  const names = ifPresent(() => fs.readdirSync(path)) ?? [];
  if (!names.some((name) => name.includes("\ufffd"))) return names;
  return fs.readdirSync(path, "buffer").map((name) => decodePath(name));
}

/** Like `listDirectory`, and says of each name whether it is a directory, which spares a look at each. */
export function listEntries(path: fs.PathLike): { name: string; isDirectory: boolean }[] {
  const entries = ifPresent(() => fs.readdirSync(path, { withFileTypes: true })) ?? [];
  if (!entries.some(({ name }) => name.includes("\ufffd")))
    return entries.map((entry) => ({ name: entry.name, isDirectory: entry.isDirectory() }));
  return fs
    .readdirSync(path, { withFileTypes: true, encoding: "buffer" })
    .map((entry) => ({ name: decodePath(entry.name), isDirectory: entry.isDirectory() }));
}

const isDirectory = (path: string | Buffer): boolean =>
  fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/**
 * Makes `path` and the directories above it, and returns the topmost that it made. Node's recursive `mkdir` never
 * returns where a parent exists and the system still answers ENOENT, as in /proc or a deleted directory.
 */
export function makeDirectory(path: string | Buffer, mode?: number): string | undefined {
  if (isDirectory(path)) return undefined;
  const parent =
    typeof path === "string" ? dirname(path) : Buffer.from(dirname(path.toString("latin1")), "latin1");
  const first = fs.existsSync(parent) ? undefined : makeDirectory(parent, mode);
  try {
    fs.mkdirSync(path, mode);
  } catch (error) {
    if (hasCode(error, "EEXIST") && isDirectory(path)) return first;
    throw error;
  }
  if (mode === undefined && typeof path === "string") share(path);
  return first ?? path.toString();
}

/** Removes a file or a whole directory, following no link. */
export const remove = (path: fs.PathLike): void => fs.rmSync(path, { recursive: true, force: true });

/** Flushes a file, or the names in a directory, to disk. */
export function syncToDisk(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

interface WriteOptions {
  /** A file that this gives only to its owner stays private in a shared repository. */
  mode?: number;
  /** Keep the new content through a power loss. */
  durable?: boolean;
}

/** Readers see the old content or the new, never a part. A link at `path` is replaced, not followed. */
export function replaceFile(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  makeDirectory(dirname(path));
  try {
    fs.writeFileSync(temporary, content, { flag: "wx", mode: options.mode, flush: options.durable ?? false });
    if (options.mode === undefined || options.mode & 0o077) share(temporary);
    fs.renameSync(temporary, path);
  } catch (error) {
    remove(temporary);
    throw error;
  }
  if (options.durable) syncToDisk(dirname(path));
}

/** Moves a file or a directory, also to another file system. */
export function move(from: string, to: string): void {
  makeDirectory(dirname(to));
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    remove(from);
  }
}

/** Survives a rename, and differs for a copy and for a new directory at the same path. */
export function directoryIdentity(path: string): string | undefined {
  const stats = lstat(path);
  return stats?.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : undefined;
}

/** The absolute path with links resolved, as far as it exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  return (
    ifPresent(() => fs.realpathSync.native(absolute)) ?? join(realPath(dirname(absolute)), basename(absolute))
  );
}

/** Whether the absolute `path` is `directory` or lies below it. */
export const isInside = (path: string, directory: string): boolean =>
  path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);

/** `path` and the directories above it, nearest first. */
export function upFrom(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...upFrom(dirname(path))];
}

/** Opens a file that someone else controls: no link is followed and no pipe waited for. */
export function withUntrustedFile<T>(path: fs.PathLike, read: (descriptor: number) => T): T {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    return read(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The bytes of such a file, if it is a regular one. */
export function readUntrustedFile(path: fs.PathLike, maxBytes: number): Buffer | undefined {
  if (!lstat(path)?.isFile()) return undefined;
  return withUntrustedFile(path, (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    return stats.isFile() && stats.size <= maxBytes ? fs.readFileSync(descriptor) : undefined;
  });
}
