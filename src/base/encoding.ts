// The one place where a user's bytes become text. Nothing is guessed, and bytes that do not fit are an error.
import { isUtf8 } from "node:buffer";
import { AwbsError } from "./errors.js";
import { printable } from "./text.js";

export const BOM = "\ufeff";

/** Both directions throw on what does not fit, and treat a byte order mark as any other character. */
export interface Encoding {
  name: string;
  decode(bytes: Uint8Array): string;
  encode(text: string): Buffer;
  /** Whether a file in this encoding always starts with a byte order mark. */
  needsMark: boolean;
}

export const UTF8: Encoding = {
  name: "UTF-8",
  decode: (bytes) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
  encode: (text) => Buffer.from(text),
  needsMark: false,
};

const plainName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

export const isSameEncoding = (left: string, right: string): boolean => plainName(left) === plainName(right);

/** The encoding that iconv, and so Git, calls `name`. UTF-16 and UTF-32 take their byte order from `start`. */
export async function encodingNamed(name: string, start?: Uint8Array): Promise<Encoding> {
  if (isSameEncoding(name, UTF8.name)) return UTF8;
  const { default: iconv } = await import("iconv-lite");
  const [, wide, order, mark] = /^(utf16|utf32)([lb]e)?(bom)?$/.exec(plainName(name)) ?? [];
  const isBigEndian = start?.[0] === 0xfe || start?.[0] === 0;
  const label = wide ? wide + (order ?? (isBigEndian ? "be" : "le")) : name;
  if (!iconv.encodingExists(label) || /^(base64|hex)$/.test(plainName(name))) {
    throw new AwbsError(
      "E_USAGE",
      `"${printable(name)}" is not an encoding of text that git-awbs knows.`,
      "Give a name such as GBK, Shift_JIS, windows-1252 or UTF-16.",
    );
  }
  const invalidCharHandler = (): never => {
    throw new RangeError(`A character is not in ${name}.`);
  };
  return {
    name,
    decode: (bytes) => iconv.decode(bytes, label, { fatal: true, stripBOM: false }),
    encode: (text) => iconv.encode(text, label, { addBOM: false, invalidCharHandler })!,
    needsMark: !!wide && (!order || !!mark),
  };
}

/** Whether `bytes` start with the byte order mark of UTF-16, which says that they are text. */
export const hasWideMark = (bytes: Uint8Array): boolean =>
  (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);

/** The text in `bytes`, without its byte order mark. `source` names them in the error. */
export function decodeText(
  bytes: Uint8Array,
  source: string,
  { encoding = UTF8, hint = "Save it as UTF-8, then run the command again." } = {},
): string {
  try {
    const text = encoding.decode(bytes);
    return text.startsWith(BOM) ? text.slice(1) : text;
  } catch {
    const clue =
      encoding === UTF8 && hasWideMark(bytes) ? ": it starts with the byte order mark of UTF-16" : "";
    throw new AwbsError("E_USAGE", `${printable(source)} is not ${printable(encoding.name)}${clue}.`, hint);
  }
}

/** For showing bytes of any encoding, as in a diff. A line that is not UTF-8 has its high bytes as `\xNN`. */
export function showBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const showLine = (line: string): string => {
    const raw = Buffer.from(line, "latin1");
    if (isUtf8(raw)) return raw.toString();
    return line.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
  };
  return bytes.toString("latin1").replace(/[^\n]+/g, showLine);
}

/**
 * A `.gitignore` or `.gitattributes`, which Git reads as bytes and so never refuses. A pattern that is not UTF-8
 * could match only a name that cannot land.
 */
export const ruleText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
