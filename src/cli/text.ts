// Output is built from these pieces, and every string in them is escaped as it is drawn. So a file name or a
// message can never carry a control sequence to the terminal.
import { printable } from "../base/text.js";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

/** One line, or a part of one. */
export type Text = string | { style: keyof typeof CODES; text: Text } | readonly Text[];

/** Lines to print. What is false or undefined is left out. */
export type Lines = readonly (Text | false | undefined | null)[];

const styled =
  (style: keyof typeof CODES) =>
  (text: Text): Text => ({ style, text });

export const bold = styled("bold");
export const dim = styled("dim");
export const red = styled("red");
export const green = styled("green");
export const yellow = styled("yellow");
export const cyan = styled("cyan");

export function draw(text: Text, colour: boolean): string {
  if (typeof text === "string") return printable(text);
  if (!("style" in text)) return text.map((part) => draw(part, colour)).join("");
  return colour ? `\u001b[${CODES[text.style]}m${draw(text.text, true)}\u001b[0m` : draw(text.text, false);
}

/** Rows in aligned columns. */
export function table(rows: readonly (readonly Text[] | false | undefined | null)[], indent = ""): Text[] {
  const present = rows.filter((row) => !!row);
  const widths: number[] = [];
  for (const row of present)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, draw(cell, false).length)));
  return present.map((row) => [
    indent,
    row.map((cell, column) =>
      column === row.length - 1 ? cell : [cell, " ".repeat(widths[column]! - draw(cell, false).length + 2)],
    ),
  ]);
}

/** A name and a value on each line. */
export const fields = (rows: Record<string, Text | false | undefined | null>): Text[] =>
  table(
    Object.entries(rows).map(([name, value]) => value !== "" && !!value && [dim(name), value]),
    "  ",
  );

export const hint = (text: string): Text => [yellow("hint: "), text];
