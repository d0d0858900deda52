// Summaries as people and programs save them.
import { AwbsError } from "../../base/errors.js";
import { tidyMessage } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";
import { jsonProblem } from "../../format/json-problem.js";
import type { SummaryInput, SummarySetOptions } from "../../format/types.js";
import { checkInput } from "../../format/validate.js";
import { readTextInput, sourceName } from "../../system/text-input.js";

/** All of it goes into one entry, which every clone must hold in memory to verify. */
const INPUT_BYTES = 64 * 1024 * 1024;

const LINE_HINT =
  'Each line is one JSON object: {"path": "a.md", "text": "…"}, and optionally "tags", "resource", "metadata", "oid".';

export function withRepositoryPath(context: Context, input: SummaryInput): SummaryInput {
  const path = repositoryPath(context, input.path);
  if (path !== "") return { ...input, path };
  throw new AwbsError(
    "E_USAGE",
    "The top of the repository takes no summary.",
    "Name a file or a directory.",
  );
}

function parseLine(context: Context, line: string, number: number): SummaryInput {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw new AwbsError(
      "E_USAGE",
      `It must be one whole value, and ${jsonProblem(line, number)}.`,
      LINE_HINT,
    );
  }
  return withRepositoryPath(context, checkInput("SummaryInput", value, LINE_HINT));
}

async function readLines(context: Context, file: string): Promise<SummaryInput[]> {
  return (await readTextInput(file, INPUT_BYTES)).split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      return line.trim() === "" ? [] : parseLine(context, line.trim(), index + 1);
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
  const given = file === undefined ? text : tidyMessage(await readTextInput(file, INPUT_BYTES));
  if (file !== undefined && given === "") throw refuse(`There is no text in ${sourceName(file)}.`);
  return [withRepositoryPath(context, { path, text: given, tags, resource, metadata })];
}
