// Which files each commit changed, under today's names. No task's words come into it.
import { getOrCreate } from "../../base/collections.js";
import type { CommitRow } from "../contents/commits.js";
import { isAccessory } from "./paths.js";

/** The age, in commits, at which a commit counts half. */
const HALF_LIFE = 3000;
/** The same for telling which files are being worked on now. */
const RECENT_HALF_LIFE = 200;

type Span = "changes" | "recentChanges";

export class Timeline {
  /** A file's number is its place here. */
  readonly paths: string[] = [];
  /**
   * The numbers of each commit's files, without the tests and records that only came along with others. A commit that
   * is not to be used has none.
   */
  readonly filesOf: (readonly number[])[];
  /** What each commit counts for each of its files: less when it is old, and less when it has many. */
  readonly worth: Float64Array;
  /** The number of commits that are used. */
  readonly size: number = 0;
  /** For each file, the worth of its commits. */
  private readonly sums: Record<Span, number[]> = { changes: [], recentChanges: [] };
  private readonly totals: Record<Span, number> = { changes: 0, recentChanges: 0 };
  private readonly numbers = new Map<string, number>();

  /**
   * With `visible`, a commit counts only if it changed nothing else, since its message may tell of any of its files.
   * That goes for the paths that they had then, and for those that they have today.
   */
  constructor(rows: readonly CommitRow[], visible: ((path: string) => boolean) | undefined) {
    const [renamed, shown] = [new Map<string, string>(), new Map<string, boolean>()];
    const isShown = (path: string): boolean => getOrCreate(shown, path, () => visible!(path));
    const main = new Map<string, boolean>();
    const isMain = (path: string): boolean => getOrCreate(main, path, () => !isAccessory(path));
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
      const counted = paths.some(isMain) ? paths.filter(isMain) : paths;
      const age = this.size++;
      this.worth[commit] = 2 ** (-age / HALF_LIFE) / counted.length;
      this.filesOf[commit] = counted.map((path) =>
        getOrCreate(this.numbers, path, () => this.paths.push(path) - 1),
      );
      this.count("changes", commit, 2 ** (-age / HALF_LIFE));
      this.count("recentChanges", commit, 2 ** (-age / RECENT_HALF_LIFE));
    }
  }

  /** From 0 to nearly 1. A project's habits take many commits to show. */
  get maturity(): number {
    return this.size ** 2 / (this.size ** 2 + 100 ** 2);
  }

  numberOf(path: string): number | undefined {
    return this.numbers.get(path);
  }

  /** The file's share of all changes, or of the recent ones. */
  shareOf(path: string, kind: Span): number {
    return (this.sums[kind][this.numberOf(path) ?? -1] ?? 0) / (this.totals[kind] || 1);
  }

  /** How often a file changes together with `leaders`, each of which has a weight. The function gives 0 to 1. */
  companionship(leaders: readonly { path: string; weight: number }[]): (path: string) => number {
    const weights = new Float32Array(this.paths.length);
    for (const { path, weight } of leaders)
      if (this.numbers.has(path)) weights[this.numberOf(path)!] = weight;
    const together = new Float32Array(this.paths.length);
    this.filesOf.forEach((files, commit) => {
      const weight = files.reduce((sum, file) => sum + weights[file]!, 0);
      if (weight > 0)
        for (const file of files)
          together[file]! += Math.max(0, weight - weights[file]!) * this.worth[commit]!;
    });
    return (path) => {
      const file = this.numberOf(path);
      return file === undefined ? 0 : together[file]! / (this.sums.changes[file]! + 1);
    };
  }

  private count(kind: Span, commit: number, weight: number): void {
    const [sums, files] = [this.sums[kind], this.filesOf[commit]!];
    for (const file of files) sums[file] = (sums[file] ?? 0) + weight / files.length;
    this.totals[kind] += weight;
  }
}
