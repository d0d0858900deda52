// What each coding agent reads in a project, and how our part is merged into those files.
import { readFileSync } from "node:fs";
import type { AgentName } from "../../format/types.js";
import { packagePath } from "../../system/package.js";
import { mergeBlock, mergeJsonServer, mergeTomlServer, setInJson, type ServerEntry } from "./merge.js";

export interface ClientFile {
  path: string;
  /** The name to use in a workspace where `path` belongs to the project. */
  aside: string;
  /** The file's text with our part in it. `role` is the flags of `git awbs mcp`. */
  merge(existing: string, role: readonly string[]): string;
}

interface ClientFiles {
  instructions: ClientFile;
  config: ClientFile;
  /** The files and directories in which a project keeps its hooks, rules and skills for this agent. */
  projectSettings: readonly string[];
  /** The untracked files in which the user keeps their own. */
  personal: readonly string[];
}

const template = (name: string): string => readFileSync(packagePath(`templates/agents/${name}`), "utf8");

export const instructionsText = (): string => template("instructions.md");

export function serverEntry(role: readonly string[]): ServerEntry {
  const { command, args } = JSON.parse(template("server.json")) as ServerEntry;
  return { command, args: [...args, ...role] };
}

const instructions = (path: string, aside: string): ClientFile => ({
  path,
  aside,
  merge: (existing) => mergeBlock(path, existing, instructionsText(), (text) => `<!-- ${text} -->`),
});

const jsonConfig: ClientFile = {
  path: ".mcp.json",
  aside: "git-awbs.mcp.json",
  merge: (existing, role) => mergeJsonServer(jsonConfig.path, existing, serverEntry(role)),
};

const tomlConfig: ClientFile = {
  path: ".codex/config.toml",
  aside: "git-awbs.codex.toml",
  merge(existing, role) {
    // Codex gives a server only a few variables beside those that its entry names.
    const variables = JSON.parse(template("server-variables.json")) as string[];
    return mergeTomlServer(tomlConfig.path, existing, { ...serverEntry(role), env_vars: variables });
  },
};

const geminiConfig: ClientFile = {
  path: ".gemini/settings.json",
  aside: "git-awbs.gemini.json",
  merge(existing, role) {
    const merged = mergeJsonServer(geminiConfig.path, existing, serverEntry(role), { comments: true });
    // Gemini CLI reads .gemini/GEMINI.md only where that directory is included.
    return role.includes("--workspace")
      ? setInJson(merged, ["context", "includeDirectories", -1], ".gemini")
      : merged;
  },
};

export const CLIENTS: Record<AgentName, ClientFiles> = {
  claude: {
    instructions: instructions("CLAUDE.md", "CLAUDE.local.md"),
    config: jsonConfig,
    projectSettings: [".claude", ".mcp.json"],
    personal: ["CLAUDE.local.md", ".claude/settings.local.json"],
  },
  codex: {
    instructions: instructions("AGENTS.md", "AGENTS.override.md"),
    config: tomlConfig,
    projectSettings: [".codex", ".agents"],
    personal: ["AGENTS.override.md"],
  },
  gemini: {
    instructions: instructions("GEMINI.md", ".gemini/GEMINI.md"),
    config: geminiConfig,
    projectSettings: [".gemini", ".agents", ".geminiignore"],
    personal: [],
  },
  generic: {
    instructions: instructions("AGENTS.md", "AGENTS.git-awbs.md"),
    config: jsonConfig,
    projectSettings: [".agents"],
    personal: [],
  },
};
