import { AwbsError, catching } from "../../base/errors.js";
import { count, printable, printableLines, shellWord, shortened } from "../../base/text.js";
import type { Database } from "../../database/database.js";
import type { FileShowOptions, IndexEntry, ShowResult, Unread } from "../../format/types.js";
import { readTextInput } from "../../system/text-input.js";
import { command } from "../command.js";
import { bold, dim, table, yellow, type Lines, type Text } from "../text.js";

const MOST_INPUT_BYTES = 1024 * 1024;
export const SUMMARY_LENGTH = 160;

export const matchLine = ({ line, place, text }: NonNullable<IndexEntry["lines"]>[number]): Text => [
  dim(`  ${place ?? line}: `),
  text.replaceAll("\t", " "),
];

export const unreadLines = (unread: Unread | undefined): Text[] =>
  unread
    ? [
        yellow(`The text of ${count(unread.total, "file")} could not be read:`),
        ...unread.files.map(({ path, reason }) => `  ${path}: ${reason}`),
        ...(unread.total > unread.files.length ? ["  …"] : []),
      ]
    : [];

export const find = command({
  name: "index find",
  method: "find",
  details:
    "No word has to match. It weighs contents, paths, defined names, summaries and the messages of earlier commits. In a workspace, only the files of its view are ranked.",
  positionals: { text: "TEXT" },
  letters: { limit: "n" },
  examples: [
    ['index find "The parser drops trailing comments"', "Rank the files for a task"],
    ["index find - --limit 5 < issue.md", "Do so for a whole issue"],
  ],
  async run({ open }, { text, ...options }) {
    const given = text === "-" ? await readTextInput(text, MOST_INPUT_BYTES) : text;
    return (await open()).find({ ...options, text: given });
  },
  render: ({ entries, unread }) => [
    entries.length === 0 && "No file or commit holds any of these words.",
    ...entries.flatMap(({ path, score, snippets, summary, stale }) => [
      [
        bold(path),
        dim(`  ${score.toFixed(1)}`),
        stale ? yellow(" stale") : "",
        summary ? `  ${shortened(summary, SUMMARY_LENGTH)}` : "",
      ],
      ...snippets.map(matchLine),
    ]),
    ...unreadLines(unread),
  ],
});

export const outline = command({
  name: "index outline",
  method: "outline",
  details:
    "It knows Markdown, TypeScript, JavaScript, Python, Go, Rust, Java, C and C++, and the pages, sheets and slides of documents.",
  positionals: { path: "PATH" },
  examples: [["index outline src/lex.ts", "List what the file defines"]],
  render: ({ entries }) => [
    entries.length === 0 && "It has no headings or definitions.",
    ...table(
      entries.map(({ name, kind, level, startLine, endLine, owner }) => [
        dim(`${startLine}-${endLine}`),
        [
          "  ".repeat(level - 1),
          /^(heading|part)$/.test(kind) ? "" : dim(`${kind} `),
          owner ? `${owner}.${name}` : name,
        ],
      ]),
    ),
  ],
});

const section = (title: string, rows: Text[]): Text[] =>
  rows.length > 0 ? [bold(title), ...rows.map((row) => ["  ", row])] : [];

export const links = command({
  name: "index links",
  method: "links",
  positionals: { path: "PATH" },
  examples: [["index links src/lex.ts", "List what it imports, and what imports it"]],
  render: ({ links, linkedFrom, unresolved, unread }) => [
    links.length + linkedFrom.length + unresolved.length === 0 &&
      "It has no links, and nothing points at it.",
    ...section(
      "Links to",
      links.map(({ path, line }) => [path, dim(`  from line ${line}`)]),
    ),
    ...section(
      "Linked from",
      linkedFrom.map(({ path, line }) => [path, dim(`:${line}`)]),
    ),
    ...section(
      "Not resolved",
      unresolved.map(({ target, line, reason }) => [target, dim(`  from line ${line}: ${reason}`)]),
    ),
    ...unreadLines(unread),
  ],
});

function described({ path, kind, size, target, mediaType }: ShowResult): Lines {
  if (kind === "link") return [`${path} is a link to ${target}.`];
  return [
    `${path} is ${mediaType ? `an image (${mediaType})` : "a binary file"} of ${count(size, "byte")}. Redirect the output to save it.`,
  ];
}

/** The output for a pipe or a file: a document's text, or any other file's bytes. */
async function documentOrBytes(db: Database, options: FileShowOptions): Promise<ShowResult> {
  const shown = await catching(db.show(options), "E_USAGE");
  if (shown instanceof AwbsError && shown.details?.isDocument) throw shown;
  return shown instanceof AwbsError || shown.kind !== "document" ? db.show({ ...options, raw: true }) : shown;
}

export const show = command({
  name: "show",
  method: "show",
  details:
    "A document is shown as text. Any other file that goes whole to a pipe or a file goes there byte for byte. If the file had another name at that commit, it is found under that name.",
  positionals: { path: "PATH" },
  examples: [
    ["show src/lex.ts --at HEAD~3", "Print an earlier version"],
    ["show README.md --section Install", "Print one section"],
    ["show report.pdf --raw > copy.pdf", "Save a document as it is"],
  ],
  async run({ open, terminal, json }, options) {
    const db = await open();
    if (json) return db.show(options);
    const isWhole = Object.keys(options).every((name) => name === "path" || name === "at");
    const result =
      isWhole && !process.stdout.isTTY ? await documentOrBytes(db, options) : await db.show(options);
    const { kind, text, data, commit, path } = result;
    if (kind === "large") {
      throw new AwbsError(
        "E_LIMIT",
        `${printable(path)} is too large to show.`,
        `Save it with \`git cat-file --filters ${printable(shellWord(`${commit}:${path}`))} > FILE\`.`,
      );
    }
    if (text !== undefined)
      await terminal.write(process.stdout.isTTY ? printableLines(text.replaceAll("\r\n", "\n")) : text);
    else if (data !== undefined && !process.stdout.isTTY) await terminal.write(Buffer.from(data, "base64"));
    else return result;
    return null;
  },
  render: described,
});
