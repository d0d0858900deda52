// Tasks for `index find`, taken from the history of a real repository, and the BM25 ranking that it is measured against.
import { execFileSync } from "node:child_process";
import { readFileSync, lstatSync } from "node:fs";
import { join } from "node:path";

const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 30 });

/** Tests, manifests, lock files and changelogs. */
const NOT_COUNTED = [
  /(^|\/)(__)?(tests?|specs?|testdata|fixtures)(__)?\/|(^|\/)test_|[._-](test|spec)s?\.\w+$|Tests?\.java$/,
  /(^|\/)(package\.json|Cargo\.toml|pyproject\.toml|setup\.(py|cfg)|go\.(mod|sum)|pom\.xml|requirements[^/]*(\/.*)?\.(txt|in))$/,
  /[.-]lock(\.\w+)?$/,
  /(^|\/)(CHANGE(S|LOG)|HISTORY|NEWS|RELEASE[-_]?NOTES)[^/]*$/i,
];

/** The newest commit on the first-parent line of `end` that at least `later` commits follow. */
export function startOf(source, end, later) {
  const line = git(source, "rev-list", "--first-parent", end).trim().split("\n");
  const following = (at) => Number(git(source, "rev-list", "--count", "--no-merges", `${line[at]}..${end}`));
  let [low, high] = [0, line.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (following(middle) >= later) high = middle;
    else low = middle + 1;
  }
  return line[low];
}

/** The commits after `start` that modify one to three of its files, oldest first. */
export function tasksAfter(source, start, end) {
  const existing = new Set(git(source, "ls-tree", "-r", "-z", "--name-only", start).split("\0"));
  const format = ["--format=%x01%B%x02", "--name-status", "--no-renames"];
  const log = git(
    source,
    "-c",
    "core.quotePath=false",
    "log",
    "--no-merges",
    "--reverse",
    ...format,
    `${start}..${end}`,
  );
  return log
    .split("\x01")
    .slice(1)
    .flatMap((record) => {
      const [message, changes] = record.split("\x02");
      const files = Array.from(changes.matchAll(/^M\t(.*)$/gm), ([, path]) => path).filter(
        (path) => existing.has(path) && !NOT_COUNTED.some((pattern) => pattern.test(path)),
      );
      const text = message
        .replace(/^([A-Za-z]+(-[A-Za-z]+)+:|(Closes|Fixes|Refs?|Bug):? +(#|http)).*$/gm, "")
        .trim();
      return text && files.length >= 1 && files.length <= 3 ? { text, files } : [];
    });
}

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** BM25 with k1 1.2 and b 0.75, over the path and content of each file in the checkout `directory`. */
export function bm25(directory) {
  const paths = git(directory, "ls-files", "-z")
    .split("\0")
    .filter((path) => path && lstatSync(join(directory, path)).isFile());
  const postings = new Map();
  const lengths = paths.map((path, file) => {
    const bytes = readFileSync(join(directory, path));
    const words = wordsOf(`${path} ${bytes.includes(0) ? "" : bytes}`);
    for (const word of words) {
      const counts = postings.get(word) ?? postings.set(word, new Map()).get(word);
      counts.set(file, (counts.get(file) ?? 0) + 1);
    }
    return words.length;
  });
  const average = lengths.reduce((sum, length) => sum + length) / paths.length;
  return (text) => {
    const scores = new Float64Array(paths.length);
    for (const word of new Set(wordsOf(text))) {
      const counts = postings.get(word) ?? new Map();
      const rarity = Math.log(1 + (paths.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [file, count] of counts)
        scores[file] += (rarity * count * 2.2) / (count + 1.2 * (0.25 + (0.75 * lengths[file]) / average));
    }
    return [...paths.keys()]
      .sort((left, right) => scores[right] - scores[left])
      .slice(0, 5)
      .map((file) => paths[file]);
  };
}

/** The shares of tasks with all their files among the first five of their ranking, and with one of them first. */
export function shares(tasks, rankings) {
  const share = (passes) =>
    tasks.filter(({ files }, at) => passes(files, rankings[at])).length / tasks.length;
  return {
    topFive: share((files, ranking) => files.every((file) => ranking.slice(0, 5).includes(file))),
    first: share((files, ranking) => files.includes(ranking[0])),
  };
}
