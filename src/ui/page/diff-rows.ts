import type { Hunk } from "../../format/types.js";

export interface Line {
  number: number;
  text: string;
  /** The file ends here without a line break. */
  isUnended?: boolean;
}

export type Row = { kind: "gap"; skipped: number } | { kind: "same" | "changed"; left?: Line; right?: Line };

/** Puts each run of removed lines beside the added lines that follow it. */
export function sideBySide(hunks: readonly Hunk[]): Row[] {
  const rows: Row[] = [];
  let left = 1;
  for (const { oldStart, newStart, lines } of hunks) {
    if (oldStart > left) rows.push({ kind: "gap", skipped: oldStart - left });
    left = oldStart;
    let right = newStart;
    const [removed, added]: [Line[], Line[]] = [[], []];
    const endRun = (): void => {
      for (let at = 0; at < Math.max(removed.length, added.length); at++)
        rows.push({ kind: "changed", left: removed[at], right: added[at] });
      removed.length = added.length = 0;
    };
    for (const line of lines) {
      const text = line.slice(1);
      if (line[0] === "-") removed.push({ number: left++, text });
      else if (line[0] === "+") added.push({ number: right++, text });
      else if (line[0] === "\\") Object.assign(added.at(-1) ?? removed.at(-1) ?? {}, { isUnended: true });
      else {
        endRun();
        rows.push({ kind: "same", left: { number: left++, text }, right: { number: right++, text } });
      }
    }
    endRun();
  }
  return rows;
}

const wordsOf = (line: string): string[] => line.match(/\w+|[^]/gu) ?? [];

/** `text` as what it shares with `other` at the start, what differs, and what it shares at the end. */
export function splitAtDifference(text: string, other: string): [string, string, string] {
  const [own, theirs] = [wordsOf(text), wordsOf(other)];
  const shared = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shared && own[start] === theirs[start]) start++;
  while (end < shared - start && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const join = (from: number, to?: number): string => own.slice(from, to).join("");
  return [join(0, start), join(start, own.length - end), join(own.length - end)];
}
