// New text for a file, in the encoding and with the byte order mark that the file has.
import { BOM, decodeText, UTF8, type Encoding } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";
import { printable } from "../../base/text.js";
import type { WorkspaceEditOptions } from "../../format/types.js";
import { isOtherText } from "../../search-index/contents/files.js";
import { MOST_FILE_BYTES } from "../../search-index/documents/converted.js";
import { NAME_ENCODING, plainTextOf } from "../search/file-text.js";

function startsWithMark(bytes: Buffer | undefined, encoding: Encoding): boolean {
  if (!/^utf|^ucs|^gb18030/i.test(encoding.name)) return false;
  const mark = encoding.encode(BOM);
  return !!bytes?.subarray(0, mark.length).equals(mark);
}

function encodeLike(path: string, text: string, earlier: Buffer | undefined, encoding: Encoding): Buffer {
  const isMarked = encoding.needsMark || startsWithMark(earlier, encoding);
  try {
    return encoding.encode(isMarked && !text.startsWith(BOM) ? BOM + text : text);
  } catch {
    throw new AwbsError(
      "E_USAGE",
      `The text holds a character that ${printable(encoding.name)}, the encoding of ${printable(path)}, does not have.`,
      "Write it without that character.",
    );
  }
}

/** The whole new content of a file. It never changes the file's encoding unless one is named. */
export function wholeText(
  path: string,
  text: string,
  earlier: Buffer | undefined,
  encoding: Encoding | undefined,
): Buffer {
  if (!encoding && earlier && isOtherText(earlier)) decodeText(earlier, path, { hint: NAME_ENCODING });
  return encodeLike(path, text, earlier, encoding ?? UTF8);
}

/** The rest of the file stays exactly as it was. In a CRLF file, LF stands for CRLF. */
export function replaceText(
  bytes: Buffer | undefined,
  { path, oldText, newText, replaceAll }: WorkspaceEditOptions,
  encoding = UTF8,
): Buffer {
  const name = printable(path);
  const text = bytes && plainTextOf({ path, bytes, reading: undefined }, encoding);
  if (text === undefined)
    throw new AwbsError(
      "E_USAGE",
      `${name} is binary, a link, or too large to edit.`,
      "Write it whole instead.",
    );
  if (encoding !== UTF8 && !encodeLike(path, text, bytes, encoding).equals(bytes!)) {
    throw new AwbsError(
      "E_USAGE",
      `Writing ${name} back as ${printable(encoding.name)} would change bytes outside the edit.`,
      "Write it whole instead.",
    );
  }
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const asStored = (typed: string): string => (isCrlf ? typed.replace(/\r?\n/g, "\r\n") : typed);
  const [before, after] = [asStored(oldText), asStored(newText)];
  const first = before.isWellFormed() ? text.indexOf(before) : -1;
  if (first < 0)
    throw new AwbsError(
      "E_CONFLICT",
      `oldText is not in ${name}.`,
      "Read the file again, and copy the text exactly.",
    );
  if (!replaceAll && text.includes(before, first + 1)) {
    throw new AwbsError(
      "E_USAGE",
      `oldText occurs more than once in ${name}.`,
      "Give more of the text around it, or set replaceAll.",
    );
  }
  const parts = text.split(before);
  if (
    bytes!.length + (parts.length - 1) * (Buffer.byteLength(after) - Buffer.byteLength(before)) >
    MOST_FILE_BYTES
  )
    throw limitError("The size in bytes of the edited file", MOST_FILE_BYTES);
  return encodeLike(path, parts.join(after), bytes, encoding);
}
