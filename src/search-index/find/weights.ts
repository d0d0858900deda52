// From the evidence for each file to its score.
import { byPath } from "../../base/paths.js";
import type { Evidence } from "./evidence.js";
import type { PhraseEvidence } from "./phrases.js";
import type { Timeline } from "./timeline.js";

/**
 * Fitted by softmax regression to commits of four projects, all older than those that docs/performance.md measures by.
 * Two are set by hand. Those projects have no summaries, so `summary` counts a little more than the same words in a
 * file's text. No accessory counts as an answer there, so a fitted `accessory` would bury even the one that is wanted.
 */
const WEIGHTS: Record<keyof Evidence, number> = {
  text: 2.4,
  fileName: 0.42,
  directory: 0.94,
  summary: 4,
  rarestTerm: 2.06,
  definitions: 0.87,
  names: 1.1,
  pathSaid: 2.14,
  stemSaid: 0.67,
  stemInTitle: 0.72,
  areaInPath: 1.0,
  mentioned: 2.33,
  accessory: -4,
  prose: -0.39,
  alikeCommits: 1.29,
  areaCommits: 1.54,
  affinity: 1.2,
  activity: 1.07,
};
const PHRASE_WEIGHTS: Record<keyof PhraseEvidence, number> = { literals: 1.0, titlePairs: 0.74 };
/** Fitted with them: the weight of changing together with the best few files. */
const COMPANIONSHIP = 2.5;
const LEADERS = 5;

const weighed = <Name extends string>(
  weights: Record<Name, number>,
  evidence: Record<Name, number>,
): number => (Object.keys(weights) as Name[]).reduce((sum, name) => sum + weights[name] * evidence[name], 0);

/** Never below 0, so a file that was read stays ahead of those that were not. */
export const phraseScore = (evidence: PhraseEvidence): number => weighed(PHRASE_WEIGHTS, evidence);

/** Work on a file tends to touch its usual companions, so those of the best files gain. */
export function scoresOf(
  files: readonly { row: { path: string }; evidence: Evidence }[],
  timeline: Timeline,
): number[] {
  const own = files.map(({ row: { path }, evidence }) => ({
    path,
    score: weighed(WEIGHTS, evidence),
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
