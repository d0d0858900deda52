// What the messages of earlier commits say about the files that a task needs.
import type { Collection } from "../contents/collection.js";
import type { CommitRow } from "../contents/commits.js";
import type { Field, Term } from "../contents/terms.js";
import { best, rarity, saturation } from "./bm25.js";
import type { FindRequest, WeightedTerm } from "./request.js";
import type { Timeline } from "./timeline.js";

const NEIGHBOURS = 80;
const ENOUGH_OF_TITLE = 0.3;
/** Added to the changes that are seen and to those that chance would give, so that a few prove little. */
const DOUBT = 0.3;

/**
 * Each file's share of the changes that `commits` made, by its number in the timeline. The shares add up to at most
 * `trust`, and `doubt` is the weight that goes to no file.
 */
function sharesOf(
  { paths, filesOf, worth }: Timeline,
  commits: readonly number[],
  { weightOf, doubt, trust }: { weightOf(commit: number): number; doubt: number; trust: number },
): Float32Array {
  const shares = new Float32Array(paths.length);
  const weights = commits.map((commit) => weightOf(commit) * worth[commit]!);
  const total = weights.reduce((sum, weight, at) => sum + weight * filesOf[commits[at]!]!.length, doubt);
  commits.forEach((commit, at) => {
    for (const file of filesOf[commit]!) shares[file]! += (trust * weights[at]!) / total;
  });
  return shares;
}

/** The changes of the commits whose messages hold one word. */
interface WordChanges {
  byFile: Map<number, number>;
  total: number;
}

function changesOf({ filesOf, worth }: Timeline, commits: readonly number[]): WordChanges {
  const changes: WordChanges = { byFile: new Map(), total: 0 };
  for (const commit of commits) {
    for (const file of filesOf[commit]!)
      changes.byFile.set(file, (changes.byFile.get(file) ?? 0) + worth[commit]!);
    changes.total += worth[commit]! * filesOf[commit]!.length;
  }
  return changes;
}

function affinityOf(timeline: Timeline, words: readonly WordChanges[], path: string): number {
  const [file, share] = [timeline.numberOf(path) ?? -1, timeline.shareOf(path, "changes")];
  const logOdds = words.reduce(
    (sum, { byFile, total }) => sum + Math.log(((byFile.get(file) ?? 0) + DOUBT) / (total * share + DOUBT)),
    0,
  );
  return logOdds / Math.sqrt(words.length + 1);
}

function commitsTitled(commits: Collection<CommitRow>, words: readonly Term[]): number[] {
  const held = new Uint8Array(commits.size);
  const holders: number[] = [];
  for (const { hash } of words)
    commits.eachPosting("name", hash, (commit) => ++held[commit]! === words.length && holders.push(commit));
  return holders;
}

interface History {
  /** Each file's share of the commits whose messages are most like the task. */
  alike: Float32Array;
  /** Its share of those whose titles hold every word of the task's area. */
  inArea: Float32Array;
  /** Above 0 if commits with the title's words changed the file more often than chance would have it, else below. */
  affinity(path: string): number;
  /** From 1 down to nearly 0 for a word such as "fix", which most messages hold and which so names no file. */
  tellingness(term: WeightedTerm): number;
}

/** A task's goal covers the work of other views too, so it counts only `withTasks`, for the controller. */
export function readHistory(
  commits: Collection<CommitRow>,
  timeline: Timeline,
  { terms, area }: FindRequest,
  withTasks: boolean,
): History {
  const { worth, size } = timeline;
  const lengths = commits.lengths();
  const scale = size / lengths.reduce((sum, length, commit) => sum + (worth[commit] ? length : 0), 1);
  const likeness = new Float32Array(commits.size);
  const titleShared = new Float32Array(commits.size);
  let titleWeight = 0;
  const commonness = new Map<WeightedTerm, number>();
  const titleWords: WordChanges[] = [];
  for (const term of terms) {
    const fields: Field[] = [
      "text",
      ...(term.inTitle ? (["name"] as const) : []),
      ...(withTasks ? (["task"] as const) : []),
    ];
    for (const field of fields) {
      const [holders, counts] = [[] as number[], [] as number[]];
      commits.eachPosting(
        field,
        term.hash,
        (commit, count) => worth[commit] && holders.push(commit) && counts.push(count),
      );
      const weight = term.weight * rarity(holders.length, size);
      holders.forEach((commit, at) => {
        likeness[commit]! +=
          weight * (field === "text" ? saturation(counts[at]!, lengths[commit]! * scale) : 1);
      });
      if (term.inTitle && term.kind === "word" && field !== "name") {
        if (field === "text") titleWeight += weight;
        if (field === "text" && holders.length > 0 && holders.length < size / 4 + 50)
          titleWords.push(changesOf(timeline, holders));
        for (const commit of holders) titleShared[commit]! += weight;
      }
      if (field === "text") commonness.set(term, holders.length / (size + 200));
    }
  }
  const nearest = best(likeness, NEIGHBOURS);
  // Where even the nearest commits share little of the title, they are alike only by chance.
  const covered = Math.max(0, ...nearest.map((commit) => titleShared[commit]!)) / (titleWeight || 1);
  const trust = Math.min(1, covered / ENOUGH_OF_TITLE) ** 3;
  const closeness = (commit: number): number => (likeness[commit]! / likeness[nearest[0]!]!) ** 3;
  return {
    alike: sharesOf(timeline, nearest, { weightOf: closeness, doubt: 0.1, trust }),
    inArea: sharesOf(timeline, commitsTitled(commits, area), {
      weightOf: () => 1,
      doubt: 0.5,
      trust: timeline.maturity,
    }),
    affinity: (path) => affinityOf(timeline, titleWords, path),
    tellingness: (term) => 1 / (1 + 30 * (commonness.get(term) ?? 0)),
  };
}
