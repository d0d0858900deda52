// A query, from its terms and filters to one page of records.
import { AwbsError } from "../base/errors.js";
import { decodePath, encodePath } from "../base/paths.js";
import type { IndexEntry, IndexQueryOptions, IndexQueryResult } from "../format/types.js";
import type { Ledger } from "../ledger/ledger.js";
import { Patterns } from "../scope/patterns.js";
import { changedSince } from "./changed-since.js";
import { prefixesOfGlobs } from "./glob-words.js";
import { ContentSearch } from "./grep.js";
import { PathIndex } from "./path-index.js";
import { byPlace, rank, type Lookup, type Match, type Place } from "./ranking.js";
import { entryOf, facet, pathOf, searchedTexts, listKeys, type PathRecord } from "./record.js";
import type { Store } from "./store.js";
import { holdsPhrases, storedWords, wantedBy } from "./words.js";

const DEFAULT_LIMIT = 50;

export interface Searcher {
  ledger: Ledger;
  home: string;
  now(): string;
}

/** `under` is a repository path, and `glob` is read from the top. */
export interface Query extends Omit<IndexQueryOptions, "view"> {
  /** Only paths for which the ledger holds a summary. */
  described?: boolean;
  /**
   * Confines the query, before anything is counted, to the files that pass. Directories are left out, since
   * their ids and summaries tell of all that they hold, and so are removed files.
   */
  visible?: ((path: string) => boolean) | undefined;
}

export interface Page extends Omit<IndexQueryResult, "entries"> {
  records: PathRecord[];
}

export async function search(searcher: Searcher, query: Query): Promise<IndexQueryResult> {
  const { records, ...page } = await findRecords(searcher, query);
  const entries = records.map(entryOf);
  if (query.grep === undefined) return { entries, ...page };
  const contents = new ContentSearch(searcher.ledger.repo, page.trustedCommit, query.grep);
  const lines = await contents.lines(entries.map(({ path }) => path));
  return {
    entries: entries.map((entry): IndexEntry => ({ ...entry, lines: lines.get(entry.path) ?? [] })),
    ...page,
  };
}

export async function findRecords(searcher: Searcher, query: Query): Promise<Page> {
  const { limit = DEFAULT_LIMIT, status = "active", under = "" } = query;
  if (query.grep !== undefined && status === "removed") {
    throw new AwbsError(
      "E_USAGE",
      "--grep searches the trusted commit, which holds no removed file.",
      "Leave --grep out, and search a result with `git grep TEXT COMMIT -- PATH`, where COMMIT is its lastHeldBy.",
    );
  }
  const after = query.cursor === undefined ? undefined : parseCursor(query.cursor);
  const { prefixes, phrases } = wantedBy(query.terms ?? []);
  const onlyActive = status === "active" || query.visible || query.grep;
  const lookup = {
    prefixes,
    facets: facetsOf(query),
    without: onlyActive ? [facet.of("removed")] : [],
    under,
    alternatives: prefixesOfGlobs(query.glob ?? []),
  };
  const mustSift = phrases.length > 0 || !!(query.glob?.length || query.grep || query.visible);
  const found = await readSince(searcher, query.changedSince, (store, isRecent) => ({
    trustedCommit: store.position.trustedCommit,
    ...rank(store, { ...lookup, isRecent }, mustSift ? Infinity : limit + 1, mustSift ? undefined : after),
  }));
  const { trustedCommit } = found;
  let { matches, total } = found;
  if (mustSift) {
    matches = await sift(searcher, query, phrases, trustedCommit, matches);
    total = matches.length;
    if (after) matches = matches.filter((match) => byPlace(after, match) < 0);
  }
  return {
    records: matches.slice(0, limit).map(({ record }) => record),
    total,
    nextCursor: matches.length > limit ? cursorAt(matches[limit - 1]!) : null,
    trustedCommit,
  };
}

/** Lends `work` the index, and a test for `since` that was made for the same trusted commit. */
async function readSince<T extends { trustedCommit: string }>(
  { ledger, home, now }: Searcher,
  since: string | undefined,
  work: (store: Store, isRecent?: Lookup["isRecent"]) => T,
): Promise<T> {
  const index = new PathIndex(ledger, home);
  if (since === undefined) return index.read(work);
  for (let { trustedCommit } = await index.read((store) => store.position); ;) {
    const isRecent = await changedSince(ledger.repo, since, trustedCommit, now());
    const found = await index.read((store) => work(store, isRecent));
    if (found.trustedCommit === trustedCommit) return found;
    trustedCommit = found.trustedCommit;
  }
}

/** Tests one record against the terms, tags and resource of `query`, without the index. */
export function describes(query: Query): (record: PathRecord) => boolean {
  const { prefixes, phrases } = wantedBy(query.terms ?? []);
  const facets = facetsOf(query);
  return (record) => {
    const keys: string[] = [];
    listKeys(record, {
      key: (key) => keys.push(key),
      text: (text) => storedWords(text).forEach((word) => keys.push(word)),
    });
    return (
      facets.every((key) => keys.includes(key)) &&
      prefixes.every((prefix) => keys.some((key) => key.startsWith(prefix))) &&
      holdsPhrases(searchedTexts(record), phrases)
    );
  };
}

function facetsOf({ status, kind, tag = [], resource, ...query }: Query): string[] {
  return [
    status === "removed" && facet.of(status),
    kind && facet.of(kind),
    ...tag.map(facet.tag),
    resource && facet.resource(resource),
    query.stale && facet.of("stale"),
    query.unsummarized && facet.of("unsummarized"),
    query.described && facet.of("described"),
    query.grep && facet.of("file"),
  ].filter((key) => typeof key === "string");
}

/** Applies the filters that need whole records. */
async function sift(
  { ledger: { repo } }: Searcher,
  { glob = [], grep, visible, under = "" }: Query,
  phrases: readonly string[],
  trustedCommit: string,
  matches: Match[],
): Promise<Match[]> {
  const patterns = new Patterns(glob);
  const kept = matches.filter(
    ({ record }) =>
      (phrases.length === 0 || holdsPhrases(searchedTexts(record), phrases)) &&
      (!visible || (record.kind !== "directory" && visible(record.key))) &&
      (patterns.isEmpty || patterns.matches(pathOf(record), record.kind === "directory")),
  );
  if (grep === undefined) return kept;
  const paths = kept.map(({ key }) => key);
  const holding = await new ContentSearch(repo, trustedCommit, grep).among(paths, under);
  return kept.filter(({ key }) => holding.has(key));
}

/** It names the last result rather than a count, so pages neither skip nor repeat when changes land between them. */
const cursorAt = ({ score, key }: Place): string => `${score}.${encodePath(key).toString("base64url")}`;

function parseCursor(cursor: string): Place {
  const [, score, key] = /^(\d+)\.([\w-]+)$/.exec(cursor.trim()) ?? [];
  if (key) return { score: Number(score), key: decodePath(Buffer.from(key, "base64url")) };
  throw new AwbsError(
    "E_USAGE",
    "The cursor is not one that a query gave.",
    "Pass the nextCursor of the page before.",
  );
}
