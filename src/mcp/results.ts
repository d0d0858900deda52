// The three forms of a tool's result: a value, a part of one that is too long, and an error.
import { randomUUID } from "node:crypto";
import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { BoundedCache } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";

/** Of a result's JSON. It is sent both as data and as text, which together stay under 64 KiB. */
export const BUDGET_BYTES = 20_000;
const MOST_KEPT_BYTES = 64 * 1024 * 1024;
/** Of the fields that come whole beside the first part of a long result. */
const SMALL_FIELDS_BYTES = 4000;
const MOST_ERROR_CHARACTERS = 1500;

const record = (properties: Record<string, object>): object => ({
  type: "object",
  required: Object.keys(properties),
  properties,
});

export const PART_SCHEMA = record({
  preview: { type: "string", description: "A part of the result's JSON. The parts, joined, are the whole." },
  totalBytes: { type: "integer", description: "The size of the whole." },
  cursor: {
    anyOf: [{ type: "string" }, { type: "null" }],
    description: "Pass to read_more. Null at the end.",
  },
});

const ERROR_SCHEMA = record({
  error: record({ code: { type: "string" }, message: { type: "string" }, hint: { type: "string" } }),
});

export const outputSchema = (value: object): NonNullable<Tool["outputSchema"]> => ({
  type: "object",
  anyOf: [...new Set([value, PART_SCHEMA, ERROR_SCHEMA])],
});

const asResult = (value: object, text = JSON.stringify(value)): CallToolResult => ({
  content: [{ type: "text", text }],
  structuredContent: { ...value },
});

/** Without `details`, which can be long and can name what the caller may not see. */
export function errorResult({ code, message, hint }: AwbsError): CallToolResult {
  const cut = (text: string): string => text.slice(0, MOST_ERROR_CHARACTERS).toWellFormed();
  return { ...asResult({ error: { code, message: cut(message), hint: cut(hint) } }), isError: true };
}

const sizeOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));

/** The shortest fields of a result, such as its ids and status, which a caller needs in order to go on. */
function smallFields(value: object): object {
  const fields = Object.entries(value).map((field) => ({ field, size: sizeOf(field) }));
  let room = SMALL_FIELDS_BYTES;
  const fitting = fields
    .toSorted((left, right) => left.size - right.size)
    .filter(({ size }) => (room -= size) >= 0);
  return Object.fromEntries(fields.filter((one) => fitting.includes(one)).map(({ field }) => field));
}

/** Keeps results within the budget, and holds the recent long ones so that they can be read on. */
export class Pager {
  private readonly kept = new BoundedCache<Buffer>(2 * MOST_KEPT_BYTES, (json) => json.length);

  fit(value: object): CallToolResult {
    const text = JSON.stringify(value);
    const size = Buffer.byteLength(text);
    if (size <= BUDGET_BYTES) return asResult(value, text);
    if (size > MOST_KEPT_BYTES)
      throw limitError("The size in bytes of the result", MOST_KEPT_BYTES, "Ask for less.");
    const id = randomUUID();
    this.kept.set(id, Buffer.from(text));
    const small = smallFields(value);
    return asResult({ ...small, ...this.part(`${id}:0`, BUDGET_BYTES - sizeOf(small)) });
  }

  /** A file's text comes first, as it is, and an image as an image. What is said of the file follows as JSON. */
  fitFile({ data, ...value }: { data?: string; text?: string; mediaType?: string }): CallToolResult {
    const { text, ...facts } = value;
    if ((data ?? text) === undefined || sizeOf(value) > BUDGET_BYTES) return this.fit(value);
    const file =
      data === undefined
        ? ({ type: "text", text: text! } as const)
        : ({ type: "image", data, mimeType: value.mediaType! } as const);
    // Some models refuse an empty text.
    return {
      content: [...(text === "" ? [] : [file]), ...asResult(facts).content],
      structuredContent: value,
    };
  }

  part(
    cursor: unknown,
    budget = BUDGET_BYTES,
  ): { preview: string; totalBytes: number; cursor: string | null } {
    const [, id = "", offset] = /^(.+):(\d+)$/.exec(String(cursor)) ?? [];
    const [json, start] = [this.kept.get(id), Number(offset)];
    if (!json || start >= json.length)
      throw new AwbsError(
        "E_NOT_FOUND",
        "That cursor is unknown, or too old.",
        "Repeat the call that gave it.",
      );
    // Quoting JSON again costs a byte for each quotation mark and backslash.
    let end = start;
    for (let room = budget - 200; room > 0 && end < json.length; end++)
      room -= json[end] === 0x22 || json[end] === 0x5c ? 2 : 1;
    while (end < json.length && isInsideCharacter(json[end]!)) end++;
    return {
      preview: json.toString("utf8", start, end),
      totalBytes: json.length,
      cursor: end < json.length ? `${id}:${end}` : null,
    };
  }
}

const isInsideCharacter = (byte: number): boolean => (byte & 0xc0) === 0x80;
