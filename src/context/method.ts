// A public method is described once. The library, the command, the MCP tools and the reference follow from that.
import { toAwbsError } from "../base/errors.js";
import { cleanSecret } from "../crypto/secret.js";
import { optionsSchemas, type OptionsName } from "../format/generated/options.js";
import type { ResultName } from "../format/generated/results.js";
import type { Schemas } from "../format/types.js";
import { checkInput } from "../format/validate.js";
import { ADMISSIONS, type MethodAccess } from "./access.js";
import type { Context } from "./context.js";
import { fromNewestEntry } from "./newest-entry.js";

export interface ToolTerms {
  name: string;
  effect: "reads" | "adds" | "destroys";
  /** What a model is told after the summary. */
  advice?: string;
  /** Options that a model may not give. */
  without?: readonly string[];
  /** Options that hold unless the model gives others. */
  defaults?: Record<string, unknown>;
  /** For a result with `entries`. The tool then takes `detail`, which turns this off. */
  brief?: BriefTerms;
  /** Whether the result's `text` or `data` is a file's, and so is sent as plain text or as an image. */
  givesFile?: boolean;
}

export interface BriefTerms {
  /** The most entries, unless the model gives a limit. */
  limit: number;
  /** The fields of an entry that are worth a model's attention. */
  entry(full: never): object;
}

export interface Descriptor<Options extends OptionsName = OptionsName> {
  /** One sentence, without its full stop. */
  summary: string;
  options: Options;
  /** Absent where the result is not plain data. */
  result?: ResultName | undefined;
  access: MethodAccess;
  /** Offers the method to the controller's MCP clients. */
  tool?: ToolTerms;
  /** Offers it to an agent, bound to its view. Its options must have `workspace` and `viewId`. */
  agentTool?: ToolTerms;
  /**
   * Whether a command in the sandbox may call it, which needs the access "view". By default it may if it is a tool.
   * It then runs outside, with the user's rights, so no option may name a file of this machine.
   */
  inSandbox?: boolean;
}

interface ExtraNames<Extras> {
  names: readonly string[];
  /** Never set. It carries the type. */
  type?: Extras;
}

/** Names the options that are in no schema, such as callbacks and secrets, so that they can never become flags. */
export const extras = <Extras>(...names: (keyof Extras & string)[]): ExtraNames<Extras> => ({ names });

export const RECOVERY_SECRET = extras<{ recoverySecret?: string }>("recoverySecret");

type ResultOf<Name, Inferred> = Name extends ResultName ? Schemas[Name] : Inferred;

interface Definition<
  Options extends OptionsName,
  Name extends ResultName | undefined,
  Inferred,
  Extras,
> extends Descriptor<Options> {
  result?: Name;
  extras?: ExtraNames<Extras>;
  run(context: Context, options: Schemas[Options], extras: Extras): Promise<ResultOf<Name, Inferred>>;
}

type Given<Options, Extras> = (string extends keyof Options ? unknown : Options) &
  Extras & { controllerToken?: string | undefined };

export interface Method<Options extends OptionsName, Result, Extras = unknown> {
  (
    context: Context,
    ...options: Record<never, never> extends Given<Schemas[Options], Extras>
      ? [options?: Given<Schemas[Options], Extras>]
      : [options: Given<Schemas[Options], Extras>]
  ): Promise<Result>;
  descriptor: Descriptor<Options>;
}

/** Makes a method that checks its options and its caller, and throws nothing but coded errors. */
export function method<
  Options extends OptionsName,
  Name extends ResultName | undefined = undefined,
  Inferred = never,
  Extras = unknown,
>({
  run,
  extras: { names } = { names: [] },
  ...descriptor
}: Definition<Options, Name, Inferred, Extras>): Method<Options, ResultOf<Name, Inferred>, Extras> {
  const call = async (opened: Context, given: unknown = {}): Promise<ResultOf<Name, Inferred>> => {
    try {
      const [{ controllerToken: token, ...named }, rest] = split(given, ["controllerToken", ...names]);
      const context =
        token === undefined ? opened : { ...opened, controllerToken: cleanSecret(token, "controller token") };
      const options = checkInput(
        descriptor.options,
        rest,
        "The command's --help, or the tool's input schema, lists the options.",
      );
      ADMISSIONS[descriptor.access](context);
      const attempt = (current: Context): Promise<ResultOf<Name, Inferred>> =>
        run(current, options, named as Extras);
      const maySign = "operationId" in optionsSchemas[descriptor.options].properties;
      return await (maySign
        ? fromNewestEntry(context, options as { dryRun?: boolean }, attempt)
        : attempt(context));
    } catch (error) {
      throw toAwbsError(error);
    }
  };
  return Object.assign(call, { descriptor });
}

function split(given: unknown, names: readonly string[]): [named: Record<string, unknown>, rest: unknown] {
  if (!(given instanceof Object) || Array.isArray(given)) return [{}, given];
  const fields = Object.entries(given);
  return [
    Object.fromEntries(fields.filter(([name]) => names.includes(name))),
    Object.fromEntries(fields.filter(([name]) => !names.includes(name))),
  ];
}
