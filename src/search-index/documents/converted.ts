// The text of a document, which is not a text file itself.
import { extensionOf } from "../../base/paths.js";

export const MOST_FILE_BYTES = 32 * 1024 * 1024;
export const MOST_CONVERTED_BYTES = 16 * 1024 * 1024;
export const MOST_SECONDS = 30;

const FORMATS = ["docx", "xlsx", "pptx", "pdf"] as const;
export type Format = (typeof FORMATS)[number];

export const formatOf = (path: string): Format | undefined =>
  FORMATS.find((name) => name === extensionOf(path));

export interface Converted {
  text: string;
  /** The first line of each page, sheet or slide, or of each section where there are no pages. */
  places: { line: number; name: string }[];
}

export const placeOf = ({ places }: Converted, line: number): string | undefined =>
  places.findLast((place) => place.line <= line)?.name;

/** A file that cannot be turned into text. The message is the reason, and starts in lower case. */
export class Unreadable extends Error {
  static readonly TOO_LARGE = `it is larger than ${MOST_FILE_BYTES / 2 ** 20} MiB`;
  static readonly TOO_LONG = `its text is larger than ${MOST_CONVERTED_BYTES / 2 ** 20} MiB`;
  static readonly TOO_SLOW = `reading it takes more than ${MOST_SECONDS} seconds`;
}
