// All that speaks for each file that may serve a task, as numbers that mostly lie between 0 and 1.
import { nameOf, parentOf } from "../../base/paths.js";
import type { Contents } from "../contents/content-index.js";
import { fileAt, type FileRow } from "../contents/files.js";
import { termsIn, type Term } from "../contents/terms.js";
import { best } from "./bm25.js";
import { readHistory, type Shares } from "./history.js";
import { matchFiles } from "./matches.js";
import type { FindRequest } from "./request.js";
import { Timeline } from "./timeline.js";

/** How many files each score may propose, beyond the number of results. */
const PROPOSED = 25;
/** The age in commits at which a file counts as half new. */
const YOUTH = 500;

/** Files that change beside the work and share its words, but are seldom what a task is about. */
const TEST = /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|snapshots?)(?:$|[/._-])|[a-z]Tests?\.\w+$/;
const RECORD =
  /(?:^|\/)(?:change(?:s|log)|news|release[_-]?notes)(?:\.(?:md|rst|txt|adoc))?$|[.-]lock(?:\.\w+)?$|\.sum$/i;
const MANIFEST =
  /(?:^|\/)(?:package\.json|Cargo\.toml|pyproject\.toml|setup\.(?:py|cfg)|go\.mod|pom\.xml|requirements[^/]*\.txt)$/;

export type Evidence = ReturnType<typeof gatherEvidence>["files"][number]["evidence"];

function mapValues<K extends string, V, R>(record: Record<K, V>, change: (value: V) => R): Record<K, R> {
  return Object.fromEntries(Object.entries<V>(record).map(([key, value]) => [key, change(value)])) as Record<
    K,
    R
  >;
}

/** A share on a scale that tells small ones apart. `steps` is about the smallest share that matters, inverted. */
const spread = (share: number, steps: number): number => Math.log1p(share * steps) / 4;

/** What the task says of a path itself. */
function pathEvidence({ text, terms }: FindRequest) {
  const hashes = (some: readonly Term[]): Set<number> => new Set(some.map(({ hash }) => hash));
  const [all, title] = [hashes(terms), hashes(terms.filter(({ inTitle }) => inTitle))];
  const leading = hashes(terms.filter(({ kind, position }) => kind === "word" && position < 4));
  const shareIn = (said: Set<number>, words: readonly Term[]): number =>
    words.filter(({ hash }) => said.has(hash)).length / (words.length || 1);
  const mentioned = Array.from(
    text.matchAll(/[^\s"'`()<>[\]{}:,;*\\\u3000-\u303f\uff0c-\uff1f]+/g),
    ([word]) => word.replace(/[.!?]+$/, ""),
  );
  const mentionedNames = new Set(mentioned.map(nameOf));
  const isAboutTests = /\btests?\b/i.test(text.split("\n", 1)[0]!);
  return (path: string) => {
    const stem = termsIn(nameOf(path).replace(/(?!^)\.[^.]*$/, "")).words;
    const isNamed = mentionedNames.has(nameOf(path));
    const isSame = (word: string): boolean =>
      word.includes("/") && (`/${path}`.endsWith(`/${word}`) || word.endsWith(`/${path}`));
    return {
      stemSaid: shareIn(all, stem) ** 2,
      stemLeads: shareIn(leading, stem) ** 2,
      parentInTitle: shareIn(title, termsIn(nameOf(parentOf(path))).words),
      mentioned: isNamed ? (mentioned.some(isSame) ? 1.25 : 1) : 0,
      isTest: TEST.test(path) && !isNamed ? (isAboutTests ? 0.5 : 1) : 0,
      isBookkeeping: +(!isNamed && (RECORD.test(path) || MANIFEST.test(path))),
    };
  };
}

type PathTest = ((path: string) => boolean) | undefined;

/** `visible` decides which commits count. The files that pass `isRanked` are among those that pass it. */
export function gatherEvidence(
  { files, commits }: Contents,
  request: FindRequest,
  most: number,
  { visible, isRanked }: { visible: PathTest; isRanked: PathTest },
) {
  const timeline = new Timeline(commits.rows(), visible);
  const rows = isRanked && files.rows();
  const shown = rows
    ? files.live.map((isLive, file) => +(!!isLive && isRanked(rows[file]!.path)))
    : files.live;
  const { tellingness, alike, leading } = readHistory(commits, timeline, request.terms, !visible);
  const { scores, ownership, worth } = matchFiles(files, shown, request.terms, tellingness);

  const leaders = mapValues(scores, (one) => best(one, most + PROPOSED));
  const rankedShares = ({ files: shares }: Shares): Float32Array =>
    isRanked ? shares.map((share, file) => (share && isRanked(timeline.paths[file]!) ? share : 0)) : shares;
  const fromHistory = new Set(
    [alike, leading].flatMap((shares) => best(rankedShares(shares), most + 2 * PROPOSED)),
  );
  const proposed = new Set([
    ...Object.values(leaders).flat(),
    ...best(ownership, most + PROPOSED),
    ...[...fromHistory].flatMap((number) => fileAt(files, timeline.paths[number]!) ?? []),
  ]);

  const ofPath = pathEvidence(request);
  const evidenceOf = (file: number, { path }: FileRow) => {
    const [ofAlike, ofLeading, age] = [alike.of(path), leading.of(path), timeline.ageOf(path)];
    // A weak best, such as one common word, does not count in full.
    const shareOfBest = ([name, one]: [string, Float32Array]) => [
      name,
      one[file]! / ((one[leaders[name as keyof typeof leaders][0]!] ?? 0) + 1),
    ];
    return {
      ...(Object.fromEntries(Object.entries(scores).map(shareOfBest)) as Record<keyof typeof scores, number>),
      ownership: Math.sqrt(ownership[file]!),
      ...ofPath(path),
      alikeCommits: spread(ofAlike.file, 300),
      alikeDirectory: spread(ofAlike.directory, 50),
      alikeType: Math.sqrt(ofAlike.type),
      leadingWords: spread(ofLeading.file, 300),
      leadingDirectory: Math.sqrt(ofLeading.directory),
      isNew: age === undefined ? 0 : timeline.maturity * 2 ** (-age / YOUTH),
    };
  };
  const found = Array.from(proposed, (file) => {
    const row = rows?.[file] ?? files.row(file);
    return { file, row, evidence: evidenceOf(file, row) };
  });
  return { worth, files: found };
}
