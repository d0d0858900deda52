// From the evidence for each file to its score.
import { byPath } from "../../base/paths.js";
import type { Evidence } from "./evidence.js";
import type { Timeline } from "./timeline.js";

/**
 * Fitted by softmax regression to the commits of four projects, as docs/performance.md describes. Those have no
 * summaries, so `summary` is set by hand, to count a little more than the same words in a file's text.
 */
const WEIGHTS: Record<keyof Evidence, number> = {
  text: 0.46,
  title: 1.08,
  density: 0.95,
  fileName: 0.43,
  directory: 1.0,
  summary: 4,
  ownership: 1.72,
  definitions: 0.58,
  names: 1.13,
  stemSaid: 0.9,
  stemInTitle: 0.68,
  areaInPath: 1.4,
  mentioned: 2.06,
  isTest: -3.4,
  isBookkeeping: -3.18,
  alikeCommits: 1.17,
  alikeType: 0.58,
  leadingWords: 0.46,
  leadingDirectory: 0.52,
  affinity: 1.04,
  activity: 0.94,
};
/** Fitted with them: the weight of changing together with the best few files. */
const COMPANIONSHIP = 1.83;
const LEADERS = 5;

const NAMES = Object.keys(WEIGHTS) as (keyof Evidence)[];

/** Work on a file tends to touch its usual companions, so those of the best files gain. */
export function scoresOf(
  files: readonly { row: { path: string }; evidence: Evidence }[],
  timeline: Timeline,
): number[] {
  const own = files.map(({ row: { path }, evidence }) => ({
    path,
    score: NAMES.reduce((sum, name) => sum + WEIGHTS[name] * evidence[name], 0),
  }));
  const total = own.reduce((sum, { score }) => sum + Math.exp(score), 0);
  const leaders = own
    .toSorted((left, right) => right.score - left.score || byPath(left, right))
    .slice(0, LEADERS);
  const companionship = timeline.companionship(
    leaders.map(({ path, score }) => ({ path, weight: Math.exp(score) / total })),
  );
  return own.map(({ path, score }) => score + COMPANIONSHIP * Math.sqrt(companionship(path)));
}
