import { shellWord } from "./text.js";

type Value = string | number | boolean | undefined;
export type Flags = { readonly [name: string]: Value | readonly Value[] };

/** The flags that give a command these options, for a POSIX shell. */
export function asFlags(options: Flags): string {
  const flags = Object.entries(options).flatMap(([option, values]) => {
    const name = option.replace(/[A-Z]/g, "-$&").toLowerCase();
    return [values].flat().flatMap((value) => {
      if (value === undefined) return [];
      if (typeof value === "boolean") return value ? `--${name}` : `--no-${name}`;
      return `--${name}${String(value).startsWith("-") ? "=" : " "}${shellWord(String(value))}`;
    });
  });
  return flags.join(" ");
}
