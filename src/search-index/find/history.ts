// What the messages of earlier commits say about the files that a task needs.
import { extensionOf, parentOf } from "../../base/paths.js";
import type { Collection } from "../contents/collection.js";
import type { CommitRow } from "../contents/commits.js";
import type { Field } from "../contents/terms.js";
import { best, rarity, saturation } from "./bm25.js";
import type { WeightedTerm } from "./request.js";
import type { Timeline } from "./timeline.js";

const NEIGHBOURS = 80;
/** The first words of a title often name an area of the project. */
const LEADING_WORDS = 3;
const ENOUGH_OF_TITLE = 0.3;
/** Added to the changes that are seen and to those that chance would give, so that a few prove little. */
const DOUBT = 0.3;

/** How the changes of some commits are shared out, among files and among their directories and types. */
export class Shares {
  readonly files: Float32Array;
  private readonly groups = new Map<string, number>();

  constructor(private readonly timeline: Timeline) {
    this.files = new Float32Array(timeline.paths.length);
  }

  /** The commits together count at most `trust`. `doubt` is the weight that goes to none of them. */
  add(commits: readonly number[], weightOf: (commit: number) => number, doubt: number, trust: number): void {
    const { filesOf, worth } = this.timeline;
    const weights = commits.map((commit) => weightOf(commit) * worth[commit]!);
    const total = weights.reduce((sum, weight, at) => sum + weight * filesOf[commits[at]!]!.length, doubt);
    commits.forEach((commit, at) => {
      for (const file of filesOf[commit]!) this.files[file]! += (trust * weights[at]!) / total;
    });
  }

  of(path: string): { file: number; directory: number; type: number } {
    const { groups, files, timeline } = this;
    if (groups.size === 0) {
      files.forEach((share, file) => {
        for (const group of share > 0 ? groupsOf(timeline.paths[file]!) : [])
          groups.set(group, (groups.get(group) ?? 0) + share);
      });
      groups.set("", 0);
    }
    const [directory, type] = groupsOf(path).map((group) => groups.get(group) ?? 0);
    return { file: files[timeline.numberOf(path) ?? -1] ?? 0, directory: directory!, type: type! };
  }
}

const groupsOf = (path: string): string[] => [`${parentOf(path)}/`, `.${extensionOf(path)}`];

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

interface History {
  /** The commits whose messages are most like the task. */
  alike: Shares;
  /** The commits whose titles hold the first words of the task's. */
  leading: Shares;
  /** Above 0 if commits with the title's words changed the file more often than chance would have it, else below. */
  affinity(path: string): number;
  /** From 1 down to nearly 0 for a word such as "fix", which most messages hold and which so names no file. */
  tellingness(term: WeightedTerm): number;
}

/** A task's goal covers the work of other views too, so it counts only `withTasks`, for the controller. */
export function readHistory(
  commits: Collection<CommitRow>,
  timeline: Timeline,
  terms: readonly WeightedTerm[],
  withTasks: boolean,
): History {
  const { worth, size } = timeline;
  const lengths = commits.lengths();
  const scale = size / lengths.reduce((sum, length, commit) => sum + (worth[commit] ? length : 0), 1);
  const likeness = new Float32Array(commits.size);
  const [alike, leading] = [new Shares(timeline), new Shares(timeline)];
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
      if (field === "name" && term.kind === "word" && term.position < LEADING_WORDS)
        leading.add(holders, () => 1, 0.5, timeline.maturity);
    }
  }
  const nearest = best(likeness, NEIGHBOURS);
  // Where even the nearest commits share little of the title, they are alike only by chance.
  const covered = Math.max(0, ...nearest.map((commit) => titleShared[commit]!)) / (titleWeight || 1);
  const trust = Math.min(1, covered / ENOUGH_OF_TITLE) ** 3;
  alike.add(nearest, (commit) => (likeness[commit]! / likeness[nearest[0]!]!) ** 3, 0.1, trust);
  return {
    alike,
    leading,
    affinity: (path) => affinityOf(timeline, titleWords, path),
    tellingness: (term) => 1 / (1 + 30 * (commonness.get(term) ?? 0)),
  };
}
