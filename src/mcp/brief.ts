// A list that a model did not ask for in detail is cut to a few fields, and to as many entries as fit a small answer.
import type { BriefTerms } from "../context/method.js";
import type { ObjectSchema, PropertySchema } from "../format/schema.js";

/** Under 1,500 tokens, also where much of it is ids, which take a token for every two characters. */
const BRIEF_BYTES = 3200;
const BRIEF_UNREAD = 3;

export const DETAIL: PropertySchema = {
  type: "boolean",
  description: "Give every field of each entry, and a full page",
};

/** A Chinese character takes more of a token than its three bytes of English would. */
const sizeOf = (json: string): number => 1.5 * Buffer.byteLength(json) - 0.5 * json.length;

type Listed = Record<string, unknown> & { unread?: { files: unknown[] } };

/** The schema of a result whose entries may be brief, and so may lack any field. */
export function admittingBrief(schema: ObjectSchema): object {
  const entries = schema.properties.entries as { items: object };
  const items = { ...entries.items, required: [], additionalProperties: true };
  return { ...schema, properties: { ...schema.properties, entries: { ...entries, items } } };
}

export async function callBriefly(
  { limit, entry }: BriefTerms,
  { detail, ...input }: Record<string, unknown>,
  call: (input: Record<string, unknown>) => Promise<object>,
): Promise<object> {
  if (detail) return call(input);
  const briefly = async (most: unknown): Promise<Listed & { entries: object[] }> => {
    const result = (await call({ ...input, limit: most })) as Listed & { entries: never[] };
    const unread = result.unread && { ...result.unread, files: result.unread.files.slice(0, BRIEF_UNREAD) };
    return { ...result, entries: result.entries.map(entry), ...(unread && { unread }) };
  };
  let result = await briefly(input.limit ?? limit);
  // Asking again for fewer keeps the result's cursor and counts true.
  for (let size; input.limit === undefined && result.entries.length > 1;) {
    if ((size = sizeOf(JSON.stringify(result))) <= BRIEF_BYTES) break;
    result = await briefly(Math.max(1, Math.floor((result.entries.length * BRIEF_BYTES) / size)));
  }
  return result;
}
