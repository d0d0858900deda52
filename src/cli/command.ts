import type { AwbsError } from "../base/errors.js";
import type { OpenOptions } from "../context/context.js";
import type { Database } from "../database/database.js";
import { callByName, DESCRIPTORS, type MethodName } from "../database/descriptors.js";
import type * as methods from "../database/methods.js";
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

interface Wording<Options, Result> {
  /** The words after `git awbs`. Its JSON output fits `schemas/results/<words-joined-by-dashes>.json`. */
  name: string;
  otherName?: string;
  details?: string;
  /** Which options are given without a flag, in order, and the name of each in the help. A list takes the rest. */
  positionals?: { [Option in keyof Options]?: string };
  /** Flags that the library does not have, by their camelCase names. */
  flags?: Record<string, PropertySchema>;
  /** Whether it takes `--control-token-stdin`. By default, those that sign do. */
  takesToken?: boolean;
  /** One-letter forms of flags. `-m` for `--message` needs no mention. */
  letters?: Record<string, string>;
  /** Each is the words after `git awbs`, and what they do. */
  examples: [command: string, effect: string][];
  /** By default it calls the method. Null when the command has written all its output itself. */
  run?(invocation: Invocation, options: Options): Promise<Result | null>;
  render(result: NoInfer<Result>, options: Options): Lines;
  /** A result that is a refusal or a finding, so that the command exits 1. */
  failure?(result: NoInfer<Result>): AwbsError | false | undefined;
}

export interface Command<N extends OptionsName = OptionsName, Result = object> extends Wording<
  Schemas[N],
  Result
> {
  method?: MethodName;
  summary: string;
  /** The schema of the options. Each property becomes a flag, unless it is among `positionals`. */
  options: N;
  run(invocation: Invocation, options: Schemas[N]): Promise<Result | null>;
}

const TOKEN_FLAG = {
  type: "boolean",
  description: "Read the controller token from the first line of standard input",
};

/** A command that is no method of the library. */
export function ownCommand<N extends OptionsName, Result extends object>(
  definition: Command<N, Result>,
): Command {
  const flags = { ...definition.flags, ...(definition.takesToken && { controlTokenStdin: TOKEN_FLAG }) };
  return { ...definition, flags } as unknown as Command;
}

/** The command for a method, whose descriptor gives its summary and its flags. */
export function command<Name extends MethodName>(
  wording: { method: Name } & Wording<
    Schemas[(typeof methods)[Name]["descriptor"]["options"]],
    Awaited<ReturnType<(typeof methods)[Name]>>
  >,
): Command {
  const { summary, options, access } = DESCRIPTORS[wording.method];
  const run: Command["run"] = async ({ open }, given) => callByName(await open(), wording.method, given);
  return ownCommand({ summary, options, takesToken: access === "signs", run, ...wording } as Command);
}
