import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { printableLines } from "../../base/text.js";
import { ifPresent } from "../../system/files.js";

const TAIL_BYTES = 16_384;

/** The last lines of a command's output, as text that is safe to show. */
export function endOfLog(log: string, lines: number): string {
  const descriptor = ifPresent(() => openSync(log, "r"));
  if (descriptor === undefined) return "";
  try {
    const bytes = Buffer.alloc(TAIL_BYTES);
    const length = readSync(
      descriptor,
      bytes,
      0,
      TAIL_BYTES,
      Math.max(0, fstatSync(descriptor).size - TAIL_BYTES),
    );
    const text = stripVTControlCharacters(bytes.toString("utf8", 0, length)).trimEnd();
    return printableLines(
      text
        .split(/\r*\n|\r/)
        .slice(-lines)
        .join("\n")
        .replaceAll("\t", "    "),
    );
  } finally {
    closeSync(descriptor);
  }
}
