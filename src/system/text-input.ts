import { createReadStream, readFileSync, statSync } from "node:fs";
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { printable } from "../base/text.js";
import { requireFile } from "./files.js";

export const sourceName = (file: string): string => (file === "-" ? "standard input" : printable(file));

/** A file of settings. One that is too large is refused unread. */
export function readBoundedFile(path: string, mostBytes: number): Buffer {
  if (statSync(path).size <= mostBytes) return readFileSync(path);
  throw limitError(`The size in bytes of ${printable(path)}`, mostBytes, "Check that it is the right file.");
}

/** The text of a file that the user names, where "-" is standard input. */
export async function readTextInput(file: string, mostBytes: number): Promise<string> {
  if (file !== "-") requireFile(file, "Name a file, or give - for standard input.");
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
    if ((size += part.length) > mostBytes)
      throw limitError(`The size in bytes of ${sourceName(file)}`, mostBytes);
    parts.push(part);
  }
  const source = `The text of ${sourceName(file)}`;
  const text = decodeText(Buffer.concat(parts), source);
  if (!text.includes("\0")) return text;
  throw new AwbsError("E_USAGE", `${source} holds a NUL byte.`, "Save it as plain text in UTF-8.");
}
