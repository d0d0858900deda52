// What earlier commits say about the files that a task needs: those with like messages, and those that came last.
import { getOrCreate } from "../../base/collections.js";
import { extensionOf, parentOf } from "../../base/paths.js";
import type { Collection } from "../contents/collection.js";
import type { CommitRow } from "../contents/commits.js";
import { best, rarity, saturation } from "./bm25.js";
import type { Wanted } from "./request.js";

/** In commits. Each is the age at which a change counts half. */
const HALF_LIVES = { lastDays: 40, lastMonths: 400, lastYears: 4000 };
const MESSAGE_HALF_LIFE = 2000;
const NEIGHBOURS = 60;
/** The first words of a title often name an area of the project. */
const LEADING_WORDS = 3;

const PER_FILE = [
  "lastDays",
  "lastMonths",
  "lastYears",
  "alone",
  "likeCommits",
  "messageWords",
  "titleWords",
  "leadingWords",
] as const;
type PerFile = Record<(typeof PER_FILE)[number], Float64Array>;

export class History {
  /** Under today's names. */
  readonly paths: string[] = [];
  readonly scores: PerFile;
  /** The share of like commits that changed each directory and each type of file. */
  readonly directories = new Map<string, number>();
  readonly extensions = new Map<string, number>();
  private readonly numbers = new Map<string, number>();
  /** The numbers of each commit's files. A commit that is not to be used has none. */
  private readonly filesOf: number[][] = [];
  private readonly ages: number[] = [];
  private readonly commonness = new Map<Wanted, number>();
  private used = 0;

  /** With `visible`, a commit counts only if it changed nothing else, since its message may tell of any of its files. */
  constructor(
    private readonly commits: Collection<CommitRow>,
    terms: readonly Wanted[],
    private readonly visible: ((path: string) => boolean) | undefined,
  ) {
    this.readCommits();
    this.scores = Object.fromEntries(
      PER_FILE.map((name) => [name, new Float64Array(this.paths.length)]),
    ) as PerFile;
    this.addChurn();
    this.addLikeCommits(this.addWords(terms));
  }

  numberOf(path: string): number | undefined {
    return this.numbers.get(path);
  }

  /** From 1 down to nearly 0 for a word such as "fix", which most messages hold and which so names no file. */
  tellingness(term: Wanted): number {
    return 1 / (1 + (30 * (this.commonness.get(term) ?? 0)) / (this.used + 200));
  }

  /** For each file, how much it has changed together with the `leaders`, which are paths with weights. */
  companions(leaders: readonly [string, number][]): Float64Array {
    const together = new Float64Array(this.paths.length);
    const shares = new Map(leaders.map(([path, weight]) => [this.numbers.get(path), weight]));
    this.filesOf.forEach((files, commit) => {
      for (const leader of files) {
        const weight = shares.get(leader);
        if (!weight) continue;
        const share =
          (weight * this.recency(commit, HALF_LIVES.lastYears)) /
          files.length /
          (this.scores.lastYears[leader]! + 1);
        for (const file of files) if (file !== leader) together[file]! += share;
      }
    });
    return together;
  }

  private recency(commit: number, halfLife: number): number {
    return 2 ** (-this.ages[commit]! / halfLife);
  }

  private readCommits(): void {
    const rows = this.commits.rows();
    const [renamed, shown] = [new Map<string, string>(), new Map<string, boolean>()];
    const isShown = (path: string): boolean => getOrCreate(shown, path, () => this.visible!(path));
    this.filesOf.length = this.ages.length = rows.length;
    this.filesOf.fill([]);
    for (let commit = rows.length - 1; commit >= 0; commit--) {
      const [, changed, renames] = rows[commit]!;
      const paths = changed.map((path) => renamed.get(path) ?? path);
      for (const [from, to] of renames) renamed.set(from, renamed.get(to) ?? to);
      if (paths.length === 0 || (this.visible && ![...paths, ...renames.flat()].every(isShown))) continue;
      this.filesOf[commit] = paths.map((path) =>
        getOrCreate(this.numbers, path, () => this.paths.push(path) - 1),
      );
      this.ages[commit] = this.used++;
    }
  }

  private addChurn(): void {
    const { lastDays, lastMonths, lastYears, alone } = this.scores;
    this.filesOf.forEach((files, commit) => {
      if (files.length === 0) return;
      const [days, months, years] = Object.values(HALF_LIVES).map(
        (halfLife) => this.recency(commit, halfLife) / Math.sqrt(files.length),
      );
      for (const file of files) {
        lastDays[file]! += days!;
        lastMonths[file]! += months!;
        lastYears[file]! += years!;
        if (files.length <= 3) alone[file]! += years!;
      }
    });
  }

  /** Credits each file with the words of its commits, and returns how like the task each commit is. */
  private addWords(terms: readonly Wanted[]): Float64Array {
    const { commits, filesOf, scores } = this;
    const lengths = commits.lengths();
    const average =
      lengths.reduce((sum, length, commit) => sum + (filesOf[commit]!.length > 0 ? length : 0), 1) /
      (this.used || 1);
    const likeness = new Float64Array(commits.size);
    const worth = Float64Array.from(filesOf, ({ length }, commit) =>
      length > 0 ? this.recency(commit, MESSAGE_HALF_LIFE) / length : 0,
    );
    // A task's goal covers the work of other views too, so it is for the controller alone.
    const fields = this.visible ? (["text", "name"] as const) : (["text", "name", "task"] as const);
    const credit = new Float64Array(this.paths.length);
    for (const term of terms) {
      for (const field of term.kind === "pair" ? [] : fields) {
        if (field === "name" && !term.inTitle) continue;
        const holders: [commit: number, count: number][] = [];
        commits.eachPosting(
          field,
          term.hash,
          (commit, count) => worth[commit] && holders.push([commit, count]),
        );
        if (field === "text") this.commonness.set(term, holders.length);
        const weight = term.weight * rarity(holders.length, this.used);
        const credited: number[] = [];
        let total = 0;
        for (const [commit, count] of holders) {
          likeness[commit]! +=
            weight * (field === "text" ? saturation(count, lengths[commit]! / average) : 1);
          total += worth[commit]! * filesOf[commit]!.length;
          for (const file of filesOf[commit]!) {
            if (credit[file] === 0) credited.push(file);
            credit[file]! += worth[commit]!;
          }
        }
        const isLeading = field === "name" && term.kind === "word" && term.position < LEADING_WORDS;
        for (const file of credited) {
          // Of the commits with this word, the share that changed the file.
          const share = credit[file]! / (total + 1);
          (field === "name" ? scores.titleWords : scores.messageWords)[file]! += weight * Math.sqrt(share);
          if (isLeading) scores.leadingWords[file]! += share;
          credit[file] = 0;
        }
      }
    }
    return likeness;
  }

  private addLikeCommits(likeness: Float64Array): void {
    const nearest = best(likeness, NEIGHBOURS);
    const weights = nearest.map(
      (commit) =>
        (likeness[commit]! / likeness[nearest[0]!]!) ** 3 * this.recency(commit, HALF_LIVES.lastYears),
    );
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    nearest.forEach((commit, at) => {
      const files = this.filesOf[commit]!;
      const share = weights[at]! / total / files.length;
      const add = (shares: Map<string, number>, key: string): unknown =>
        shares.set(key, (shares.get(key) ?? 0) + share);
      for (const file of files) {
        this.scores.likeCommits[file]! += share;
        add(this.directories, parentOf(this.paths[file]!));
        add(this.extensions, extensionOf(this.paths[file]!));
      }
    });
  }
}
