// The process that parses documents for a `Converter`. It ends with its parent.
import { firstLine } from "../../base/text.js";
import { MOST_CONVERTED_BYTES, Unreadable, type Converted, type Format } from "./converted.js";
import { PARSERS, type Part } from "./parsers.js";

export interface ParseRequest {
  format: Format;
  bytes: Buffer;
}

export type ParseReply = Converted | { problem: string };

function joined(parts: readonly Part[]): Converted {
  const converted: Converted = { text: "", places: [] };
  let line = 1;
  for (const { name, text } of parts) {
    const lines = text
      .toWellFormed()
      .replaceAll("\0", "")
      .split(/\r\n?|\n/)
      .filter((one) => one.trim());
    if (lines.length === 0) continue;
    if (name) converted.places.push({ line, name });
    converted.text += `${lines.join("\n")}\n`;
    line += lines.length;
  }
  if (Buffer.byteLength(converted.text) > MOST_CONVERTED_BYTES) throw new Unreadable(Unreadable.TOO_LONG);
  return converted;
}

async function parse({ format, bytes }: ParseRequest): Promise<ParseReply> {
  try {
    return joined(await PARSERS[format](bytes));
  } catch (error) {
    if (error instanceof Unreadable) return { problem: error.message };
    const cause = firstLine(String((error as Error).message))
      .slice(0, 200)
      .replace(/\.$/, "");
    return { problem: `it cannot be parsed as ${format} (${cause})` };
  }
}

process.on("message", async (request: ParseRequest) => process.send!(await parse(request)));
