// What stands in a line: syntax colours, the words that changed, and characters that would otherwise not be seen.
import { diffArrays } from "diff";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import {
  computeNewLineNumber,
  computeOldLineNumber,
  pickRanges,
  tokenize,
  type ChangeData,
  type HunkData,
  type HunkTokens,
  type RangeTokenNode,
  type RenderToken,
  type TokenNode,
} from "react-diff-view";
import { refractor } from "refractor";
import docker from "refractor/docker";
import jsx from "refractor/jsx";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import { count } from "../../../base/text.js";
import { sharedEnds, type Row } from "./lines.js";

for (const syntax of [docker, jsx, toml, tsx]) refractor.register(syntax);
refractor.alias({
  javascript: ["mjs", "cjs"],
  typescript: ["mts", "cts"],
  c: "h",
  cpp: ["cc", "hpp"],
  rust: "rs",
});

/** Highlighting takes more than linear time in the length of a line. */
const LONGEST_COLOURED = 2000;
const LONGEST_UNFOLDED = 1000;
const KEPT_AROUND_FOLD = 120;
const MOST_EDITS = 100;
const WORD = /[\p{L}\p{M}\p{N}_]{1,40}|[^]/gu;
const LONGEST_WORD = 40;
/** Control and format characters, and every space but the plain one and the tab. */
const UNSEEN = /((?![ \t])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}])/u;
const NAMES: Record<string, string> = { "\r": "CR", "\ufeff": "BOM" };

export const hunkOf = (changes: ChangeData[]): HunkData => ({
  content: "",
  oldStart: 1,
  newStart: 1,
  oldLines: 0,
  newLines: 0,
  changes,
});

type Edits = [removed: RangeTokenNode[], added: RangeTokenNode[]];

/** The common ends are set aside first, so that one word in a very long line is found at once. */
function addEdits([before, after]: Row, edits: Edits): void {
  if (before?.type !== "delete" || after?.type !== "insert") return;
  const [start, end] = sharedEnds(before.content, after.content);
  const partOfWord = (text: string, pattern: RegExp): number => pattern.exec(text)![0].length;
  const head = before.content.slice(Math.max(0, start - LONGEST_WORD), start);
  const tail = before.content.slice(before.content.length - end).slice(0, LONGEST_WORD);
  const from = start - partOfWord(head, /[\p{L}\p{N}_\p{Cs}]*$/u);
  const left = end - partOfWord(tail, /^[\p{L}\p{N}_\p{Cs}]*/u);
  const wordsOf = ({ content }: ChangeData): string[] =>
    content.slice(from, content.length - left).match(WORD) ?? [];
  const [old, fresh] = [wordsOf(before), wordsOf(after)];
  const parts = diffArrays(old, fresh, { maxEditLength: MOST_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  const at = [from, from];
  for (const { value, added, removed } of parts) {
    const { length } = value.join("");
    for (const side of added ? [1] : removed ? [0] : [0, 1]) {
      const { lineNumber } = side ? after : before;
      if (added || removed) edits[side]!.push({ type: "edit", lineNumber, start: at[side]!, length });
      at[side]! += length;
    }
  }
}

/** The tokenizer fills in every line before the first that it is given, so a piece is numbered from one for it. */
function numberedFromOne(rows: Row[]): Row[] {
  let [oldLine, newLine] = [0, 0];
  const renumbered = (change: ChangeData): ChangeData =>
    change.type === "normal"
      ? { ...change, oldLineNumber: ++oldLine, newLineNumber: ++newLine }
      : { ...change, lineNumber: change.type === "insert" ? ++newLine : ++oldLine };
  return rows.map((row) => row.map(renumbered));
}

const textOf = (nodes: TokenNode[]): string =>
  nodes.map(({ value, children = [] }) => value ?? textOf(children)).join("");

/** A grammar may rewrite what it colours, and then the text goes without colours. */
function highlight(text: string, language: string): TokenNode[] {
  const { children } = refractor.highlight(text, language);
  return textOf(children) === text ? children : [{ type: "text", value: text }];
}

export function tokensOf(rows: Row[], path: string, unended: Set<ChangeData>): HunkTokens {
  const [changes, piece] = [rows.flat(), numberedFromOne(rows)];
  const edits: Edits = [[], []];
  for (const row of piece) addEdits(row, edits);
  const language = path.split(/[./]/).at(-1)!.toLowerCase();
  const isColoured =
    refractor.registered(language) && changes.every(({ content }) => content.length <= LONGEST_COLOURED);
  const lines = tokenize([hunkOf(piece.flat())], {
    ...(isColoured ? { highlight: true, language, refractor: { highlight } } : { highlight: false }),
    enhancers: [pickRanges(...edits)],
  });
  const placed = (side: TokenNode[][], numberOf: (change: ChangeData) => number): TokenNode[][] => {
    const byNumber: TokenNode[][] = [];
    for (const [at, change] of changes.filter((one) => numberOf(one) > 0).entries())
      byNumber[numberOf(change) - 1] = [
        ...(side[at] ?? []),
        ...(unended.has(change) ? [{ type: "unended" }] : []),
      ];
    return byNumber;
  };
  return { old: placed(lines.old, computeOldLineNumber), new: placed(lines.new, computeNewLineNumber) };
}

const spelt = (text: string) =>
  text.split(UNSEEN).map((part, at) => {
    if (at % 2 === 0) return part;
    return (
      <span class="unseen">
        {NAMES[part] ?? `U+${part.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`}
      </span>
    );
  });

/** The middle of a long stretch is folded, so that the change beside it is in sight. */
function LongText({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  const characters = [...text];
  const middle = characters.slice(KEPT_AROUND_FOLD, -KEPT_AROUND_FOLD);
  return (
    <>
      {spelt(characters.slice(0, KEPT_AROUND_FOLD).join(""))}
      <button class="small" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Fold" : "Show"} {count(middle.length, "character")}
      </button>
      {isOpen && spelt(middle.join(""))}
      {spelt(characters.slice(-KEPT_AROUND_FOLD).join(""))}
    </>
  );
}

export const renderToken: RenderToken = (token, _plain, index) => draw(token, index);

function draw(token: TokenNode, index: number, isEdit = false): ComponentChildren {
  const { type, value, properties, children } = token;
  if (type === "unended")
    return (
      <span class="unseen" key={index}>
        no final line break
      </span>
    );
  const content =
    typeof value !== "string" ? (
      children?.map((child, at) => draw(child, at, isEdit || type === "edit"))
    ) : value.length > LONGEST_UNFOLDED && !isEdit ? (
      <LongText key={index} text={value} />
    ) : (
      spelt(value)
    );
  if (type === "text") return content;
  return type === "edit" ? (
    <mark key={index}>{content}</mark>
  ) : (
    <span key={index} class={properties?.className?.map((name: string) => `syntax-${name}`).join(" ")}>
      {content}
    </span>
  );
}
