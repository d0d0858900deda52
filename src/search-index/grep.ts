// Searching contents, with `git grep` on a commit.
import { chunks, getOrCreate } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { decodePath, splitNul } from "../base/paths.js";
import type { IndexEntry } from "../format/types.js";
import type { GitOptions } from "../git/run.js";
import type { Repository } from "../git/repository.js";
import { unreadableOutput } from "../git/unreadable-output.js";
import { fold } from "./words.js";

const LINES_PER_FILE = 3;
const LINE_LENGTH = 200;
/** So that the longest paths still fit a command line. */
const PATHS_PER_CALL = 200;

/** In the C locale, Git knows the case of ASCII letters only. */
export const GREP_OPTIONS: GitOptions = {
  allow: [1],
  env: { LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" },
};

export class ContentSearch {
  private readonly args: string[];

  constructor(
    private readonly repo: Repository,
    private readonly commit: string,
    private readonly text: string,
  ) {
    if (/[\n\0]/.test(text))
      throw new AwbsError("E_USAGE", "--grep takes one line of text.", "Search for one of the lines.");
    const forms = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
    const patterns = [...forms].flatMap((form) => ["-e", form]);
    this.args = ["grep", "-z", "--fixed-strings", "--ignore-case", "--no-color", "--no-column", ...patterns];
  }

  /** Those of `paths` that hold the text. All of them lie under the path `under`. */
  async among(paths: readonly string[], under: string): Promise<Set<string>> {
    const isFew = paths.length <= 10 * PATHS_PER_CALL && paths.every((path) => path.isWellFormed());
    const found = new Set<string>();
    for (const some of isFew ? chunks(paths, PATHS_PER_CALL) : [under ? [under] : []]) {
      const { stdout } = await this.repo.git.run(
        [...this.args, "-l", this.commit, "--", ...some],
        GREP_OPTIONS,
      );
      for (const name of splitNul(stdout)) found.add(name.slice(this.commit.length + 1));
    }
    return found;
  }

  /** The first matching lines of each text file among `paths`. */
  async lines(paths: readonly string[]): Promise<Map<string, IndexEntry["lines"]>> {
    const lines = new Map<string, NonNullable<IndexEntry["lines"]>>();
    const args = [...this.args, "-I", "-n", `--max-count=${LINES_PER_FILE}`, this.commit, "--"];
    for (const some of chunks(paths, PATHS_PER_CALL)) {
      const { stdout } = await this.repo.git.run([...args, ...some], GREP_OPTIONS);
      for (let at = 0; at < stdout.length;) {
        const pathEnd = stdout.indexOf(0, at);
        const numberEnd = stdout.indexOf(0, pathEnd + 1);
        const end = stdout.indexOf("\n", numberEnd);
        if (Math.min(pathEnd, numberEnd, end) < 0) throw unreadableOutput("grep");
        getOrCreate(lines, decodePath(stdout, at + this.commit.length + 1, pathEnd), () => []).push({
          line: Number(stdout.toString("latin1", pathEnd + 1, numberEnd)),
          text: this.excerpt(stdout.toString("utf8", numberEnd + 1, end).trim()),
        });
        at = end + 1;
      }
    }
    return lines;
  }

  private excerpt(line: string): string {
    if (line.length <= LINE_LENGTH) return line;
    const start = Math.max(0, fold(line).indexOf(fold(this.text)) - LINE_LENGTH / 4);
    const end = start + LINE_LENGTH;
    return `${start > 0 ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
  }
}
