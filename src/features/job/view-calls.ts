// What a command in the sandbox may ask of the database, and how its paths are translated.
import { isAbsolute, join, relative, resolve } from "node:path";
import { AwbsError, toAwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import type { Descriptor } from "../../context/method.js";
import { optionsSchemas } from "../../format/generated/options.js";
import * as hints from "../../hints/index.js";
import type { ViewCall, ViewReply } from "../../rpc/view-protocol.js";
import { isInside } from "../../system/files.js";

/** The two names of a view's top directory. */
interface Places {
  inside: string;
  outside: string;
}

/** The options that hold paths in the view. */
const PATH_OPTIONS = new Set(["path", "paths", "to", "read", "write", "workspace"]);

/** The method runs with the user's rights, so it must answer for one view and name no file of this machine. */
export const isServedInSandbox = ({ access, inSandbox, tool, agentTool }: Descriptor): boolean =>
  access === "view" && (inSandbox ?? Boolean(agentTool ?? tool));

/** `context` says who the caller is. Neither a result nor an error tells where the workspace really lies. */
export async function answerCall(context: Context, places: Places, text: string): Promise<ViewReply> {
  try {
    const result = await callMethod(context, places, parseCall(text));
    const renamed = JSON.stringify(result, (key, value: unknown) =>
      key === "workspace" && value === places.outside ? places.inside : value,
    );
    return { result: JSON.parse(renamed) as object };
  } catch (thrown) {
    const { code, message, hint } = toAwbsError(thrown);
    const renamed = (words: string): string => words.replaceAll(places.outside, () => places.inside);
    return { error: { code, message: renamed(message), hint: renamed(hint) } };
  }
}

function parseCall(text: string): ViewCall & { options: object } {
  try {
    const call = JSON.parse(text) as ViewCall & { options: object };
    if (isAbsolute(call.directory) && call.options instanceof Object) return call;
  } catch {
    // It is refused below.
  }
  throw new AwbsError("E_USAGE", "That is not a call.", "Use the git-awbs that is first on PATH.");
}

function callMethod(
  context: Context,
  places: Places,
  { method: name, directory, options }: ViewCall & { options: object },
): Promise<object> {
  const method = context.methods.get(name);
  if (!method || !isServedInSandbox(method.descriptor)) {
    throw new AwbsError(
      "E_UNAUTHORIZED",
      "That command does not run inside the sandbox.",
      hints.statusInRun(),
    );
  }
  const given = new Map(
    Object.entries(options).map(([key, value]) => [
      key,
      PATH_OPTIONS.has(key) ? outward(places, value) : value,
    ]),
  );
  const known = optionsSchemas[method.descriptor.options].properties;
  // Options that are in no schema, such as callbacks and tokens, are for callers in this process.
  const unknown = [...given.keys()].find((key) => !Object.hasOwn(known, key));
  if (unknown !== undefined)
    throw new AwbsError("E_USAGE", "That call has an unknown option.", "Leave it out.");
  const prefix = pathInView(places, directory);
  if ("workspace" in known) {
    pathInView(places, resolve(directory, String(given.get("workspace") ?? ".")));
    given.set("workspace", places.outside);
  }
  return method({ ...context, workspace: places.outside, prefix }, Object.fromEntries(given));
}

function outward(places: Places, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => outward(places, each));
  if (typeof value !== "string" || !isAbsolute(value) || !isInside(value, places.inside)) return value;
  return join(places.outside, value.slice(places.inside.length));
}

/** A view that was given a directory of its own is in the sandbox under both names. */
function pathInView({ inside, outside }: Places, directory: string): string {
  const top = [outside, inside].find((place) => isInside(resolve(directory), place));
  if (top !== undefined) return relative(top, directory);
  throw new AwbsError(
    "E_WORKSPACE",
    "That directory is not in this run's view.",
    `The view is at ${inside}.`,
  );
}
