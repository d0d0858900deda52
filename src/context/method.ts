import { toAwbsError } from "../base/errors.js";
import { cleanSecret } from "../crypto/secret.js";
import { optionsSchemas, type OptionsName } from "../format/generated/options.js";
import type { Schemas } from "../format/types.js";
import { checkInput } from "../format/validate.js";
import { catchUp } from "./authority-route.js";
import type { Context } from "./context.js";

type WithToken<Options> = (string extends keyof Options ? unknown : Options) & {
  controllerToken?: string | undefined;
};

/** A public method. Its options may be left out when none is required. */
export type Method<Options, Result> = (
  context: Context,
  ...options: Record<string, never> extends Options
    ? [options?: Options | WithToken<Options>]
    : [options: WithToken<Options>]
) => Promise<Result>;

/** Whether the method with these options asks the authority for an entry. */
export const isSigning = (schema: OptionsName): boolean => "operationId" in optionsSchemas[schema].properties;

/** Makes `body` check its options against their schema, and throw nothing but coded errors. */
export function method<N extends OptionsName, Result>(
  schema: N,
  body: (context: Context, options: Schemas[N]) => Promise<Result>,
): Method<Schemas[N], Result> {
  return async (opened: Context, given: unknown = {}) => {
    try {
      const [context, options] = takeToken(opened, given);
      const checked = checkInput(
        schema,
        options,
        "The command's --help, or the tool's input schema, lists the options.",
      );
      if (isSigning(schema)) await catchUp(context, checked as { dryRun?: boolean });
      return await body(context, checked);
    } catch (error) {
      throw toAwbsError(error);
    }
  };
}

/** A method that also takes `recoverySecret`, which like the token is in no schema. */
export function methodWithSecret<N extends OptionsName, Result>(
  schema: N,
  body: (context: Context, options: Schemas[N], recoverySecret: unknown) => Promise<Result>,
): (context: Context, options: WithToken<Schemas[N]> & { recoverySecret?: string }) => Promise<Result> {
  return (opened, given) => {
    const { recoverySecret, ...rest } = given ?? {};
    const call = method(schema, (context, options) => body(context, options, recoverySecret));
    return (call as (context: Context, options: unknown) => Promise<Result>)(opened, rest);
  };
}

/** The token is in no schema, so that it can never become a flag. It moves to the context of this one call. */
function takeToken(context: Context, given: unknown): [Context, unknown] {
  if (!(given instanceof Object && "controllerToken" in given)) return [context, given];
  const { controllerToken: token, ...options } = given;
  return [
    token === undefined ? context : { ...context, controllerToken: cleanSecret(token, "controller token") },
    options,
  ];
}
