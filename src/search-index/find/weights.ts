import type { Evidence } from "./evidence.js";

/**
 * Fitted by softmax regression to the commits of four projects, as docs/performance.md describes. Those have no
 * summaries, so `summary` is set by hand, to count a little more than the same words in a file's text.
 */
const WEIGHTS: Record<keyof Evidence, number> = {
  text: 1.25,
  title: 1.64,
  names: 0.75,
  definedWords: 0.21,
  definedNames: 0.55,
  fileName: 1.0,
  directory: 1.65,
  summary: 4,
  ownership: 1.94,
  stemSaid: 1.15,
  stemLeads: 0.5,
  parentInTitle: 0.36,
  mentioned: 2.13,
  isTest: -3.91,
  isBookkeeping: -4.13,
  alikeCommits: 1.81,
  alikeDirectory: 0.64,
  alikeType: 0.85,
  leadingWords: 1.1,
  leadingDirectory: 0.47,
  isNew: 0.86,
};

const NAMES = Object.keys(WEIGHTS) as (keyof Evidence)[];

export const scoreOf = (evidence: Evidence): number =>
  NAMES.reduce((sum, name) => sum + WEIGHTS[name] * evidence[name], 0);
