import { AwbsError } from "../base/errors.js";
import { comparePaths, decodePath, encodePath } from "../base/paths.js";
import type { FileMode, FileVersion } from "../format/types.js";

export const DIRECTORY = "40000";
export const REGULAR = "100644";
export const EXECUTABLE = "100755";
export const SYMLINK = "120000";
export const GITLINK = "160000";

export const ATTRIBUTES_FILE = ".gitattributes";

export type TreeEntry = FileVersion | { mode: typeof DIRECTORY; oid: string };

/** The entries of one directory, by name. */
export type Tree = ReadonlyMap<string, TreeEntry>;

export interface TreeFile extends FileVersion {
  path: string;
}

export const asFile = (entry: TreeEntry | undefined): FileVersion | null =>
  entry && entry.mode !== DIRECTORY ? entry : null;

export const asDirectory = (entry: TreeEntry | undefined): string | undefined =>
  entry?.mode === DIRECTORY ? entry.oid : undefined;

export const sameEntry = (left: TreeEntry | null | undefined, right: TreeEntry | null | undefined): boolean =>
  left?.oid === right?.oid && left?.mode === right?.mode;

export const isRegular = (entry: TreeEntry | null | undefined): boolean =>
  entry?.mode === REGULAR || entry?.mode === EXECUTABLE;

/** Old repositories hold modes such as 100664, which Git reads as the nearest of today's. */
export function modeFromBits(bits: number): FileMode | typeof DIRECTORY {
  switch (bits & 0o170000) {
    case 0o040000:
      return DIRECTORY;
    case 0o100000:
      return bits & 0o100 ? EXECUTABLE : REGULAR;
    case 0o120000:
      return SYMLINK;
    default:
      return GITLINK;
  }
}

export function parseTree(oid: string, data: Buffer): Tree {
  const entries = new Map<string, TreeEntry>();
  for (let at = 0; at < data.length;) {
    let bits = 0;
    while (data[at]! >= 0x30 && data[at]! <= 0x37) bits = bits * 8 + data[at++]! - 0x30;
    const nameEnd = data.indexOf(0, at);
    const end = nameEnd + 1 + oid.length / 2;
    const wellFormed = data[at] === 0x20 && nameEnd > at + 1 && end <= data.length;
    const name = wellFormed ? decodePath(data, at + 1, nameEnd) : "";
    if (!wellFormed || name.includes("/") || name === "." || name === ".." || entries.has(name)) {
      throw new AwbsError(
        "E_CORRUPT",
        `Tree ${oid} is malformed.`,
        "Run `git fsck` to see what refers to it.",
      );
    }
    entries.set(name, { mode: modeFromBits(bits), oid: data.toString("hex", nameEnd + 1, end) });
    at = end;
  }
  return entries;
}

const sortKey = (name: string, { mode }: TreeEntry): string => (mode === DIRECTORY ? `${name}/` : name);

function isSorted(tree: Tree): boolean {
  let last = "";
  for (const [name, entry] of tree) {
    const key = sortKey(name, entry);
    if (comparePaths(last, key) > 0) return false;
    last = key;
  }
  return true;
}

/** The entries in Git's order, in which a directory sorts as if its name ended in a slash. */
export function sortTree(tree: Tree): Tree {
  if (isSorted(tree)) return tree;
  const keyed = Array.from(tree, ([name, entry]) => ({ key: sortKey(name, entry), name, entry }));
  keyed.sort((left, right) => comparePaths(left.key, right.key));
  return new Map(keyed.map(({ name, entry }) => [name, entry]));
}

export function encodeSortedTree(tree: Tree): Buffer {
  let size = 0;
  for (const [name, { oid }] of tree) size += 8 + name.length * 3 + oid.length / 2;
  const data = Buffer.allocUnsafe(size);
  let at = 0;
  for (const [name, { mode, oid }] of tree) {
    const head = `${mode} ${name}\0`;
    at += name.isWellFormed() ? data.write(head, at) : encodePath(head).copy(data, at);
    at += data.write(oid, at, "hex");
  }
  return data.subarray(0, at);
}
