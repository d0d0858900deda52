// A command's flags and arguments, as derived from the schema of its options.
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { optionsSchemas } from "../format/generated/options.js";
import type { PropertySchema } from "../format/schema.js";
import * as hints from "../hints/index.js";
import type { Command } from "./command.js";

export interface Parameter extends PropertySchema {
  /** In camelCase, as in the library. */
  key: string;
  /** `--flag-name` or `ARGUMENT`. */
  label: string;
  required: boolean;
  letter?: string | undefined;
}

const kebab = (key: string): string => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export function syntaxOf(command: Command): { flags: Parameter[]; positionals: Parameter[] } {
  const { properties, required = [] } = optionsSchemas[command.options];
  const positionals: Record<string, string | undefined> = command.positionals ?? {};
  const letters: Record<string, string> = { message: "m", ...command.letters };
  const all = { ...properties, ...command.flags };
  const parameter = (key: string): Parameter => ({
    ...all[key],
    key,
    label: positionals[key] ?? `--${kebab(key)}`,
    required: required.includes(key),
    letter: letters[key],
  });
  return {
    flags: Object.keys(all)
      .filter((key) => !positionals[key])
      .map(parameter),
    positionals: Object.keys(positionals).map(parameter),
  };
}

export function usageOf(command: Command, name = command.name): string {
  const words = syntaxOf(command).positionals.map(({ label, required, type }) => {
    const word = type === "array" ? `${label}…` : label;
    return required ? word : `[${word}]`;
  });
  return ["git awbs", name, ...words].join(" ");
}

export const usageError = (message: string, commandName = ""): AwbsError =>
  new AwbsError("E_USAGE", message, hints.help(commandName));

/** The library's options and the command's own flags, from what the parser found. */
export function readArguments(
  command: Command,
  parsed: Record<string, unknown>,
  words: readonly string[],
): { options: Record<string, unknown>; flags: Record<string, unknown> } {
  const { flags, positionals } = syntaxOf(command);
  const values = { options: {} as Record<string, unknown>, flags: {} as Record<string, unknown> };
  const rest = [...words];
  const take = ({ type }: Parameter): unknown =>
    type === "array" && rest.length > 0 ? rest.splice(0) : rest.shift();
  const given = [
    ...flags.map((flag) => [flag, parsed[flag.label.slice(2)]] as const),
    ...positionals.map((positional) => [positional, take(positional)] as const),
  ];
  for (const [parameter, value] of given) {
    if (value === undefined && parameter.required)
      throw usageError(`${parameter.label} is missing.`, command.name);
    if (value !== undefined)
      values[command.flags?.[parameter.key] ? "flags" : "options"][parameter.key] = convert(
        parameter,
        value,
        command.name,
      );
  }
  if (rest.length > 0) throw usageError(`Unexpected argument "${printable(rest[0]!)}".`, command.name);
  return values;
}

function convert({ key, label, type, items }: Parameter, value: unknown, commandName: string): unknown {
  const list = [value].flat() as string[];
  const refuse = (problem: string): AwbsError => usageError(`${label} ${problem}.`, commandName);
  const wholeNumber = (text: string): number => {
    const [, digits, unit = ""] = /^(\d+)([kmg])?$/i.exec(text) ?? [];
    if (digits === undefined) throw refuse("takes a whole number, with an optional k, m or g");
    return Number(digits) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase());
  };
  if (type === "array") return items?.type === "integer" ? list.map(wholeNumber) : list;
  if (type === "boolean") return value;
  if (type === "object") {
    if (list.some((pair) => pair.indexOf("=") < 1)) throw refuse("takes KEY=VALUE");
    return Object.fromEntries(
      list.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]),
    );
  }
  // As in Git, each -m is a paragraph.
  if (key === "message") return list.join("\n\n");
  if (list.length > 1) throw refuse("is given more than once");
  return type === "integer" ? wholeNumber(list[0]!) : value;
}
