// From a file's patch to the lines to draw: paired, folded, and cut into pieces that can be drawn one by one.
import type { ChangeData } from "react-diff-view";
import { chunks } from "../../../base/collections.js";
import type { Hunk } from "../../../format/types.js";

const CONTEXT_LINES = 3;
/** A fold takes a row too, so fewer lines than this are not worth one. */
const FEWEST_FOLDED = 4;
const ROWS_IN_PIECE = 150;
/** How many lines ahead the edited form of a line is looked for. */
const REACH = 20;

/** One line of either version, or a removed line and the line that takes its place. */
export type Row = ChangeData[];

export interface FileLines {
  rows: Row[];
  /** The lines that end their version without a line break. */
  unended: Set<ChangeData>;
  added: number;
  removed: number;
}

/** How many characters two texts share at their start, and then at their end. */
export function sharedEnds(left: string, right: string): [start: number, end: number] {
  const most = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < most && left[start] === right[start]) start++;
  while (start + end < most && left.at(-1 - end) === right.at(-1 - end)) end++;
  return [start, end];
}

function areAlike(left: ChangeData | undefined, right: ChangeData | undefined): boolean {
  if (!left || !right) return false;
  const [one, other] = [left.content.trim(), right.content.trim()];
  const [start, end] = sharedEnds(one, other);
  return 2 * (start + end) >= Math.max(one.length, other.length);
}

/** Pairs each removed line with its edited form, also where lines were added or removed before it. */
function pair(removed: ChangeData[], added: ChangeData[], rows: Row[]): void {
  let [from, to] = [0, 0];
  while (from < removed.length && to < added.length) {
    let skip = 0;
    const fits = (): boolean =>
      areAlike(removed[from], added[to + skip]) || areAlike(removed[from + skip], added[to]);
    const surplus = Math.abs(removed.length - from - (added.length - to));
    while (skip <= Math.min(surplus, REACH) && !fits()) skip++;
    if (skip <= Math.min(surplus, REACH)) {
      const isAdded = areAlike(removed[from], added[to + skip]);
      while (skip-- > 0) rows.push([isAdded ? added[to++]! : removed[from++]!]);
    }
    rows.push([removed[from++]!, added[to++]!]);
  }
  for (const change of [...removed.slice(from), ...added.slice(to)]) rows.push([change]);
}

/** `hunks` hold every line of the file. A carriage return is shown only where not all lines end in one. */
export function linesOf(hunks: readonly Hunk[]): FileLines {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const isCrlf = lines.every(
    (line, at) => line.endsWith("\r") || line[0] === "\\" || lines[at + 1]?.[0] === "\\",
  );
  const file: FileLines = { rows: [], unended: new Set(), added: 0, removed: 0 };
  const [removed, added]: [ChangeData[], ChangeData[]] = [[], []];
  let [oldLineNumber, newLineNumber] = [0, 0];
  lines.forEach((line, at) => {
    const isUnended = lines[at + 1]?.[0] === "\\";
    const content = line.slice(1, isCrlf && !isUnended ? -1 : undefined);
    if (line[0] === " ") {
      pair(removed.splice(0), added.splice(0), file.rows);
      file.rows.push([
        {
          type: "normal",
          isNormal: true,
          content,
          oldLineNumber: ++oldLineNumber,
          newLineNumber: ++newLineNumber,
        },
      ]);
    } else if (line[0] === "-") {
      file.removed++;
      removed.push({ type: "delete", isDelete: true, content, lineNumber: ++oldLineNumber });
      if (isUnended) file.unended.add(removed.at(-1)!);
    } else if (line[0] === "+") {
      file.added++;
      added.push({ type: "insert", isInsert: true, content, lineNumber: ++newLineNumber });
      if (isUnended) file.unended.add(added.at(-1)!);
    }
  });
  pair(removed, added, file.rows);
  return file;
}

export type Span = [start: number, end: number];

export interface Piece {
  start: number;
  rows: Row[];
  isFolded: boolean;
}

/** Unchanged rows are folded, unless they are near a change or a `pinned` row, or lie in an `opened` span. */
export function piecesOf(rows: Row[], opened: readonly Span[], isPinned: (row: Row) => boolean): Piece[] {
  const shown = new Uint8Array(rows.length);
  for (const [start, end] of opened) shown.fill(1, start, end);
  rows.forEach((row, at) => {
    if (row[0]!.type !== "normal" || isPinned(row))
      shown.fill(1, Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
  });
  const pieces: Piece[] = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (end < rows.length && shown[end] === shown[start]) end++;
    const stretch = rows.slice(start, end);
    if (!shown[start] && stretch.length >= FEWEST_FOLDED)
      pieces.push({ start, rows: stretch, isFolded: true });
    else
      for (const [at, part] of [...chunks(stretch, ROWS_IN_PIECE)].entries())
        pieces.push({ start: start + at * ROWS_IN_PIECE, rows: part, isFolded: false });
  }
  return pieces;
}

/** As in a patch, each run of changes has its removed lines first. */
export function inPatchOrder(rows: Row[]): ChangeData[] {
  const [ordered, added]: [ChangeData[], ChangeData[]] = [[], []];
  for (const change of rows.flat()) {
    if (change.type === "normal") ordered.push(...added.splice(0));
    (change.type === "insert" ? added : ordered).push(change);
  }
  return [...ordered, ...added];
}
