import { count, formatNumber, shortened } from "../../base/text.js";
import type { IndexEntry, IndexQueryResult, IndexWatchResult, SummaryReport } from "../../format/types.js";
import { command } from "../command.js";
import { didOrWould, id } from "../render.js";
import { bold, cyan, dim, fields, hint, red, yellow, type Text } from "../text.js";
import { printUntilStopped } from "../until-stopped.js";
import { find, links, matchLine, outline, show, SUMMARY_LENGTH, unreadLines } from "./find.js";

const brief = (text: string): string => shortened(text, SUMMARY_LENGTH);

const marks = ({ status, stale, tags, resource }: IndexEntry | SummaryReport): Text => [
  status === "removed" ? red(" removed") : "",
  stale ? yellow(" stale") : "",
  resource === null ? "" : cyan(` @${resource}`),
  tags.map((tag) => cyan(` #${tag}`)),
];

function entryLines(entry: IndexEntry): Text[] {
  const { path, kind, summary, summarySource, lastHeldBy, lines = [] } = entry;
  return [
    [
      bold(kind === "directory" ? `${path}/` : path),
      marks(entry),
      "  ",
      summarySource === "written" ? brief(summary) : dim(`(${summary})`),
      lastHeldBy ? [dim("  last in "), id(lastHeldBy)] : "",
    ],
    ...lines.map(matchLine),
  ];
}

function pageLine(
  shown: number,
  { total, nextCursor }: Omit<IndexQueryResult, "entries">,
  nouns: [string, string],
): Text {
  const amount = `${shown < total ? `${formatNumber(shown)} of ` : ""}${count(total, ...nouns)}.`;
  return dim(nextCursor ? `${amount} More: --cursor ${nextCursor}` : amount);
}

const query = command({
  name: "index query",
  method: "query",
  details:
    "All terms must match, as the start of a word or of a part of a name. Letter case does not matter, and punctuation is never syntax. In a workspace, only the files of its view are searched.",
  positionals: { terms: "TERM" },
  letters: { limit: "n" },
  examples: [
    ["index query token parser --under src", "Find the files about both words"],
    ["index query --grep TODO --glob '*.ts'", "Search the contents"],
    ["index query --regex 'TODO|FIXME'", "Search them with an expression"],
    ["index query --kind file --unsummarized --json", "List what still needs a summary"],
  ],
  render: (result) => [
    ...result.entries.flatMap(entryLines),
    pageLine(result.entries.length, result, ["match", "matches"]),
    result.hint && hint(result.hint),
    ...unreadLines(result.unread),
  ],
});

const rebuild = command({
  name: "index rebuild",
  method: "rebuildIndex",
  details: "A query does this itself when the index is missing or damaged.",
  examples: [
    ["index rebuild", "Build it ahead of the first query"],
    ["index rebuild --contents", "Also read every file's contents again"],
  ],
  render: ({ records, trustedCommit }) => [[`Indexed ${count(records, "path")} at `, id(trustedCommit), "."]],
});

const watch = command({
  name: "index watch",
  method: "watchLedger",
  details: "It runs until it is stopped.",
  examples: [["index watch --after 41", "Print entry 42 and all that follow"]],
  async run({ open, terminal }, options) {
    const db = await open();
    return printUntilStopped<IndexWatchResult>(
      (onEvent) => db.watchLedger({ ...options, warmIndex: true, onEvent }),
      (event) => terminal.printJson({ ok: true, ...event }, 0),
    );
  },
  render: () => [],
});

const set = command({
  name: "summary set",
  method: "setSummary",
  details:
    'A field that is not given keeps its value. Each line for --from is a JSON object with "path", and any of "text", "tags", "resource", "metadata" and "oid".',
  positionals: { path: "PATH" },
  examples: [
    ['summary set src/lex.ts --text "Splits source into tokens" --tag parser', "Describe one file"],
    ["summary set --from summaries.jsonl", "Describe many in one entry"],
  ],
  render: (result) => [
    result.replayed || result.changed > 0
      ? [
          didOrWould(result, "set", "set"),
          result.replayed ? "." : ` ${count(result.changed, "summary", "summaries")}.`,
        ]
      : "Nothing changed.",
  ],
});

const get = command({
  name: "summary get",
  method: "getSummary",
  positionals: { path: "PATH" },
  examples: [["summary get src/lex.ts", "Show it, and whether the file has changed since"]],
  render: (result) => [
    [bold(result.path), marks(result)],
    ...fields({ written: [result.writtenAt.slice(0, 16).replace("T", " "), "Z, at ", id(result.commit)] }),
    ...fields(result.metadata),
    ...(result.text ? result.text.replaceAll("\t", "    ").split("\n") : []),
  ],
});

const list = command({
  name: "summary list",
  method: "listSummaries",
  letters: { limit: "n" },
  examples: [["summary list --stale", "List those whose content has changed"]],
  render: (result) => [
    ...result.summaries.map((summary) => [bold(summary.path), marks(summary), "  ", brief(summary.text)]),
    pageLine(result.summaries.length, result, ["summary", "summaries"]),
  ],
});

export const commands = [show, find, query, outline, links, rebuild, watch, set, get, list];
