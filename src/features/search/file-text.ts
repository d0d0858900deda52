// What a reader is given of a file, in a workspace or in a commit: a range of its text, or a description.
import {
  decodeText,
  encodingNamed,
  hasWideMark,
  isSameEncoding,
  UTF8,
  type Encoding,
} from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { imageType } from "../../base/media.js";
import { isBinary, printable } from "../../base/text.js";
import type { FileShowOptions, IndexOutlineResult, WorkspaceReadResult } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { isOtherText } from "../../search-index/contents/files.js";
import { placeOf, Unreadable, type Converted } from "../../search-index/documents/converted.js";
import { Converter } from "../../search-index/documents/converter.js";
import type { Reader, Reading } from "../../search-index/documents/readings.js";
import { entryNamed, linesOf, outlineOf } from "../../search-index/structure/outline.js";

/** What models accept as a picture. */
const SHOWN_IMAGES = /^image\/(png|jpeg|gif|webp)$/;
const MOST_IMAGE_BYTES = 3.5 * 1024 * 1024;

export const NAME_ENCODING =
  'Name its encoding with `encoding`, such as "GBK" or "UTF-16", or with working-tree-encoding in .gitattributes.';

export interface StoredFile {
  path: string;
  bytes: Buffer;
  reading: Reading | undefined;
}

/** The encoding that the file's attribute or the caller names, if any. Git goes by the attribute, so they must agree. */
export async function namedEncoding(
  { path, bytes, reading }: Omit<StoredFile, "bytes"> & { bytes: Buffer | undefined },
  given: string | undefined,
): Promise<Encoding | undefined> {
  const declared = reading?.encoding;
  if (declared && given && !isSameEncoding(declared, given)) {
    throw new AwbsError(
      "E_USAGE",
      `The attribute working-tree-encoding says that ${printable(path)} is ${printable(declared)}.`,
      "Leave the encoding off.",
    );
  }
  const name = declared ?? given;
  return name === undefined ? undefined : encodingNamed(name, bytes);
}

/** Undefined for a binary file. Text in an encoding that nobody named is an error. */
export function plainTextOf({ path, bytes }: StoredFile, encoding: Encoding | undefined): string | undefined {
  const isWide = /^utf-?(16|32)|^ucs/i.test(encoding?.name ?? "");
  if (isBinary(bytes) && !hasWideMark(bytes) && !isWide) return undefined;
  return decodeText(bytes, path, { encoding: encoding ?? UTF8, hint: NAME_ENCODING });
}

type FileText = Pick<Converted, "text"> & Partial<Converted> & { encoding?: Encoding | undefined };

/** Text is read as it is, so that it can be edited. Only what is not text goes through `textconv`. */
export function readerFor(
  { bytes, reading }: StoredFile,
  encoding: Encoding | undefined,
): Reader | undefined {
  const isText = encoding ? !isBinary(bytes) || hasWideMark(bytes) : !isBinary(bytes) && !isOtherText(bytes);
  return reading?.reader?.command && isText ? undefined : reading?.reader;
}

/** Undefined for a binary file that has no reader. */
export async function textOf(
  repo: Repository,
  file: StoredFile,
  given?: string,
): Promise<FileText | undefined> {
  const { path, bytes } = file;
  const encoding = await namedEncoding(file, given);
  const reader = readerFor(file, encoding);
  if (reader) {
    try {
      return await Converter.lend(repo, (converter) => converter.ofFile(reader, path, bytes));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      throw new AwbsError(
        "E_USAGE",
        `${printable(path)} cannot be read as text: ${error.message}.`,
        hints.showRaw(),
        { isDocument: true },
      );
    }
  }
  const text = plainTextOf(file, encoding);
  return text === undefined ? undefined : { text, encoding };
}

export type FilePart = Omit<FileShowOptions, "path" | "at" | "raw">;
export type Shown = Omit<WorkspaceReadResult, "path" | "size" | "hash" | "writable">;

/** Without a range, a section or a symbol, it gives the first `lines` lines. */
export async function showFile(
  repo: Repository,
  file: StoredFile,
  part: FilePart,
  lines: number,
): Promise<Shown> {
  const content = await textOf(repo, file, part.encoding);
  if (!content) {
    const mediaType = imageType(file.path);
    const isShown = part.image && SHOWN_IMAGES.test(mediaType ?? "") && file.bytes.length <= MOST_IMAGE_BYTES;
    return {
      kind: "binary",
      ...(mediaType && { mediaType }),
      ...(isShown && { data: file.bytes.toString("base64") }),
    };
  }
  const { text, places, encoding } = content;
  const all = linesOf(text);
  const { startLine, last, end } = await rangeOf(file.path, content, part, lines);
  let [endLine, room] = [startLine - 1, part.maxBytes ?? Infinity];
  // Sizes are those in JSON, which is how a result travels. One line is always given.
  while (endLine < Math.min(last, all.length)) {
    if (room < Infinity) room -= Buffer.byteLength(JSON.stringify(all[endLine])) - 2;
    if (room < 0 && endLine >= startLine) break;
    endLine++;
  }
  const first = places && placeOf({ text, places }, startLine);
  const later = places?.filter(({ line }) => line > startLine && line <= endLine) ?? [];
  return {
    kind: places ? "document" : "text",
    text: all.slice(startLine - 1, endLine).join(""),
    startLine,
    endLine: Math.min(endLine, all.length),
    totalLines: all.length,
    nextLine: endLine < Math.min(end, all.length) ? endLine + 1 : null,
    ...(encoding && { encoding: encoding.name }),
    ...(first && { places: [{ line: startLine, name: first }, ...later] }),
  };
}

/** `last` is the last line to give, and `end` the last of what the caller is reading. */
async function rangeOf(
  path: string,
  content: FileText,
  part: FilePart,
  lines: number,
): Promise<{ startLine: number; last: number; end: number }> {
  if (part.section !== undefined && part.symbol !== undefined)
    throw new AwbsError("E_USAGE", "A section and a symbol exclude each other.", "Give one of them.");
  const name = part.section ?? part.symbol;
  const entry = name === undefined ? undefined : entryNamed(path, await requireOutline(path, content), name);
  const { startLine = entry?.startLine ?? 1 } = part;
  const { endLine = entry?.endLine ?? startLine + lines - 1 } = part;
  if (endLine < startLine) throw new AwbsError("E_USAGE", "endLine is before startLine.", "Swap them.");
  return { startLine, last: endLine, end: entry?.endLine ?? Infinity };
}

async function requireOutline(
  path: string,
  content: FileText | undefined,
): Promise<IndexOutlineResult["entries"]> {
  const entries = content && (await outlineOf(path, content));
  if (entries) return entries;
  throw new AwbsError(
    "E_USAGE",
    `${printable(path)} is of no kind that has an outline.`,
    "Outlines are for Markdown, TypeScript, JavaScript, Python, Go, Rust, Java, C, C++ and documents. Search it, or read it by lines.",
  );
}

/** `file` is undefined for a link, and for a file that was too large to load. */
export async function outlineFile(
  repo: Repository,
  path: string,
  file: StoredFile | undefined,
  encoding?: string,
): Promise<IndexOutlineResult> {
  if (!file)
    throw new AwbsError(
      "E_USAGE",
      `${printable(path)} is a link, or too large to parse.`,
      "Read it to see which.",
    );
  const content = await textOf(repo, file, encoding);
  const entries = await requireOutline(path, content);
  return { path, entries, totalLines: linesOf(content!.text).length };
}
