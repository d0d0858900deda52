// From a search to the paths of a view. The index only proposes: the trusted tree and the ledger decide.
import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { ancestorsOf, childOf, comparePaths, isWithin, pathProblem } from "../../base/paths.js";
import { listSome, printable, shellWord, shortened } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath, type Selection } from "../../context/user-paths.js";
import type { ErrorReport } from "../../format/types.js";
import { asDirectory, asFile } from "../../git/tree.js";
import { entryAt, listFiles } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { Patterns } from "../../scope/patterns.js";
import type { Query } from "../../search-index/search.js";
import { foundFor, linkedWith, refuseStrayCounts, type ContentSelection } from "./content-selection.js";

interface QuerySelection extends Pick<Selection, "write" | "writeGlob" | "hide">, ContentSelection {
  readQuery?: readonly string[] | undefined;
  readTag?: readonly string[] | undefined;
  readResource?: readonly string[] | undefined;
  writeResource?: readonly string[] | undefined;
}

interface Found {
  path: string;
  /** The id of a directory. */
  tree: string | undefined;
  /** Whether its summary, which describes older content, helped to select it. */
  stale?: boolean | undefined;
}

/**
 * The repository paths that the selectors match; each must match something. A match that `write` or `writeGlob`
 * covers stays writable, and a hidden one is left out so that the contract does not name it.
 */
export async function selectByQuery(
  context: Context,
  snapshot: Snapshot,
  selection: QuerySelection,
): Promise<{ read: string[]; write: string[]; warnings: ErrorReport[] }> {
  const { readQuery = [], readTag = [], readResource = [], writeResource = [] } = selection;
  const { readFind = [], top, readLinked = [], depth = 1 } = selection;
  refuseStrayCounts(selection);
  if ([readQuery, readTag, readResource, writeResource, readFind, readLinked].flat().length === 0)
    return { read: [], write: [], warnings: [] };
  const hidden = [selection.hide ?? [], (await snapshot.state.file("policy")).hidden].map(
    (lines) => new Patterns(lines),
  );
  const isShown = ({ path, tree }: Found): boolean =>
    !hidden.some((patterns) => patterns.matches(path, !!tree));
  const visible = hidden.every(({ isEmpty }) => isEmpty)
    ? undefined
    : (path: string): boolean => isShown({ path, tree: undefined });
  const stale = new Set<string>();
  const select = async (
    flag: string,
    values: readonly string[],
    choose: (value: string) => Promise<Found[]>,
  ): Promise<Found[]> => {
    const lists: Found[][] = [];
    for (const value of values) {
      const found = value.trim() ? (await choose(value)).filter(isShown) : [];
      if (found.length === 0) throw noMatch(flag, value);
      for (const one of found) if (one.stale) stale.add(one.path);
      lists.push(found);
    }
    return lists.flat();
  };
  const matching = (query: Query): Promise<Found[]> => confirmedMatches(context, snapshot, query);
  const write = outermost(
    await select("--write-resource", writeResource, (resource) => matching({ resource })),
  );
  let read = [
    ...(await select("--read-query", readQuery, (term) => matching({ terms: [term] }))),
    ...(await select("--read-tag", readTag, (tag) => matching({ tag: [tag] }))),
    ...(await select("--read-resource", readResource, (resource) => matching({ resource }))),
    ...(await select("--read-find", readFind, async (text) =>
      trustedAmong(context, snapshot, await foundFor(context, text, top, visible)),
    )),
    ...(await select("--read-linked", readLinked, async (typed) => {
      const linked = await linkedWith(context, repositoryPath(context, typed), depth, visible);
      return trustedAmong(
        context,
        snapshot,
        linked.map((path) => ({ path })),
      );
    })),
  ];
  // A literal path beats a pattern, so a directory would make the pattern's files read-only.
  const writeGlob = new Patterns(selection.writeGlob ?? []);
  if (!writeGlob.isEmpty)
    read = (await filesIn(context, read)).filter((file) => isShown(file) && !writeGlob.matches(file.path));
  const writable = [...write, ...(selection.write ?? []).map((typed) => repositoryPath(context, typed))];
  return {
    read: outermost(read).filter((path) => !writable.some((above) => isWithin(path, above))),
    write,
    warnings: staleWarnings([...stale]),
  };
}

function staleWarnings(paths: string[]): ErrorReport[] {
  if (paths.length === 0) return [];
  const message = `A stale summary helped to select ${listSome(paths)}: the content has changed since it was written.`;
  return [
    {
      code: "E_FINDINGS",
      message,
      hint: hints.renewSummaries(),
    },
  ];
}

async function trustedAmong(
  { repo: { objects } }: Context,
  { head }: Snapshot,
  files: readonly Pick<Found, "path" | "stale">[],
): Promise<Found[]> {
  const root = await objects.treeOf(head.entry.trustedCommit);
  const found = await mapInChunks(files, async ({ path, stale }) =>
    !pathProblem(path) && asFile(await entryAt(objects, root, path))
      ? [{ path, stale, tree: undefined }]
      : [],
  );
  return found.flat();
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
    const needsSummary = !fits({ ...record, summary: undefined });
    const summary = needsSummary ? await state.get("summaries", sha256(path)) : undefined;
    if (needsSummary && !fits({ ...record, summary })) continue;
    confirmed.push({ path, tree: asDirectory(entry), stale: !!summary?.text && summary.oid !== entry.oid });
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
    `${flag} ${printable(shellWord(shortened(value, 200)))} matches nothing that a view may show.`,
    hints.tryQuery(),
  );
