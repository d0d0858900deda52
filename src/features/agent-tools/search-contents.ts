// Searching a workspace's files as they are now. The index picks among those that nobody has changed.
import { chunks } from "../../base/collections.js";
import { encodingNamed } from "../../base/encoding.js";
import { AwbsError, catching } from "../../base/errors.js";
import { comparePaths, isWithin } from "../../base/paths.js";
import type { Context } from "../../context/context.js";
import type { WorkspaceSearchOptions, WorkspaceSearchResult } from "../../format/types.js";
import { diffCommits } from "../../git/tree-walk.js";
import { ContentIndex } from "../../search-index/contents/content-index.js";
import { FLAGS, NOT_UTF8 } from "../../search-index/contents/files.js";
import {
  candidatesIn,
  unreadFields,
  withPlaces,
  type CandidateFile,
} from "../../search-index/contents/matching.js";
import type { Need } from "../../search-index/contents/needs.js";
import { Unreadable, type Converted } from "../../search-index/documents/converted.js";
import { Converter } from "../../search-index/documents/converter.js";
import type { Reading } from "../../search-index/documents/readings.js";
import { LineSearch } from "../../search-index/grep.js";
import { readEdits } from "../../workspace/edits.js";
import { namedEncoding, plainTextOf, readerFor } from "../search/file-text.js";
import { liveReadings } from "./live-readings.js";
import type { LiveView } from "./live-view.js";

const DEFAULT_LIMIT = 50;
const EXCERPT = 300;
/** Files are searched some at a time, so that a search ends as soon as it has enough. */
const FILES_AT_ONCE = 2000;
const CHARACTERS_AT_ONCE = 16 * 1024 * 1024;

/** The files to read. One that is as the index knows it comes with what the index says. */
type Chosen = Map<string, CandidateFile | undefined>;

interface Loaded {
  path: string;
  text: string;
  document?: Converted;
}

export async function searchContents(
  context: Context,
  live: LiveView,
  path: string,
  { query, regex = false, ignoreCase = false, encoding, limit = DEFAULT_LIMIT }: WorkspaceSearchOptions,
): Promise<WorkspaceSearchResult> {
  const search = new LineSearch(context.repo, {
    text: query,
    regex,
    ignoreCase,
    anyForm: false,
    width: EXCERPT,
  });
  if (encoding !== undefined) await encodingNamed(encoding);
  // The index knows nothing of text in an encoding that only the caller names.
  const chosen = await chooseFiles(context, live, path, encoding === undefined ? search.need : undefined);
  const [matches, unread] = [
    [] as WorkspaceSearchResult["matches"],
    [] as { path: string; unread: string }[],
  ];
  await Converter.lend(context.repo, async (converter) => {
    for await (const batch of batchesOf(context, live, chosen, { converter, encoding, unread })) {
      const found = await search.inTexts(
        batch.map(({ text }) => text),
        limit + 1,
      );
      for (const [at, lines] of found)
        for (const line of withPlaces(batch[at]!.document, lines))
          matches.push({ path: batch[at]!.path, ...line });
      if (matches.length > limit) return;
    }
  });
  return { matches: matches.slice(0, limit), more: matches.length > limit, ...unreadFields(unread) };
}

/** The files at or below `path` that a search of `searched` covers. */
export function filesUnder({ files }: LiveView, path: string, searched: string): string[] {
  const isCovered = (file: string): boolean => files.isHosts(searched) || !files.isHosts(file);
  const stats = isCovered(path) ? files.stat(path) : undefined;
  return stats ? files.shownFilesAt(path, stats, isCovered) : [];
}

/** The files at or below `path` that may have what `need` asks for. The host's files are in no index. */
export async function chooseFiles(
  context: Context,
  live: LiveView,
  path: string,
  need: Need | undefined,
): Promise<Chosen> {
  const isIndexed = need && !live.files.isHosts(path) && live.files.require(path).isDirectory();
  const indexed =
    isIndexed && (await catching(chooseByIndex(context, live, path, need), "E_INDEX_UNAVAILABLE"));
  return indexed instanceof Map
    ? indexed
    : new Map(filesUnder(live, path, path).map((file) => [file, undefined]));
}

async function chooseByIndex(context: Context, live: LiveView, path: string, need: Need): Promise<Chosen> {
  const { repo, registry, ledger, home } = context;
  const { files, view, record } = live;
  const isWanted = (file: string): boolean => isWithin(file, path) && files.scope.shows(file);
  const [edits, { trustedCommit, candidates }] = await Promise.all([
    readEdits(repo, registry, { record, contract: view.contract, store: false }),
    new ContentIndex(ledger, home).read((contents) => ({
      trustedCommit: contents.trustedCommit,
      candidates: candidatesIn(contents, need, FLAGS.unread | FLAGS.filtered, isWanted),
    })),
  ]);
  const landed = await diffCommits(repo.objects, view.contract.baseCommit, trustedCommit);
  const chosen: Chosen = candidates;
  for (const { path: changed } of [...edits.edits, ...edits.passedOver, ...edits.violations, ...landed]) {
    const top = isWithin(changed, path) ? changed : isWithin(path, changed) ? path : undefined;
    for (const file of top === undefined ? [] : filesUnder(live, top, path)) chosen.set(file, undefined);
  }
  return chosen;
}

interface Loading {
  converter: Converter;
  encoding: string | undefined;
  unread: { path: string; unread: string }[];
}

/** The last batch may be empty. */
async function* batchesOf(
  { repo }: Context,
  live: LiveView,
  chosen: Chosen,
  loading: Loading,
): AsyncGenerator<Loaded[]> {
  let [batch, size] = [[] as Loaded[], 0];
  for (const paths of chunks([...chosen.keys()].sort(comparePaths), FILES_AT_ONCE)) {
    if (batch.length > 0) yield batch.splice(0);
    const readings = await liveReadings(repo, live, paths);
    for (const path of paths) {
      try {
        for (const loaded of await load(live, path, readings.get(path), chosen.get(path), loading)) {
          batch.push(loaded);
          size += loaded.text.length;
        }
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        loading.unread.push({ path, unread: error.message });
      }
      if (size < CHARACTERS_AT_ONCE) continue;
      yield batch;
      [batch, size] = [[], 0];
    }
  }
  yield batch;
}

/** The text that `read` gives of the file. A binary file has none. */
async function load(
  { files }: LiveView,
  path: string,
  reading: Reading | undefined,
  known: CandidateFile | undefined,
  { converter, encoding }: Loading,
): Promise<Loaded[]> {
  if (!files.stat(path)?.isFile()) return [];
  const bytes = files.bytes(path);
  if (!bytes) throw new Unreadable(Unreadable.TOO_LARGE);
  const file = { path, bytes, reading };
  const declared = reading?.encoding;
  try {
    const named = await namedEncoding(file, declared ?? encoding);
    const reader = readerFor(file, named);
    if (!reader) {
      const text = plainTextOf(file, named);
      return text === undefined ? [] : [{ path, text }];
    }
    if (known?.unread && !(known.flags & FLAGS.filtered)) throw new Unreadable(known.unread);
    if (known?.converted && !known.mayMatch) return [];
    const document = known?.document ?? (await converter.ofFile(reader, path, bytes));
    return [{ path, text: document.text, document }];
  } catch (error) {
    if (!(error instanceof AwbsError) || error.code !== "E_USAGE") throw error;
    const name = declared ?? encoding;
    throw new Unreadable(name ? `it cannot be read as ${name}` : NOT_UTF8);
  }
}
