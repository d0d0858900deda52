// Summaries as people and programs save them.
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";
import { decodeText, printable, tidyMessage } from "../../base/text.js";
import type { SummaryInput, SummarySetOptions } from "../../format/types.js";
import { checkInput } from "../../format/validate.js";
import { requireFile } from "../../system/files.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";

/** All of it goes into one entry, which every clone must hold in memory to verify. */
const INPUT_BYTES = 64 * 1024 * 1024;

const LINE_HINT =
  'Each line is one JSON object: {"path": "a.md", "text": "…"}, and optionally "tags", "resource", "metadata", "oid".';

const sourceName = (file: string): string => (file === "-" ? "standard input" : printable(file));

async function readInput(file: string): Promise<string> {
  if (file !== "-") requireFile(file, "Name a file, or give - for standard input.");
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
    if ((size += part.length) > INPUT_BYTES)
      throw limitError(`The size in bytes of ${sourceName(file)}`, INPUT_BYTES);
    parts.push(part);
  }
  const bytes = Buffer.concat(parts);
  if (isUtf8(bytes) && !bytes.includes(0)) return decodeText(bytes);
  throw new AwbsError(
    "E_USAGE",
    `The text of ${sourceName(file)} is not UTF-8, or holds a NUL byte.`,
    "Save it as plain text in UTF-8.",
  );
}

export function withRepositoryPath(context: Context, input: SummaryInput): SummaryInput {
  const path = repositoryPath(context, input.path);
  if (path !== "") return { ...input, path };
  throw new AwbsError(
    "E_USAGE",
    "The top of the repository takes no summary.",
    "Name a file or a directory.",
  );
}

function parseLine(context: Context, line: string): SummaryInput {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw new AwbsError("E_USAGE", "It is not one whole JSON value.", LINE_HINT);
  }
  return withRepositoryPath(context, checkInput("SummaryInput", value, LINE_HINT));
}

async function readLines(context: Context, file: string): Promise<SummaryInput[]> {
  return (await readInput(file)).split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      return line.trim() === "" ? [] : parseLine(context, line.trim());
    } catch (error) {
      if (!(error instanceof AwbsError)) throw error;
      const message = `Line ${index + 1} of ${sourceName(file)}: ${error.message}`;
      throw new AwbsError(error.code, message, error.hint, { ...error.details, line: index + 1 });
    }
  });
}

/** What the options of `summary set` ask for, with repository paths. */
export async function summariesIn(context: Context, options: SummarySetOptions): Promise<SummaryInput[]> {
  const { path, text, file, tag: tags, resource, meta: metadata, from, replace } = options;
  const refuse = (problem: string): AwbsError =>
    new AwbsError("E_USAGE", problem, "Give PATH with --text or --file, or give --from alone.");
  const hasFields = [text, file, tags, resource, metadata].some((value) => value !== undefined);
  if (from !== undefined) {
    if (hasFields || path !== undefined) throw refuse("With --from, paths and fields come from the file.");
    return readLines(context, from);
  }
  if (path === undefined) throw refuse("PATH is missing.");
  if (!hasFields && !replace) throw refuse("There is nothing to set.");
  if (text !== undefined && file !== undefined) throw refuse("--text and --file exclude each other.");
  const given = file === undefined ? text : tidyMessage(await readInput(file));
  if (file !== undefined && given === "") throw refuse(`There is no text in ${sourceName(file)}.`);
  return [withRepositoryPath(context, { path, text: given, tags, resource, metadata })];
}
