// The files that a workspace gets for its agent. They are never collected, so none may take a project file's place.
import { rethrowBug } from "../../base/errors.js";
import { comparePaths } from "../../base/paths.js";
import type { AgentName, ScopeRules } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { asFile } from "../../git/tree.js";
import { Scope } from "../../scope/scope.js";
import { CLIENTS, type ClientFile } from "./clients.js";
import { plainText } from "./merge.js";
import { ProjectFiles } from "./project-files.js";

const ROLE = ["--workspace", "."];

export interface AgentTerms {
  /** The agent that gets our instructions in the workspace. */
  agent?: AgentName | undefined;
  /** False where that agent gets our MCP server in another way. */
  mcp?: boolean | undefined;
  /** More agents that will work in the view. */
  clients?: readonly AgentName[] | undefined;
}

const agentsOf = ({ agent, clients = [] }: AgentTerms): AgentName[] => [
  ...new Set([...clients, ...(agent ? [agent] : [])]),
];

/** The scope that also reads the project's instructions, and the files to add, as content by path. */
export async function planForAgents(
  repo: Repository,
  tree: string,
  selected: ScopeRules,
  terms: AgentTerms,
): Promise<{ scope: ScopeRules; files: Map<string, string> }> {
  const { agent, mcp = true } = terms;
  // The workspace gets a copy of this one with our server in it, unless the view shows it anyway.
  const replaced = agent && mcp ? CLIENTS[agent].config.path : undefined;
  const more = await new ProjectFiles(repo, tree, new Scope(selected)).instructionPaths(
    agentsOf(terms),
    replaced,
  );
  const scope = { ...selected, read: [...selected.read, ...more].sort(comparePaths) };
  return { scope, files: await planFiles(new ProjectFiles(repo, tree, new Scope(scope)), terms) };
}

async function planFiles(project: ProjectFiles, terms: AgentTerms): Promise<Map<string, string>> {
  const { scope } = project;
  const files = new Map<string, string>();
  const isFree = async (path: string): Promise<boolean> => {
    const entry = await project.entry(path);
    const isTaken = entry && (scope.shows(path) || !asFile(entry));
    return !isTaken && !scope.writePaths.includes(path) && !(await project.isBlocked(path));
  };
  for (const path of agentsOf(terms).flatMap((agent) => CLIENTS[agent].personal)) {
    const text = await project.personalText(path);
    if (text !== undefined && (await isFree(path))) files.set(path, text);
  }
  if (!terms.agent) return files;
  const { instructions, config } = CLIENTS[terms.agent];
  const path = await instructionsPath(project, terms.agent, isFree);
  if (path !== undefined) {
    // Codex reads its override file instead of the project's, so that file starts with the project's text.
    const displaced = path === "AGENTS.override.md" ? await project.shownText(instructions.path) : undefined;
    files.set(path, instructions.merge(plainText(files.get(path) ?? displaced ?? ""), ROLE));
  }
  if (terms.mcp === false) return files;
  if (await isFree(config.path)) files.set(config.path, withServer(config, await project.text(config.path)));
  else if (await isFree(config.aside)) files.set(config.aside, config.merge("", ROLE));
  return files;
}

async function instructionsPath(
  project: ProjectFiles,
  agent: AgentName,
  isFree: (path: string) => Promise<boolean>,
): Promise<string | undefined> {
  const { path, aside } = CLIENTS[agent].instructions;
  // Claude Code reads AGENTS.md only while it finds neither of its own two names. A file in .claude/rules does not stop it.
  const readsAgents =
    agent === "claude" && project.scope.shows("AGENTS.md") && (await project.entry("AGENTS.md"));
  const isOwnNameFree = await isFree(path);
  const rule = agent === "claude" ? [".claude/rules/git-awbs.md"] : [];
  // An agent that may write the project's instructions must be able to land them, even if they are new.
  const usual = [...(project.scope.canWrite(path) ? [] : [path]), aside];
  for (const name of readsAgents && isOwnNameFree ? rule : [...usual, ...rule])
    if (await isFree(name)) return name;
  return undefined;
}

/** The project's settings with our server in them, or ours alone where they cannot be merged. */
function withServer(config: ClientFile, text = ""): string {
  try {
    return config.merge(plainText(text), ROLE);
  } catch (error) {
    rethrowBug(error);
    return config.merge("", ROLE);
  }
}
