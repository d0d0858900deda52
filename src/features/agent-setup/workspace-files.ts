// The files that `--agent` adds to a workspace. They are never collected, so none may take a project file's place.
import { ancestorsOf } from "../../base/paths.js";
import type { AgentName } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import { asFile } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import type { Scope } from "../../scope/scope.js";
import { CLIENTS } from "./clients.js";

const ROLE = ["--workspace", "."];

/** Content by path. */
export type AgentFiles = Map<string, string>;

/** Chooses the names before the workspace exists. Leave `mcp` off where the agent cannot reach the database. */
export async function planAgentFiles(
  objects: Objects,
  baseTree: string,
  scope: Scope,
  { agent, mcp = true }: { agent: AgentName; mcp?: boolean },
): Promise<AgentFiles> {
  const isFree = async (path: string): Promise<boolean> => {
    for (const above of ancestorsOf(path)) if (asFile(await entryAt(objects, baseTree, above))) return false;
    const entry = await entryAt(objects, baseTree, path);
    return !scope.writePaths.includes(path) && !(entry && (scope.shows(path) || !asFile(entry)));
  };
  const { instructions, config } = CLIENTS[agent];
  const files: AgentFiles = new Map();
  // An agent that may write the project's instructions must be able to land them, even if they are new.
  if (!scope.canWrite(instructions.path) && (await isFree(instructions.path))) {
    files.set(instructions.path, instructions.merge("", ROLE));
  } else if (await isFree(instructions.aside)) {
    // Codex reads its override file instead of the usual one.
    const lead = `Read ${instructions.path} first, if there is one: it applies too. This file is never collected.`;
    files.set(instructions.aside, instructions.merge(lead, ROLE));
  }
  for (const path of mcp ? [config.path, config.aside] : []) {
    if (await isFree(path)) return files.set(path, config.merge("", ROLE));
  }
  return files;
}
