import { toAwbsError } from "../base/errors.js";
import { cleanSecret } from "../crypto/secret.js";
import type { OptionsName } from "../format/generated/options.js";
import type { Schemas } from "../format/types.js";
import { checkInput } from "../format/validate.js";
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

/** Makes `body` check its options against their schema, and throw nothing but coded errors. */
export function method<N extends OptionsName, Result>(
  schema: N,
  body: (context: Context, options: Schemas[N]) => Promise<Result>,
): Method<Schemas[N], Result> {
  return async (opened: Context, given: unknown = {}) => {
    try {
      const [context, options] = takeToken(opened, given);
      return await body(context, checkInput(schema, options, "The command's --help lists its options."));
    } catch (error) {
      throw toAwbsError(error);
    }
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
