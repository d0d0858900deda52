// One version of a file as a person would open it: with its content from Git LFS, and in its declared encoding.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { encodingNamed, hasWideMark } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { imageType } from "../../base/media.js";
import { isBinary, printable } from "../../base/text.js";
import type { FileSide } from "../../format/types.js";
import { attributesOf, ruleFilesAbove } from "../../git/convert.js";
import { lfsObjectPath, lfsPointerIn } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import { asFile, ATTRIBUTES_FILE, GITLINK, SYMLINK } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { lstat } from "../../system/files.js";

export const MOST_SHOWN_BYTES = 8 * 1024 * 1024;

export interface ShownVersion {
  side: FileSide;
  /** In UTF-8, unless the side is `undecoded`. */
  text?: Buffer;
}

/** A file in a tree, whose attributes say how to read it. */
interface Place {
  repo: Repository;
  tree: string;
  path: string;
}

export async function readVersion(
  repo: Repository,
  tree: string,
  path: string,
): Promise<ShownVersion | undefined> {
  const { objects } = repo;
  const version = asFile(await entryAt(objects, tree, path));
  if (!version) return undefined;
  const { mode, oid } = version;
  if (mode === GITLINK) return { side: { kind: "submodule", size: 0, oid } };
  const size = (await objects.sizeOf(oid)) ?? 0;
  if (size > MOST_SHOWN_BYTES) return { side: { kind: "large", size, oid } };
  const bytes = await objects.read(oid, "blob");
  if (mode === SYMLINK) return { side: { kind: "link", size, oid }, text: bytes };
  const place = { repo, tree, path };
  const pointer = lfsPointerIn(bytes);
  if (!pointer || (await attributes(place, "filter")).filter !== "lfs") return shown(place, bytes, { oid });
  const file = lfsObjectPath(repo, pointer.oid);
  const stored = lstat(file);
  if (!stored) return { side: { kind: "text", size: pointer.size, oid, lfs: "missing" }, text: bytes };
  if (stored.size > MOST_SHOWN_BYTES)
    return { side: { kind: "large", size: stored.size, oid, lfs: "content" } };
  const content = readFileSync(file);
  if (sha256(content) === pointer.oid) return shown(place, content, { oid, lfs: "content" });
  throw new AwbsError(
    "E_CORRUPT",
    `The Git LFS content of ${printable(path)} does not match its pointer.`,
    "Run `git lfs fsck`, then fetch or collect the file again.",
  );
}

async function attributes({ repo, tree, path }: Place, ...names: string[]): Promise<Record<string, string>> {
  const known = await ruleFilesAbove(repo.objects, tree, ATTRIBUTES_FILE, [path]);
  return (await attributesOf(repo, undefined, [path], { known, names })).get(path) ?? {};
}

async function shown(
  place: Place,
  bytes: Buffer,
  facts: Pick<FileSide, "oid" | "lfs">,
): Promise<ShownVersion> {
  const type = imageType(place.path);
  const image = type && `data:${type};base64,${bytes.toString("base64")}`;
  const side = { ...facts, size: bytes.length, ...(image && { image }) };
  if (isUtf8(bytes) && !isBinary(bytes)) return { side: { ...side, kind: "text" }, text: bytes };
  const decoded = await asDeclared(place, bytes);
  if (decoded) return { side: { ...side, kind: "text", encoding: decoded.encoding }, text: decoded.text };
  return isBinary(bytes)
    ? { side: { ...side, kind: "binary" } }
    : { side: { ...side, kind: "text", undecoded: true }, text: bytes };
}

/** An attribute or a byte order mark declares an encoding. Undefined if none does, or if the bytes do not fit it. */
async function asDeclared(
  place: Place,
  bytes: Buffer,
): Promise<{ encoding: string; text: Buffer } | undefined> {
  const declared = await attributes(place, "encoding", "working-tree-encoding");
  const encoding = hasWideMark(bytes) ? "UTF-16" : (declared.encoding ?? declared["working-tree-encoding"]);
  if (encoding === undefined) return undefined;
  try {
    const text = Buffer.from((await encodingNamed(encoding, bytes)).decode(bytes));
    return isBinary(text) ? undefined : { encoding, text };
  } catch {
    return undefined;
  }
}
