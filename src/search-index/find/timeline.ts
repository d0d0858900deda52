// Which files each commit changed, under today's names. No task's words come into it.
import { getOrCreate } from "../../base/collections.js";
import type { CommitRow } from "../contents/commits.js";

/** The age, in commits, at which a commit counts half. */
const HALF_LIFE = 3000;

export class Timeline {
  /** A file's number is its place here. */
  readonly paths: string[] = [];
  /** The numbers of each commit's files. A commit that is not to be used has none. */
  readonly filesOf: (readonly number[])[];
  /** What each commit counts for each of its files: less when it is old, and less when it has many. */
  readonly worth: Float64Array;
  /** The number of commits that are used. */
  readonly size: number = 0;
  private readonly ages: number[] = [];
  private readonly numbers = new Map<string, number>();

  /**
   * With `visible`, a commit counts only if it changed nothing else, since its message may tell of any of its files.
   * That goes for the paths that they had then, and for those that they have today.
   */
  constructor(rows: readonly CommitRow[], visible: ((path: string) => boolean) | undefined) {
    const [renamed, shown] = [new Map<string, string>(), new Map<string, boolean>()];
    const isShown = (path: string): boolean => getOrCreate(shown, path, () => visible!(path));
    const none: number[] = [];
    this.filesOf = rows.map(() => none);
    this.worth = new Float64Array(rows.length);
    for (let commit = rows.length - 1; commit >= 0; commit--) {
      const [, changed, renames] = rows[commit]!;
      const paths = changed.map((path) => renamed.get(path) ?? path);
      const moves = renames.map(([from, to]) => [from, renamed.get(to) ?? to] as const);
      for (const [from, to] of moves) renamed.set(from, to);
      if (paths.length === 0 || (visible && ![...changed, ...paths, ...moves.flat()].every(isShown)))
        continue;
      const age = this.size++;
      this.worth[commit] = 2 ** (-age / HALF_LIFE) / paths.length;
      this.filesOf[commit] = paths.map((path) =>
        getOrCreate(this.numbers, path, () => this.paths.push(path) - 1),
      );
      for (const file of this.filesOf[commit]!) this.ages[file] = age;
    }
  }

  /** From 0 to nearly 1. A project's habits, and which of its files are new, take many commits to show. */
  get maturity(): number {
    return this.size ** 2 / (this.size ** 2 + 100 ** 2);
  }

  numberOf(path: string): number | undefined {
    return this.numbers.get(path);
  }

  /** How many commits have followed the file's first. */
  ageOf(path: string): number | undefined {
    return this.ages[this.numbers.get(path) ?? -1];
  }
}
