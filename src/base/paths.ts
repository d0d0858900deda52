// A repository path is relative to the top, with "/" between names. The top itself is "".
import { isUtf8 } from "node:buffer";
import { LIMITS } from "./limits.js";

export const VIEW_MANIFEST = ".awbs-view.json";

const RAW_BYTE = 0xdc00;

/** Bytes that are not UTF-8 become lone surrogates, so that any name survives a round trip. */
export function decodePath(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString("utf8", start, end);
  if (!text.includes("\ufffd") || isUtf8(bytes.subarray(start, end))) return text;
  const decodeName = (name: string): string => {
    const raw = Buffer.from(name, "latin1");
    if (isUtf8(raw)) return raw.toString();
    return name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(RAW_BYTE + byte.charCodeAt(0)));
  };
  return bytes.toString("latin1", start, end).split("/").map(decodeName).join("/");
}

export function encodePath(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  const encodeCharacter = (character: string): Buffer =>
    character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) - RAW_BYTE);
  return Buffer.concat(Array.from(path, encodeCharacter));
}

/** What to hand to `node:fs` for `path` under the directory `root`. */
export function onDisk(root: string, path: string): string | Buffer {
  const full = `${root}/${path}`;
  return full.isWellFormed() ? full : encodePath(full);
}

/** Paths as Git reads them with `-z`. */
export const nulSeparated = (paths: readonly string[]): Buffer =>
  encodePath(paths.map((p) => `${p}\0`).join(""));

export function splitNul(output: Buffer): string[] {
  const fields: string[] = [];
  for (let start = 0, end; (end = output.indexOf(0, start)) >= 0; start = end + 1) {
    fields.push(decodePath(output, start, end));
  }
  return fields;
}

/** Git's order: by bytes. */
export function comparePaths(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    const [a, b] = [left.charCodeAt(index), right.charCodeAt(index)];
    if (a === b) continue;
    return a < 0xd800 && b < 0xd800 ? a - b : Buffer.compare(encodePath(left), encodePath(right));
  }
  return left.length - right.length;
}

export const byPath = (left: { path: string }, right: { path: string }): number =>
  comparePaths(left.path, right.path);

export const childOf = (directory: string, name: string): string =>
  directory ? `${directory}/${name}` : name;

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** In lower case and without its dot; "" if there is none. */
export const extensionOf = (path: string): string =>
  /.\.([^.]+)$/s.exec(nameOf(path))?.[1]!.toLowerCase() ?? "";

/** The directories above `path`, nearest first, without the top. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let directory = parentOf(path); directory; directory = parentOf(directory)) ancestors.push(directory);
  return ancestors;
}

/** Every directory above any of `paths`, without the top. */
export function directoriesOf(paths: Iterable<string>): Set<string> {
  const directories = new Set<string>();
  for (const path of paths) {
    for (let up = parentOf(path); up && !directories.has(up); up = parentOf(up)) directories.add(up);
  }
  return directories;
}

/** Whether `path` is `directory` or lies below it. */
export const isWithin = (path: string, directory: string): boolean =>
  directory === "" || path === directory || (path.startsWith(directory) && path[directory.length] === "/");

/** Equal for names that a case-insensitive or normalising file system takes for one. */
export const foldName = (name: string): string => name.normalize("NFD").toUpperCase().toLowerCase();

const HFS_INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const READ_BY_FSCK = /(?:^|\\)(?:\.gitmodules|\.gitattributes|gi\w{0,4}~\d+|g?~\d{6,7})[. ]*(?:$|:)/i;

/** True for every name that Git takes for `.gitmodules` or `.gitattributes`, and a few more. */
export const mayBeReadByFsck = (name: string): boolean => READ_BY_FSCK.test(name.replace(HFS_INVISIBLE, ""));

/** Which paths the database cannot hold. */
export interface NameRules extends Record<"pathBytes" | "nameBytes" | "pathDepth", number> {
  /** The characters that a file system passes over when it compares names. */
  invisible: RegExp;
  reserved: readonly RegExp[];
  reservedForLinks: RegExp;
}

/** What is refused today. It may grow stricter, because stored entries are judged by `src/rules/formats.ts`. */
const NAMES: NameRules = {
  ...LIMITS,
  invisible: HFS_INVISIBLE,
  reserved: [
    /(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])/i,
    /^(?:\.awbs|\.awbs-view\.json|awbs~1|awbs-v~1\.jso)[. ]*(?:$|[/\\:])/i,
  ],
  reservedForLinks: /(?:^|[/\\])(?:\.gitmodules|gitmod~[1-4]|gi7eba~\d)[. ]*(?:$|:)/i,
};

/** `.git` at any depth and our own top-level names, in every spelling that NTFS or HFS+ takes for them. */
export function isReserved(path: string, rules = NAMES): boolean {
  const visible = path.replace(rules.invisible, "");
  return rules.reserved.some((pattern) => pattern.test(visible));
}

/** Why `path` can never be written to the database, if so. */
export function pathProblem(path: string, isLink = false, rules = NAMES): string | undefined {
  const names = path.split("/");
  if (names.some((name) => name === "" || name === "." || name === "..") || path.includes("\0")) {
    return "not a valid path";
  }
  if (isReserved(path, rules)) return "a reserved name";
  if (isLink && rules.reservedForLinks.test(path.replace(rules.invisible, "")))
    return "Git refuses a link with this name";
  if (!path.isWellFormed()) return "its name is not UTF-8";
  return pathExcess(path, names, rules);
}

/** The limit that `path` is past, if any. */
export function pathExcess(path: string, names = path.split("/"), rules = NAMES): string | undefined {
  if (names.length > rules.pathDepth) return `more than ${rules.pathDepth} directories deep`;
  if (Buffer.byteLength(path) > rules.pathBytes) return `longer than ${rules.pathBytes} bytes`;
  if (names.some((name) => Buffer.byteLength(name) > rules.nameBytes)) {
    return `holds a name longer than ${rules.nameBytes} bytes`;
  }
  return undefined;
}
