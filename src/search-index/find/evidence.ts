// All that speaks for each file that may serve a task, as numbers of about the same size.
import { extensionOf, nameOf, parentOf } from "../../base/paths.js";
import type { Contents } from "../contents/content-index.js";
import { fileAt, type FileRow } from "../contents/files.js";
import { termsIn } from "../contents/terms.js";
import { isProse } from "../structure/languages.js";
import { best } from "./bm25.js";
import { History } from "./history.js";
import { matchFiles } from "./matches.js";
import type { Request } from "./request.js";

/** How many files each score may propose, beyond the number of results. */
const PROPOSED = 40;

const TEST = /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|snapshots?)(?:$|[/._-])|[a-z]Tests?\.\w+$/;
/** These record changes, so they share words and commits with every task. */
const RECORD =
  /(?:^|\/)(?:change(?:s|log)|history|news|release[_-]?notes)(?:\.(?:md|rst|txt|adoc))?$|[.-]lock(?:\.\w+)?$|\.sum$/i;
const SETTINGS = new Set(["json", "toml", "xml", "yaml", "yml", "cfg", "ini"]);

export type Evidence = ReturnType<typeof gatherEvidence>["files"][number]["evidence"];

function mapValues<K extends string, V, R>(record: Record<K, V>, change: (value: V) => R): Record<K, R> {
  return Object.fromEntries(Object.entries<V>(record).map(([key, value]) => [key, change(value)])) as Record<
    K,
    R
  >;
}

/** A score as a share of the best. A weak best, such as one common word, does not count in full. */
function shareOfBest(scores: Float64Array): (place: number | undefined) => number {
  const top = scores[best(scores, 1)[0] ?? 0] ?? 0;
  return (place) => (place === undefined ? 0 : scores[place]! / (top + 1));
}

export function gatherEvidence(
  { files, commits }: Contents,
  { text, terms }: Request,
  most: number,
  visible: ((path: string) => boolean) | undefined,
) {
  const rows = visible && files.rows();
  const shown = rows
    ? files.live.map((isLive, file) => +(!!isLive && visible(rows[file]!.path)))
    : files.live;
  const history = new History(commits, terms, visible);
  const { scores, lengths, worth } = matchFiles(files, shown, terms, (term) => history.tellingness(term));
  const { lastDays, lastMonths, lastYears, alone, likeCommits, leadingWords, ...words } = history.scores;

  const proposed = new Map<number, FileRow>();
  const propose = (file: number | undefined): unknown =>
    file === undefined || proposed.has(file) || proposed.set(file, rows?.[file] ?? files.row(file));
  for (const one of Object.values(scores)) best(one, most + PROPOSED).forEach(propose);
  const fromHistory = [likeCommits, leadingWords, ...Object.values(words)].flatMap((one) =>
    best(one, most + PROPOSED),
  );
  for (const number of new Set(fromHistory)) propose(fileAt(files, history.paths[number]!));

  const [own, said] = [mapValues(scores, shareOfBest), mapValues(words, shareOfBest)];
  const leaders = best(scores.text, 5).map((file): [string, number] => [
    proposed.get(file)!.path,
    own.text(file) ** 4,
  ]);
  const companions = history.companions(leaders);
  const wanted = new Set(terms.map(({ hash }) => hash));
  const inTitle = new Set(terms.filter((term) => term.inTitle).map(({ hash }) => hash));
  const mentioned = new Set(
    text.match(/[^\s"'`()<>[\]{}:,;*\\]+/g)?.map((word) => word.replace(/[.!?]+$/, "")),
  );
  const mentionedNames = new Set(Array.from(mentioned, nameOf));

  const evidenceOf = (file: number, { path }: FileRow) => {
    const number = history.numberOf(path);
    const past = (values: Float64Array): number => (number === undefined ? 0 : values[number]!);
    const stem = termsIn(nameOf(path).replace(/(?!^)\.[^.]*$/, "")).words;
    const shareIn = (set: Set<number>): number =>
      stem.filter(({ hash }) => set.has(hash)).length / (stem.length || 1);
    const isNamed = mentionedNames.has(nameOf(path));
    return {
      ...mapValues(own, (share) => share(file)),
      ...mapValues(said, (share) => share(number)),
      nameSaid: shareIn(wanted) ** 2,
      nameInTitle: +(shareIn(inTitle) === 1),
      nameMentioned: +isNamed,
      pathMentioned: +(
        isNamed &&
        [...mentioned].some(
          (word) => word.includes("/") && (`/${path}`.endsWith(`/${word}`) || word.endsWith(`/${path}`)),
        )
      ),
      likeCommits: Math.sqrt(past(likeCommits)),
      leadingWords: Math.sqrt(past(leadingWords)),
      likeDirectory: Math.sqrt(history.directories.get(parentOf(path)) ?? 0),
      likeType: Math.sqrt(history.extensions.get(extensionOf(path)) ?? 0),
      companions: Math.sqrt(past(companions)),
      lastDays: Math.log1p(past(lastDays)),
      lastMonths: Math.log1p(past(lastMonths)),
      lastYears: Math.log1p(past(lastYears)),
      alone: Math.log1p(past(alone)),
      size: Math.log1p(lengths[file]!) / 10,
      isTest: +TEST.test(path),
      isRecord: +RECORD.test(path),
      isProse: +isProse(path),
      isSettings: +SETTINGS.has(extensionOf(path)),
    };
  };
  return {
    worth,
    files: Array.from(proposed, ([file, row]) => ({ file, row, evidence: evidenceOf(file, row) })),
  };
}
