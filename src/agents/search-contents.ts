import { AwbsError, hasCode } from "../base/errors.js";
import { decodePath } from "../base/paths.js";
import type { WorkspaceSearchOptions, WorkspaceSearchResult } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { GREP_OPTIONS } from "../index/grep.js";
import type { ViewFiles } from "./view-files.js";

const EXCERPT = 300;

type Match = WorkspaceSearchResult["matches"][number];

/** The matching lines under `path`. Git walks the directory as plain files, so it follows no link and reads no `.git`. */
export async function* searchContents(
  repo: Repository,
  files: ViewFiles,
  path: string,
  { query, regex, ignoreCase }: WorkspaceSearchOptions,
): AsyncGenerator<Match> {
  const git = repo.git.at(files.root, { GIT_WORK_TREE: files.root }, ["core.bare=false"]);
  const format = ["-I", "-z", "--line-number", "--no-column", "--no-color", "--no-textconv"];
  const matching = [regex ? "-E" : "-F", ...(ignoreCase ? ["-i"] : []), "-e", query];
  const output = git.stream(["grep", "--no-index", ...format, ...matching, "--", path || "."], GREP_OPTIONS);
  try {
    for await (const match of parseMatches(output, query)) {
      if (files.scope.shows(match.path) && (files.isHosts(path) || !files.isHosts(match.path))) yield match;
    }
  } catch (error) {
    if (!regex || !hasCode(error, "E_GIT")) throw error;
    throw new AwbsError("E_USAGE", (error as Error).message, "Mend the expression, or leave regex off.");
  }
}

/** Each record is path, NUL, line number, NUL, text and a line break. */
async function* parseMatches(output: AsyncIterable<Buffer>, query: string): AsyncGenerator<Match> {
  const fields: Buffer[] = [];
  let parts: Buffer[] = [];
  for await (const chunk of output) {
    let at = 0;
    for (let end; (end = chunk.indexOf(fields.length < 2 ? 0 : 10, at)) >= 0; at = end + 1) {
      fields.push(Buffer.concat([...parts, chunk.subarray(at, end)]));
      parts = [];
      if (fields.length < 3) continue;
      const [path, line, text] = fields.splice(0) as [Buffer, Buffer, Buffer];
      yield { path: decodePath(path), line: Number(line.toString()), text: excerpt(text.toString(), query) };
    }
    parts.push(chunk.subarray(at));
  }
}

function excerpt(line: string, query: string): string {
  const start = line.length > EXCERPT ? Math.max(0, line.indexOf(query) - EXCERPT / 3) : 0;
  return line
    .slice(start, start + EXCERPT)
    .replace(/\r$/, "")
    .toWellFormed();
}
