import type { AwbsError } from "../base/errors.js";
import type { OpenOptions } from "../context/context.js";
import type { Database } from "../database/database.js";
import { isSigning } from "../context/method.js";
import type { OptionsName } from "../format/generated/options.js";
import type { PropertySchema } from "../format/schema.js";
import type { Schemas } from "../format/types.js";
import type { Terminal } from "./terminal.js";
import type { Lines } from "./text.js";

/** What a command has at hand while it runs. */
export interface Invocation {
  /** The database around the current directory. It is closed when the command ends. */
  open(options?: OpenOptions): Promise<Database>;
  terminal: Terminal;
  json: boolean;
  /** The values of the command's `flags`. */
  flags: Record<string, unknown>;
}

export interface Command<N extends OptionsName = OptionsName, Result = object> {
  /** The words after `git awbs`. Its JSON output fits `schemas/results/<words-joined-by-dashes>.json`. */
  name: string;
  otherName?: string;
  summary: string;
  details?: string;
  /** The schema of the library's options. Each property becomes a flag, unless it is among `positionals`. */
  options: N;
  /** Which options are given without a flag, in order, and the name of each in the help. A list takes the rest. */
  positionals?: { [Option in keyof Schemas[N]]?: string };
  /** Flags that the library does not have, by their camelCase names. */
  flags?: Record<string, PropertySchema>;
  /** Whether it takes `--control-token-stdin`. By default, those that take `--operation-id` do. */
  signs?: boolean;
  /** One-letter forms of flags. `-m` for `--message` needs no mention. */
  letters?: Record<string, string>;
  /** Each is the words after `git awbs`, and what they do. */
  examples: [command: string, effect: string][];
  /** Null when the command has written all its output itself. */
  run(invocation: Invocation, options: Schemas[N]): Promise<Result | null>;
  render(result: NoInfer<Result>, options: Schemas[N]): Lines;
  /** A result that is a refusal or a finding, so that the command exits 1. */
  failure?(result: NoInfer<Result>): AwbsError | false | undefined;
}

const TOKEN_FLAG = {
  type: "boolean",
  description: "Read the controller token from the first line of standard input",
};

export function command<N extends OptionsName, Result extends object>(
  definition: Command<N, Result>,
): Command {
  const { signs = isSigning(definition.options) } = definition;
  const flags = signs ? { ...definition.flags, controlTokenStdin: TOKEN_FLAG } : definition.flags;
  return { ...definition, flags } as unknown as Command;
}
