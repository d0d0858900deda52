/** Control characters, and the marks that reorder text on a screen. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string =>
  ({ "\n": "\\n", "\r": "\\r", "\t": "\\t" })[character] ??
  `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** One line that a terminal shows as it is. */
export const printable = (text: string): string => text.replace(UNPRINTABLE, escaped);

/** Like `printable`, but keeps line breaks and tabs. */
export const printableLines = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => ("\n\t".includes(character) ? character : escaped(character)));

/** 12,345. Intl would take longer to load than most commands take to run. */
export const formatNumber = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

export const count = (amount: number, noun: string, plural = `${noun}s`): string =>
  `${formatNumber(amount)} ${amount === 1 ? noun : plural}`;

/** "a, b, c and 4 more" */
export function listSome(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).map(printable).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export const firstLine = (text: string): string => text.split("\n", 1)[0]!;

/** A message as Git would store it, whichever editor saved it. */
export const tidyMessage = (text: string): string => text.toWellFormed().replace(/\r\n?/g, "\n").trim();

/** One word for a POSIX shell. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** Git's own test. */
export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0);

/** The first line, cut to `length`, with a mark if anything is left out. */
export function shortened(text: string, length: number): string {
  const line = firstLine(text).slice(0, length).toWellFormed();
  return line.length < text.length ? `${line} …` : line;
}
