// Reading a client's settings, which may hold anything.
import { parse as parseJsonWithComments, printParseErrorCode, type ParseError } from "jsonc-parser";

export type Settings = Record<string, unknown>;

export const isTable = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const tableOf = (value: unknown): Settings => (isTable(value) ? value : {});

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const isFilled = (value: unknown): value is string => typeof value === "string" && value !== "";

/** The table at `keys`, which is made if it is absent. */
export const tableAt = (settings: Settings, ...keys: string[]): Settings =>
  keys.reduce((table, key) => (table[key] = tableOf(table[key])), settings);

export function append(table: Settings, key: string, item: unknown): void {
  table[key] = [...listOf(table[key]), item];
}

/** Every string in `value`, at any depth. */
export function stringsIn(value: unknown): string[] {
  if (isFilled(value)) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The strings under every key that matches, at any depth. */
export function stringsUnder(value: unknown, keys: RegExp): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    keys.test(key) ? stringsIn(inner) : stringsUnder(inner, keys),
  );
}

/** The names in `$NAME` and `${NAME}`. */
export const variablesIn = (text: string): string[] =>
  Array.from(text.matchAll(/\$\{?([A-Za-z_]\w*)/g), ([, name]) => name!);

export interface Syntax {
  /** Throws for text that is not well formed. */
  parse(text: string): Settings;
  format(settings: Settings): string;
}

export const JSON_SYNTAX: Syntax = {
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonWithComments(text, errors, { allowEmptyContent: true });
    if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at offset ${errors[0].offset}`);
    return tableOf(value);
  },
  format: (settings) => `${JSON.stringify(settings, null, 2)}\n`,
};

/** Empty for a file that is absent or broken. The client reports a broken one itself. */
export function parseOrEmpty(text: string | undefined, { parse }: Syntax = JSON_SYNTAX): Settings {
  try {
    return parse(text ?? "");
  } catch {
    return {};
  }
}
