// A query, from its terms and filters to one page of records.
import { AwbsError } from "../base/errors.js";
import { decodePath, encodePath, isWithin } from "../base/paths.js";
import type { IndexQueryOptions, IndexQueryResult } from "../format/types.js";
import type { Ledger } from "../ledger/ledger.js";
import { Patterns } from "../scope/patterns.js";
import { changedSince, refuseSearchingRevision } from "./changed-since.js";
import type { Matching, PlacedLines } from "./contents/matching.js";
import { prefixesOfGlobs } from "./glob-words.js";
import { PathIndex } from "./path-index.js";
import { BASE_SCORE, byPlace, rank, type Lookup, type Place } from "./ranking.js";
import { entryOf, facet, pathOf, searchedTexts, addKeysOf, type PathRecord } from "./record.js";
import type { Store } from "./store.js";
import { holdsPhrases, storedWords, wantedBy } from "./words.js";

const DEFAULT_LIMIT = 50;

interface Searcher {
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
  /** By path, if contents were searched. */
  lines?: Map<string, PlacedLines>;
}

export async function search(searcher: Searcher, query: Query): Promise<IndexQueryResult> {
  const { records, lines, ...page } = await findRecords(searcher, query);
  const entries = records.map(entryOf);
  return {
    entries: lines ? entries.map((entry) => ({ ...entry, lines: lines.get(entry.path)! })) : entries,
    ...page,
  };
}

export async function findRecords(searcher: Searcher, query: Query): Promise<Page> {
  const { limit = DEFAULT_LIMIT, status = "active", under = "", glob = [], visible } = query;
  if (visible) refuseSearchingRevision(query.changedSince);
  const after = query.cursor === undefined ? undefined : parseCursor(query.cursor);
  const { prefixes, phrases } = wantedBy(query.terms ?? []);
  const patterns = new Patterns(glob);
  const isWanted = (path: string, isDirectory = false): boolean =>
    (!visible || (!isDirectory && visible(path))) &&
    (patterns.isEmpty || patterns.matches(path, isDirectory));
  const contents =
    (query.grep ?? query.regex) === undefined
      ? undefined
      : await (
          await import("./contents/matching.js")
        ).startMatching(searcher, query, (path) => isWithin(path, under) && isWanted(path));
  const lookup = {
    prefixes,
    facets: facetsOf(query),
    without: status === "active" || visible || contents ? [facet.of("removed")] : [],
    under,
    alternatives: prefixesOfGlobs(glob),
    among: contents?.paths,
  };
  if (
    contents &&
    prefixes.length + phrases.length + lookup.facets.length === 0 &&
    query.changedSince === undefined
  )
    return (await pageOfContents(searcher, contents, limit, after)) ?? findRecords(searcher, query);
  const mustSift = phrases.length > 0 || glob.length > 0 || !!contents || !!visible;
  const found = await readSince(searcher, query.changedSince, (store, isRecent) => ({
    trustedCommit: store.position.trustedCommit,
    ...rank(store, { ...lookup, isRecent }, mustSift ? Infinity : limit + 1, mustSift ? undefined : after),
  }));
  const { trustedCommit } = found;
  // Something landed between the reads of the two indexes.
  if (contents && contents.trustedCommit !== trustedCommit) return findRecords(searcher, query);
  let { matches, total } = found;
  let confirmed: Pick<Page, "lines" | "unread"> = {};
  if (mustSift) {
    matches = matches.filter(
      ({ record }) =>
        (phrases.length === 0 || holdsPhrases(searchedTexts(record), phrases)) &&
        isWanted(pathOf(record), record.kind === "directory"),
    );
    confirmed = (await contents?.confirm(matches.map(({ key }) => key))) ?? {};
    matches = matches.filter(({ key }) => confirmed.lines?.has(key) ?? true);
    total = matches.length;
    if (after) matches = matches.filter((match) => byPlace(after, match) < 0);
  }
  const page = matches.slice(0, limit);
  return {
    records: page.map(({ record }) => record),
    total,
    nextCursor: matches.length > limit ? cursorAt(page.at(-1)!) : null,
    trustedCommit,
    ...confirmed,
  };
}

/**
 * Where nothing else filters or ranks, the contents give the order, and only the records of one page are read.
 * Undefined if something landed between the reads of the two indexes.
 */
async function pageOfContents(
  { ledger, home }: Searcher,
  { trustedCommit, paths, confirm }: Matching,
  limit: number,
  after: Place | undefined,
): Promise<Page | undefined> {
  const confirmed = await confirm(paths);
  const places = Array.from(confirmed.lines.keys(), (key) => ({ score: BASE_SCORE, key }))
    .filter((place) => !after || byPlace(after, place) < 0)
    .sort(byPlace);
  const page = places.slice(0, limit);
  return new PathIndex(ledger, home).read((store) =>
    store.position.trustedCommit === trustedCommit
      ? {
          records: page.map(({ key }) => store.record(store.idOf(key)!)),
          total: confirmed.lines.size,
          nextCursor: places.length > limit ? cursorAt(page.at(-1)!) : null,
          trustedCommit,
          ...confirmed,
        }
      : undefined,
  );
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
    addKeysOf(record, {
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
  ].filter((key) => typeof key === "string");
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
