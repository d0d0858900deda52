import { toAwbsError } from "../base/errors.js";
import type { OptionsName } from "../format/generated/options.js";
import type { Schemas } from "../format/types.js";
import { checkInput } from "../format/validate.js";
import type { Context } from "./context.js";

/** A public method. Its options may be left out when none is required. */
export type Method<Options, Result> = (
  context: Context,
  ...options: Record<string, never> extends Options ? [options?: Options] : [options: Options]
) => Promise<Result>;

/** Makes `body` check its options against their schema, and throw nothing but coded errors. */
export function method<N extends OptionsName, Result>(
  schema: N,
  body: (context: Context, options: Schemas[N]) => Promise<Result>,
): Method<Schemas[N], Result> {
  return async (context: Context, options: unknown = {}) => {
    try {
      return await body(context, checkInput(schema, options, "The command's --help lists its options."));
    } catch (error) {
      throw toAwbsError(error);
    }
  };
}
