// Matching lines. Git does all the matching, so the answers are those of `git grep`; the index only picks the files.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getOrCreate } from "../base/collections.js";
import { showBytes } from "../base/encoding.js";
import { AwbsError, hasCode } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { encodeIndex } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { REGULAR } from "../git/tree.js";
import { unreadableOutput } from "../git/unreadable-output.js";
import { makeDirectory } from "../system/files.js";
import { needOfRegex, type Need } from "./contents/needs.js";
import { fold } from "./words.js";

const MOST_SECONDS = 30;
/** In the C locale, Git knows the case of ASCII letters only. */
const LOCALE = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
const FORMAT = ["--text", "-z", "--no-color", "--no-column", "--no-textconv", "--no-full-name"];
const NAME_DIGITS = 8;

export interface Line {
  line: number;
  text: string;
}

interface PatternTerms {
  text: string;
  regex: boolean;
  ignoreCase: boolean;
  /** Whether literal text also matches in its other Unicode form. */
  anyForm: boolean;
  /** Longer lines are cut to this many characters around the match. */
  width: number;
}

/** One search. An expression has a limit of time for all its calls together. */
export class LineSearch {
  readonly need: Need;
  private readonly args: string[];
  private spentMs = 0;

  constructor(
    private readonly repo: Repository,
    private readonly terms: PatternTerms,
  ) {
    const { text, regex, ignoreCase, anyForm } = terms;
    if (/[\n\0]/.test(text))
      throw new AwbsError("E_USAGE", "A search takes one line of text.", "Search for one of the lines.");
    const forms = [
      ...new Set(anyForm && !regex ? [text, text.normalize("NFC"), text.normalize("NFD")] : [text]),
    ];
    this.need = regex ? needOfRegex(text) : { any: forms };
    this.args = [
      regex ? "-E" : "-F",
      ...(ignoreCase ? ["-i"] : []),
      ...forms.flatMap((form) => ["-e", form]),
    ];
  }

  /** The first `most` matching lines of each blob, by its place in `oids`. With 0, the lists are empty. */
  async inBlobs(oids: readonly string[], most: number): Promise<Map<number, Line[]>> {
    const found = new Map<number, Line[]>();
    if (oids.length === 0) return found;
    // Given an index of just these blobs, Git reads each once, on all cores.
    const entries = oids.map(
      (oid, at) => ({ oid, mode: REGULAR, path: String(at).padStart(NAME_DIGITS, "0") }) as const,
    );
    const file = encodeIndex(this.repo.objects.format, entries);
    const args = ["--cached", ...(most === 0 ? ["-l"] : ["-n", `--max-count=${most}`])];
    await this.run(file, args, most === 0 ? "\0" : "\n", (record) => {
      const at = Number(record.toString("latin1", 0, NAME_DIGITS));
      if (oids[at] === undefined) throw unreadableOutput("grep");
      const lines = getOrCreate(found, at, () => []);
      if (most > 0) lines.push(this.parseLine(record.subarray(NAME_DIGITS + 1)));
    });
    return found;
  }

  /** The first `most` matching lines of each text, by its place in `texts`. */
  async inTexts(texts: readonly string[], most: number): Promise<Map<number, Line[]>> {
    const found = new Map<number, Line[]>();
    const whole = texts.map((text) => (text === "" || text.endsWith("\n") ? text : `${text}\n`));
    let [at, linesBefore, linesUpTo] = [-1, 0, 0];
    await this.run(Buffer.from(whole.join("")), ["--no-index", "-n", "-h"], "\n", (record) => {
      const number = Number.parseInt(record.toString("latin1", 0, 12));
      while (number > linesUpTo && ++at < whole.length)
        [linesBefore, linesUpTo] = [linesUpTo, linesUpTo + lineCount(whole[at]!)];
      if (whole[at] === undefined) throw unreadableOutput("grep");
      const lines = getOrCreate(found, at, () => []);
      if (lines.length < most) lines.push({ ...this.parseLine(record), line: number - linesBefore });
    });
    return found;
  }

  /** Fails if Git cannot read the expression, which a search with no candidates would not show. */
  async check(): Promise<void> {
    if (this.terms.regex) await this.inTexts([], 0);
  }

  /** `input` is the index to search, or with --no-index the only file. */
  private run(
    input: Buffer,
    args: string[],
    separator: string,
    take: (record: Buffer) => void,
  ): Promise<void> {
    const { repo, terms } = this;
    return repo.withScratch(async (scratch) => {
      makeDirectory(scratch);
      writeFileSync(join(scratch, "input"), input);
      const index = join(scratch, args.includes("--cached") ? "input" : "none");
      const git = repo.git.at(scratch, { GIT_WORK_TREE: scratch, GIT_INDEX_FILE: index, LC_ALL: LOCALE }, [
        "core.bare=false",
        "core.sparseCheckout=false",
      ]);
      const [started, stop] = [performance.now(), new AbortController()];
      const timer = terms.regex
        ? setTimeout(() => stop.abort(tooSlow()), MOST_SECONDS * 1000 - this.spentMs)
        : undefined;
      try {
        const output = git.stream(["grep", ...FORMAT, ...args, ...this.args], {
          allow: [1],
          signal: stop.signal,
        });
        await eachRecord(output, separator, take);
      } catch (error) {
        if (stop.signal.aborted) throw stop.signal.reason;
        if (!terms.regex || !hasCode(error, "E_GIT") || !/-e option/.test((error as Error).message))
          throw error;
        const problem = (error as Error).message.replace(/.*': /s, "");
        throw new AwbsError(
          "E_USAGE",
          `The expression is wrong: ${problem}.`,
          "Mend it, or search for literal text.",
        );
      } finally {
        clearTimeout(timer);
        this.spentMs += performance.now() - started;
      }
    });
  }

  /** The record is a number, NUL and the line. */
  private parseLine(record: Buffer): Line {
    const split = record.indexOf(0);
    const text = showBytes(record.subarray(split + 1)).replace(/\r$/, "");
    const { width, text: wanted } = this.terms;
    const line = Number(record.toString("latin1", 0, split));
    return {
      line,
      text: text.length <= width ? text : excerpt(text, fold(text).indexOf(fold(wanted)), width),
    };
  }
}

/** At most `width` characters of `line`, from a little before `at`. */
export function excerpt(line: string, at: number, width: number): string {
  if (line.length <= width) return line;
  const start = Math.max(0, Math.min(at - Math.floor(width / 4), line.length - width));
  const end = start + width;
  return `${start > 0 ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}

const tooSlow = (): AwbsError =>
  limitError(
    "The time in seconds for matching the expression",
    MOST_SECONDS,
    "Put some literal text in it, or search fewer files.",
  );

function lineCount(text: string): number {
  let lines = 0;
  for (let at = -1; (at = text.indexOf("\n", at + 1)) >= 0;) lines++;
  return lines;
}

async function eachRecord(
  output: AsyncIterable<Buffer>,
  separator: string,
  take: (record: Buffer) => void,
): Promise<void> {
  let unfinished: Buffer[] = [];
  for await (const chunk of output) {
    let at = 0;
    for (let end; (end = chunk.indexOf(separator, at)) >= 0; at = end + 1) {
      take(Buffer.concat([...unfinished, chunk.subarray(at, end)]));
      unfinished = [];
    }
    unfinished.push(chunk.subarray(at));
  }
}
