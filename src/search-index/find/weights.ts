import type { Evidence } from "./evidence.js";

/**
 * Fitted by softmax regression to the commits of four projects, as docs/performance.md describes. Those have no
 * summaries, so `summary` is set by hand, to count a little more than the same words in a file's text.
 */
const WEIGHTS: Record<keyof Evidence, number> = {
  text: 1.62,
  title: 1.58,
  coverage: 0.34,
  names: 1.52,
  pairs: 0.94,
  definedWords: 0.52,
  definedNames: 0.66,
  fileName: 0.18,
  fileNameInTitle: 0.89,
  directory: 1.87,
  summary: 4,
  messageWords: -0.06,
  titleWords: -0.05,
  nameSaid: 1.19,
  nameInTitle: 0.31,
  nameMentioned: 2.4,
  pathMentioned: 0.02,
  likeCommits: 2.79,
  leadingWords: 2.59,
  likeDirectory: 1.43,
  likeType: 0.56,
  companions: 0.61,
  lastDays: -0.2,
  lastMonths: 0.17,
  lastYears: 0.1,
  alone: -0.2,
  size: 1.19,
  isTest: -3.15,
  isRecord: -3.65,
  isProse: -0.27,
  isSettings: 0.16,
};

const NAMES = Object.keys(WEIGHTS) as (keyof Evidence)[];

export const scoreOf = (evidence: Evidence): number =>
  NAMES.reduce((sum, name) => sum + WEIGHTS[name] * evidence[name], 0);
