import type { Tool as Listing, ToolAnnotations } from "@modelcontextprotocol/server";
import { AwbsError } from "../base/errors.js";
import type { ToolTerms } from "../context/method.js";
import type { Database } from "../database/database.js";
import { callByName, DESCRIPTORS, METHOD_NAMES, type MethodName } from "../database/descriptors.js";
import { optionsSchemas } from "../format/generated/options.js";
import { resultSchemas } from "../format/generated/results.js";
import { admittingBrief, callBriefly, DETAIL } from "./brief.js";
import { outputSchema } from "./results.js";

const EFFECTS = {
  reads: { readOnlyHint: true, destructiveHint: false },
  adds: { readOnlyHint: false, destructiveHint: false },
  destroys: { readOnlyHint: false, destructiveHint: true },
} satisfies Record<ToolTerms["effect"], ToolAnnotations>;

export interface Tool {
  listing: Listing;
  givesFile?: boolean | undefined;
  call(input: Record<string, unknown>): Promise<object>;
}

export interface Toolbox {
  /** What a model is told about the server as a whole. */
  instructions: string;
  tools: Tool[];
  /** Throws once results that were given earlier may no longer be read on. */
  requireLive?(): Promise<unknown>;
}

/** The methods whose descriptors offer them as that `kind` of tool. Every call is given the `bound` options. */
export const toolsOf = (db: Database, kind: "tool" | "agentTool", bound: object = {}): Tool[] =>
  METHOD_NAMES.flatMap((method) => {
    const terms = DESCRIPTORS[method][kind];
    return terms ? [tool(db, method, terms, bound)] : [];
  });

function tool(db: Database, method: MethodName, terms: ToolTerms, bound: object): Tool {
  const { name, effect, advice, without = [], defaults, brief, givesFile } = terms;
  const { summary, options, result } = DESCRIPTORS[method];
  const schema = optionsSchemas[options];
  const properties = Object.fromEntries(
    Object.entries({ ...schema.properties, ...(brief && { detail: DETAIL }) }).filter(
      ([key]) => !without.includes(key) && !(key in bound),
    ),
  );
  const call = (input: object): Promise<object> =>
    callByName(db, method, { ...defaults, ...input, ...bound });
  return {
    givesFile,
    listing: {
      name,
      description: [`${summary}.`, advice].filter(Boolean).join(" "),
      inputSchema: { ...schema, properties } as Listing["inputSchema"],
      outputSchema: outputSchema(brief ? admittingBrief(resultSchemas[result!]) : resultSchemas[result!]),
      annotations: { ...EFFECTS[effect], openWorldHint: false },
    },
    async call(input) {
      const unknown = Object.keys(input).find((key) => !Object.hasOwn(properties, key));
      if (unknown === undefined) return brief ? callBriefly(brief, input, call) : call(input);
      throw new AwbsError(
        "E_USAGE",
        `${name} has no argument "${unknown}".`,
        `It takes ${Object.keys(properties).join(", ") || "no arguments"}.`,
      );
    },
  };
}
