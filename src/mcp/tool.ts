import type { Tool as Listing, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { AwbsError } from "../base/errors.js";
import { optionsSchemas, type OptionsName } from "../format/generated/options.js";
import { resultSchemas, type ResultName } from "../format/generated/results.js";
import type { ObjectSchema } from "../format/schema.js";
import type { Schemas } from "../format/types.js";
import { outputSchema } from "./results.js";

const EFFECTS = {
  reads: { readOnlyHint: true, destructiveHint: false },
  adds: { readOnlyHint: false, destructiveHint: false },
  destroys: { readOnlyHint: false, destructiveHint: true },
} satisfies Record<string, ToolAnnotations>;

/** A library method as a tool. Its schemas are the method's own. */
export interface Definition<Options extends OptionsName, Result extends ResultName> {
  description: string;
  effect: keyof typeof EFFECTS;
  options: Options;
  /** Options that the caller may not give. */
  without?: readonly string[];
  result: Result;
  call(options: Schemas[Options]): Promise<Schemas[Result]>;
}

export interface Tool {
  listing: Listing;
  call(input: Record<string, unknown>): Promise<object>;
}

export interface Toolbox {
  /** What a model is told about the server as a whole. */
  instructions: string;
  tools: Tool[];
  /** Throws once results that were given earlier may no longer be read on. */
  requireLive?(): Promise<unknown>;
}

export function tool<Options extends OptionsName, Result extends ResultName>(
  name: string,
  { description, effect, options, without = [], result, call }: Definition<Options, Result>,
): Tool {
  const schema: ObjectSchema = optionsSchemas[options];
  const properties = Object.fromEntries(
    Object.entries(schema.properties).filter(([key]) => !without.includes(key)),
  );
  return {
    listing: {
      name,
      description,
      inputSchema: { ...schema, properties },
      outputSchema: outputSchema(resultSchemas[result]),
      annotations: { ...EFFECTS[effect], openWorldHint: false },
    },
    async call(input) {
      const unknown = Object.keys(input).find((key) => !Object.hasOwn(properties, key));
      if (unknown === undefined) return call(input as Schemas[Options]);
      throw new AwbsError(
        "E_USAGE",
        `${name} has no argument "${unknown}".`,
        `It takes: ${Object.keys(properties).join(", ") || "nothing"}.`,
      );
    },
  };
}
