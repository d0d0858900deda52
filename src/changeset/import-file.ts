// Takes an exported changeset apart, streaming. Line endings and a byte order mark may have changed on its way.
import { createHash, type Hash } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { limitError, LIMITS } from "../base/limits.js";
import type { ChangesetFileHeader } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import * as hints from "../hints/index.js";
import { FIRST_LINE, LAST_LINE, PAYLOAD_LINE } from "./export.js";

export interface Unpacked {
  header: ChangesetFileHeader;
  diffHash: string;
  /** The file that holds each piece of content, by the id that it claims. Those of `lfs` are confirmed. */
  blobs: Map<string, string>;
  lfs: Map<string, string>;
}

export const damagedFile = (problem: string): AwbsError =>
  new AwbsError("E_CHANGESET_INVALID", `The file cannot be imported: ${problem}.`, hints.exportAgain());

/** Each line, with a character for each byte and without its line ending. */
export async function* streamedLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let start = "";
  for await (const chunk of chunks) {
    const lines = chunk.toString("latin1").split("\n");
    lines[0] = start + lines[0];
    start = lines.pop()!;
    if (start.length > LIMITS.recordBytes) throw limitError("The length of a line", LIMITS.recordBytes);
    for (const line of lines) yield withoutReturns(line);
  }
  if (start) yield withoutReturns(start);
}

function withoutReturns(line: string): string {
  let end = line.length;
  while (line[end - 1] === "\r") end--;
  return line.slice(0, end);
}

export function addDiffLine(hash: Hash, line: string): void {
  if (line !== "") hash.update(`${line}\n`, "latin1");
}

/** Writes each piece of content to a file in `directory`. */
export async function unpackFile(chunks: AsyncIterable<Buffer>, directory: string): Promise<Unpacked> {
  const lines = streamedLines(chunks);
  const next = async (): Promise<string> => {
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw damagedFile("it ends too soon");
      if (value !== "") return value;
    }
  };
  const nextText = async (): Promise<string> => {
    const bytes = Buffer.from(await next(), "latin1");
    try {
      return decodeText(bytes, "Its header");
    } catch {
      throw damagedFile("it is not UTF-8");
    }
  };
  try {
    if ((await nextText()) !== FIRST_LINE) throw damagedFile(`it does not start with "${FIRST_LINE}"`);
    const header = parseRecord("ChangesetFileHeader", await nextText(), (problem) =>
      damagedFile(`its header is unreadable (${problem})`),
    );
    const diff = createHash("sha256");
    for (let line; (line = await next()) !== PAYLOAD_LINE;) addDiffLine(diff, line);
    const unpacked: Unpacked = { header, diffHash: diff.digest("hex"), blobs: new Map(), lfs: new Map() };
    let line = await next();
    for (let number = 0; line !== LAST_LINE; number++) {
      const [, kind, oid] = /^(blob|lfs) ([0-9a-f]{40,64})$/.exec(line) ?? [];
      if (!oid || number >= 2 * header.edits.length) throw damagedFile("its payload is malformed");
      const file = join(directory, String(number));
      const hash = createHash("sha256");
      const descriptor = openSync(file, "wx");
      try {
        // Base64 has no spaces, and every other line has.
        while (!(line = await next()).includes(" ")) {
          const bytes = Buffer.from(line, "base64");
          if (kind === "lfs") hash.update(bytes);
          writeFileSync(descriptor, bytes);
        }
      } finally {
        closeSync(descriptor);
      }
      if (kind === "lfs" && hash.digest("hex") !== oid) throw damagedFile("its payload was altered");
      (kind === "lfs" ? unpacked.lfs : unpacked.blobs).set(oid, file);
    }
    return unpacked;
  } finally {
    await lines.return(undefined);
  }
}
