import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { printableLines } from "../../base/text.js";
import { ifPresent } from "../../system/files.js";

const TAIL_BYTES = 16_384;

function lastBytes(log: string): { start: number; bytes: Buffer } {
  const descriptor = ifPresent(() => openSync(log, "r"));
  if (descriptor === undefined) return { start: 0, bytes: Buffer.alloc(0) };
  try {
    const start = Math.max(0, fstatSync(descriptor).size - TAIL_BYTES);
    const bytes = Buffer.alloc(TAIL_BYTES);
    return { start, bytes: bytes.subarray(0, readSync(descriptor, bytes, 0, TAIL_BYTES, start)) };
  } finally {
    closeSync(descriptor);
  }
}

/** The byte at which the last lines of a log start. */
export function startOfLastLines(log: string, lines: number): number {
  const { start, bytes } = lastBytes(log);
  const all = bytes.toString("latin1").split(/(?<=\n)/);
  return start + all.slice(0, -lines).join("").length;
}

/** A command's output as lines that are safe to show. */
export const outputLines = (output: string): string[] =>
  stripVTControlCharacters(output)
    .trimEnd()
    .split(/\r*\n|\r/)
    .map((line) => printableLines(line.replaceAll("\t", "    ")));

/** The last lines of a command's output, as text that is safe to show. */
export const endOfLog = (log: string, lines: number): string =>
  outputLines(lastBytes(log).bytes.toString()).slice(-lines).join("\n");
