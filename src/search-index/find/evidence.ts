// All that speaks for each file that may serve a task, as numbers that mostly lie between 0 and 1.
import type { Contents } from "../contents/content-index.js";
import { fileAt, type FileRow } from "../contents/files.js";
import { best } from "./bm25.js";
import { readHistory } from "./history.js";
import { matchFiles } from "./matches.js";
import { pathEvidence } from "./paths.js";
import type { FindRequest } from "./request.js";
import { Timeline } from "./timeline.js";

/** How many files each score may propose, beyond the number of results. */
const PROPOSED = 25;

export type Evidence = ReturnType<typeof gatherEvidence>["files"][number]["evidence"];

function mapValues<K extends string, V, R>(record: Record<K, V>, change: (value: V) => R): Record<K, R> {
  return Object.fromEntries(Object.entries<V>(record).map(([key, value]) => [key, change(value)])) as Record<
    K,
    R
  >;
}

/** A share on a scale that tells small ones apart. `steps` is about the smallest share that matters, inverted. */
const spread = (share: number, steps: number): number => Math.log1p(share * steps) / 4;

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
  const { tellingness, alike, inArea, affinity } = readHistory(commits, timeline, request, !visible);
  const { scores, shares, worth } = matchFiles(files, shown, request.terms, tellingness);

  const leaders = mapValues(scores, (one) => best(one, most + PROPOSED));
  const rankedShares = (all: Float32Array): Float32Array =>
    isRanked ? all.map((share, file) => (share && isRanked(timeline.paths[file]!) ? share : 0)) : all;
  const fromHistory = new Set([alike, inArea].flatMap((one) => best(rankedShares(one), most + 2 * PROPOSED)));
  const proposed = new Set([
    ...Object.values(leaders).flat(),
    ...Object.values(shares).flatMap((one) => best(one, most + PROPOSED)),
    ...[...fromHistory].flatMap((number) => fileAt(files, timeline.paths[number]!) ?? []),
  ]);

  const ofPath = pathEvidence(request, tellingness);
  const evidenceOf = (file: number, { path }: FileRow) => {
    const number = timeline.numberOf(path) ?? -1;
    // A weak best, such as one common word, does not count in full.
    const shareOfBest = ([name, one]: [string, Float32Array]) => [
      name,
      one[file]! / ((one[leaders[name as keyof typeof leaders][0]!] ?? 0) + 1),
    ];
    return {
      ...(Object.fromEntries(Object.entries(scores).map(shareOfBest)) as Record<keyof typeof scores, number>),
      rarestTerm: shares.rarestTerm[file]!,
      definitions: Math.sqrt(shares.definitions[file]!),
      names: shares.names[file]!,
      ...ofPath(path),
      alikeCommits: spread(alike[number] ?? 0, 300),
      areaCommits: spread(inArea[number] ?? 0, 300),
      affinity: affinity(path) / 2,
      activity: timeline.maturity * spread(timeline.shareOf(path, "recentChanges"), 1000),
    };
  };
  const found = Array.from(proposed, (file) => {
    const row = rows?.[file] ?? files.row(file);
    return { file, row, evidence: evidenceOf(file, row) };
  });
  return { worth, timeline, files: found };
}
