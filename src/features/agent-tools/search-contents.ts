import { AwbsError, hasCode } from "../../base/errors.js";
import { decodePath } from "../../base/paths.js";
import type { WorkspaceSearchOptions, WorkspaceSearchResult } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { GREP_OPTIONS } from "../../search-index/grep.js";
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
  // POSIX reads \d as the letter d, which would give wrong matches and no error.
  if (regex && /\\d/i.test(query.replaceAll("\\\\", "")))
    throw new AwbsError("E_USAGE", "A POSIX expression has no \\d or \\D.", "Write [0-9] or [^0-9].");
  const isWanted = (file: string): boolean =>
    files.scope.shows(file) && (files.isHosts(path) || !files.isHosts(file)) && files.isText(file);
  const { through, directory = files.root } = files.sandboxed?.program ?? {};
  const git = repo.git.at(files.root, { GIT_WORK_TREE: directory }, ["core.bare=false"]);
  // With -I, Git would also pass over text that has the attribute `-diff`, as lock files often do.
  const format = ["--text", "-z", "--line-number", "--no-column", "--no-color", "--no-textconv"];
  const matching = [regex ? "-E" : "-F", ...(ignoreCase ? ["-i"] : []), "-e", query];
  const output = git.stream(["grep", "--no-index", ...format, ...matching, "--", path || "."], {
    ...GREP_OPTIONS,
    through,
  });
  try {
    const matches = parseMatches(output, query, isWanted);
    yield* files.sandboxed ? confirmed(files, matches, query) : matches;
  } catch (error) {
    if (!regex || !hasCode(error, "E_GIT")) throw error;
    throw new AwbsError("E_USAGE", (error as Error).message, "Mend the expression, or leave regex off.");
  }
}

/** A running command can swap a directory for a link while Git is in it, so each line is read again, without links. */
async function* confirmed(
  files: ViewFiles,
  matches: AsyncIterable<Match>,
  query: string,
): AsyncGenerator<Match> {
  let file = { path: "", lines: [] as string[] };
  for await (const match of matches) {
    const { path, line, text } = match;
    if (path !== file.path) file = { path, lines: files.bytes(path)?.toString().split("\n") ?? [] };
    const found = file.lines[line! - 1];
    if (found !== undefined && excerpt(found, query) === text) yield match;
  }
}

/** Each record is path, NUL, line number, NUL, text and a line break. */
async function* parseMatches(
  output: AsyncIterable<Buffer>,
  query: string,
  isWanted: (path: string) => boolean,
): AsyncGenerator<Match> {
  const fields: Buffer[] = [];
  let parts: Buffer[] = [];
  let file = { path: "", wanted: false };
  for await (const chunk of output) {
    let at = 0;
    for (let end; (end = chunk.indexOf(fields.length < 2 ? 0 : 10, at)) >= 0; at = end + 1) {
      fields.push(Buffer.concat([...parts, chunk.subarray(at, end)]));
      parts = [];
      const path = decodePath(fields[0]!);
      if (path !== file.path) file = { path, wanted: isWanted(path) };
      if (fields.length < 3) continue;
      const [, line, text] = fields.splice(0) as [Buffer, Buffer, Buffer];
      if (file.wanted) yield { path, line: Number(line.toString()), text: excerpt(text.toString(), query) };
    }
    // One line of a binary file can be as long as the file.
    if (fields.length < 2 || file.wanted) parts.push(chunk.subarray(at));
  }
}

function excerpt(line: string, query: string): string {
  const start = line.length > EXCERPT ? Math.max(0, line.indexOf(query) - EXCERPT / 3) : 0;
  return line
    .slice(start, start + EXCERPT)
    .replace(/\r$/, "")
    .toWellFormed();
}
