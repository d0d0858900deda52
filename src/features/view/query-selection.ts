// From a search to the paths of a view. The index only proposes: the trusted tree and the ledger decide.
import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { ancestorsOf, childOf, comparePaths, isWithin, pathProblem } from "../../base/paths.js";
import { printable, shellWord } from "../../base/text.js";
import type { Summary } from "../../format/types.js";
import { asDirectory } from "../../git/tree.js";
import { entryAt, listFiles } from "../../git/tree-walk.js";
import type { Query } from "../../search-index/search.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { Patterns } from "../../scope/patterns.js";
import type { Context } from "../../context/context.js";
import { repositoryPath, type Selection } from "../../context/user-paths.js";

export interface QuerySelection extends Pick<Selection, "write" | "writeGlob" | "hide"> {
  readQuery?: readonly string[] | undefined;
  readTag?: readonly string[] | undefined;
  readResource?: readonly string[] | undefined;
  writeResource?: readonly string[] | undefined;
}

interface Found {
  path: string;
  /** The id of a directory. */
  tree: string | undefined;
}

/**
 * The repository paths that the selectors match; each must match something. A match that `write` or `writeGlob`
 * covers stays writable, and a hidden one is left out so that the contract does not name it.
 */
export async function selectByQuery(
  context: Context,
  snapshot: Snapshot,
  selection: QuerySelection,
): Promise<{ read: string[]; write: string[] }> {
  const { readQuery = [], readTag = [], readResource = [], writeResource = [] } = selection;
  if (readQuery.length + readTag.length + readResource.length + writeResource.length === 0)
    return { read: [], write: [] };
  const hidden = [selection.hide ?? [], (await snapshot.state.file("policy")).hidden].map(
    (lines) => new Patterns(lines),
  );
  const isShown = ({ path, tree }: Found): boolean =>
    !hidden.some((patterns) => patterns.matches(path, !!tree));
  const select = async (
    flag: string,
    values: readonly string[],
    ask: (value: string) => Query,
  ): Promise<Found[]> => {
    const lists: Found[][] = [];
    for (const value of values) {
      const found = value.trim()
        ? (await confirmedMatches(context, snapshot, ask(value))).filter(isShown)
        : [];
      if (found.length === 0) throw noMatch(flag, value);
      lists.push(found);
    }
    return lists.flat();
  };
  const write = outermost(await select("--write-resource", writeResource, (resource) => ({ resource })));
  let read = [
    ...(await select("--read-query", readQuery, (term) => ({ terms: [term] }))),
    ...(await select("--read-tag", readTag, (tag) => ({ tag: [tag] }))),
    ...(await select("--read-resource", readResource, (resource) => ({ resource }))),
  ];
  // A literal path beats a pattern, so a directory would make the pattern's files read-only.
  const writeGlob = new Patterns(selection.writeGlob ?? []);
  if (!writeGlob.isEmpty)
    read = (await filesIn(context, read)).filter((file) => isShown(file) && !writeGlob.matches(file.path));
  const writable = [...write, ...(selection.write ?? []).map((typed) => repositoryPath(context, typed))];
  return { read: outermost(read).filter((path) => !writable.some((above) => isWithin(path, above))), write };
}

async function confirmedMatches(context: Context, { head, state }: Snapshot, query: Query): Promise<Found[]> {
  const [{ findRecords, describes }, { pathOf }] = await Promise.all([
    import("../../search-index/search.js"),
    import("../../search-index/record.js"),
  ]);
  const { objects } = context.repo;
  const root = await objects.treeOf(head.entry.trustedCommit);
  const { records } = await findRecords(context, { ...query, limit: Infinity });
  const fits = describes(query);
  const confirmed: Found[] = [];
  for (const record of records) {
    const path = pathOf(record);
    const entry = !pathProblem(path) && (await entryAt(objects, root, path));
    if (!entry) continue;
    const signed = async (): Promise<Summary | undefined> => state.get("summaries", sha256(path));
    if (fits({ ...record, summary: undefined }) || fits({ ...record, summary: await signed() }))
      confirmed.push({ path, tree: asDirectory(entry) });
  }
  return confirmed;
}

async function filesIn({ repo }: Context, found: readonly Found[]): Promise<Found[]> {
  const tops = new Set(outermost(found));
  const lists = await mapInChunks(
    found.filter(({ path }) => tops.has(path)),
    async ({ path, tree }) =>
      tree ? (await listFiles(repo.objects, tree)).map((file) => childOf(path, file.path)) : [path],
  );
  return lists.flat().map((path) => ({ path, tree: undefined }));
}

function outermost(found: readonly Found[]): string[] {
  const paths = new Set(found.map(({ path }) => path));
  return [...paths].filter((path) => !ancestorsOf(path).some((above) => paths.has(above))).sort(comparePaths);
}

const noMatch = (flag: string, value: string): AwbsError =>
  new AwbsError(
    "E_NOT_FOUND",
    `${flag} ${printable(shellWord(value))} matches nothing that a view may show.`,
    "Try it with `git awbs index query`; `git awbs summary list` shows tags and resources.",
  );
