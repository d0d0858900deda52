import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";
import { printable } from "../../base/text.js";
import type { WorkspaceEditOptions } from "../../format/types.js";
import { isBinary } from "./media.js";
import { MOST_TEXT_BYTES } from "./view-files.js";

/** It works on bytes, so the rest of the file stays exactly as it was. In a CRLF file, LF stands for CRLF. */
export function replaceText(
  bytes: Buffer | undefined,
  { path, oldText, newText, replaceAll }: WorkspaceEditOptions,
): Buffer {
  const name = printable(path);
  if (!bytes || isBinary(bytes))
    throw new AwbsError(
      "E_USAGE",
      `${name} is binary, a link, or too large to edit.`,
      "Write it whole instead.",
    );
  const text = bytes.toString("latin1");
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const asStored = (typed: string): string =>
    Buffer.from(isCrlf ? typed.replace(/\r?\n/g, "\r\n") : typed).toString("latin1");
  const [before, after] = [asStored(oldText), asStored(newText)];
  const first = text.indexOf(before);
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
  if (text.length + (parts.length - 1) * (after.length - before.length) > MOST_TEXT_BYTES)
    throw limitError("The size in bytes of the edited file", MOST_TEXT_BYTES);
  return Buffer.from(parts.join(after), "latin1");
}
