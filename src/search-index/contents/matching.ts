// `--grep` and `--regex`: the files that the index cannot rule out, and then those that do match.
import { AwbsError } from "../../base/errors.js";
import type { IndexEntry, IndexQueryOptions, Unread } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { Ledger } from "../../ledger/ledger.js";
import { formatOf, placeOf, type Converted } from "../documents/converted.js";
import { LineSearch, type Line } from "../grep.js";
import { nonZero } from "../non-zero.js";
import { ContentIndex, type Contents } from "./content-index.js";
import { FLAGS, type FileRow } from "./files.js";
import type { Need } from "./needs.js";

const LINES_PER_FILE = 3;
const LINE_LENGTH = 200;
const MOST_LISTED_UNREAD = 20;

export interface CandidateFile extends FileRow {
  flags: number;
  /** False for a file that is here only because of its flags. */
  mayMatch: boolean;
  document: Converted | undefined;
}

/** The files that `isWanted` accepts and that may hold what `need` asks for, or that have one of `flagged`. */
export function candidatesIn(
  { files, convertedOf }: Contents,
  need: Need,
  flagged: number,
  isWanted: (path: string) => boolean,
): Map<string, CandidateFile> {
  const flags = files.flags();
  const matching = new Set(files.candidates(need));
  const documents = new Set(matching);
  for (const document of nonZero(flags))
    if (flags[document]! & (flagged | FLAGS.unindexed) && files.live[document]) documents.add(document);
  const all = documents.size > files.size / 8 ? files.rows() : undefined;
  const candidates = new Map<string, CandidateFile>();
  for (const document of documents) {
    const row = all?.[document] ?? files.row(document);
    if (!isWanted(row.path)) continue;
    const mayMatch = matching.has(document) || !!(flags[document]! & FLAGS.unindexed);
    candidates.set(row.path, {
      ...row,
      flags: flags[document]!,
      mayMatch,
      document: mayMatch ? convertedOf(row) : undefined,
    });
  }
  return candidates;
}

export type PlacedLines = NonNullable<IndexEntry["lines"]>;

export const withPlaces = (document: Converted | undefined, lines: readonly Line[]): PlacedLines =>
  lines.map((line) => {
    const place = document && placeOf(document, line.line);
    return place ? { ...line, place } : line;
  });

export interface Matching {
  trustedCommit: string;
  /** No other file matches, or is to be listed as unread. */
  paths: string[];
  /** Searches those of the `paths` that the other filters have left. */
  confirm(paths: readonly string[]): Promise<{ lines: Map<string, PlacedLines>; unread?: Unread }>;
}

export async function startMatching(
  { ledger, home }: { ledger: Ledger; home: string },
  { grep, regex, status }: Pick<IndexQueryOptions, "grep" | "regex" | "status">,
  isWanted: (path: string) => boolean,
): Promise<Matching> {
  if (grep !== undefined && regex !== undefined)
    throw new AwbsError(
      "E_USAGE",
      "--grep and --regex exclude each other.",
      "Give `--grep TEXT` or `--regex EXPRESSION`.",
    );
  if (status === "removed") {
    throw new AwbsError(
      "E_USAGE",
      "Contents are searched in the trusted commit, which holds no removed file.",
      hints.readRemovedFile(),
    );
  }
  const search = new LineSearch(ledger.repo, {
    text: grep ?? regex!,
    regex: grep === undefined,
    ignoreCase: true,
    anyForm: true,
    width: LINE_LENGTH,
  });
  return new ContentIndex(ledger, home).read((contents): Matching => {
    const candidates = candidatesIn(contents, search.need, FLAGS.unread, isWanted);
    return {
      trustedCommit: contents.trustedCommit,
      paths: [...candidates.keys()],
      async confirm(paths) {
        const left = paths.map((path) => candidates.get(path)!);
        // Git searches a file that was too large to index, so only a document of that size stays unread.
        const unread = left.filter(({ path, flags }) => !(flags & FLAGS.unindexed) || formatOf(path));
        return { lines: await matchingLines(search, left), ...unreadFields(unread) };
      },
    };
  });
}

/** The first lines of each candidate that matches. A binary file has none, and a document has those of its text. */
async function matchingLines(
  search: LineSearch,
  candidates: readonly CandidateFile[],
): Promise<Map<string, PlacedLines>> {
  const possible = candidates.filter(({ mayMatch }) => mayMatch);
  const hasLines = ({ flags }: CandidateFile): boolean => !(flags & (FLAGS.binary | FLAGS.unindexed));
  const groups = [
    possible.filter((one) => !hasLines(one)),
    possible.filter(hasLines),
    possible.filter((one) => one.document),
  ] as const;
  const found = await Promise.all([
    search.inBlobs(
      groups[0].map(({ oid }) => oid),
      0,
    ),
    search.inBlobs(
      groups[1].map(({ oid }) => oid),
      LINES_PER_FILE,
    ),
    groups[2].length > 0
      ? search.inTexts(
          groups[2].map(({ document }) => document!.text),
          LINES_PER_FILE,
        )
      : [],
    possible.length === 0 ? search.check() : undefined,
  ]);
  const matches = new Map<string, PlacedLines>();
  groups.forEach((group, kind) => {
    for (const [at, lines] of found[kind]!) {
      const { path, document } = group[at]!;
      const trimmed = lines.map(({ line, text }) => ({ line, text: text.trim() }));
      matches.set(path, withPlaces(group === groups[2] ? document : undefined, trimmed));
    }
  });
  return matches;
}

/** The fields of a result that tell of files whose text was not searched. They are absent when there are none. */
export function unreadFields(files: readonly Pick<FileRow, "path" | "unread">[]): { unread?: Unread } {
  const unread = files.flatMap(({ path, unread: reason }) => (reason ? [{ path, reason }] : []));
  return unread.length > 0
    ? { unread: { total: unread.length, files: unread.slice(0, MOST_LISTED_UNREAD) } }
    : {};
}
