// What each coding agent reads, and how our part is merged into those files.
import { readFileSync } from "node:fs";
import type { AgentName } from "../../format/types.js";
import { packagePath } from "../../system/package.js";
import { mergeBlock, mergeJsonServer, mergeTomlServer, type ServerEntry } from "./merge.js";

export interface ClientFile {
  path: string;
  /** The name to use in a workspace where `path` belongs to the project. */
  aside: string;
  /** The file's text with our part in it. `role` is the flags of `git awbs mcp`. */
  merge(existing: string, role: readonly string[]): string;
}

const template = (name: string): string => readFileSync(packagePath(`templates/agents/${name}`), "utf8");

function server(role: readonly string[]): ServerEntry {
  const { command, args } = JSON.parse(template("server.json")) as ServerEntry;
  return { command, args: [...args, ...role] };
}

const instructions = (path: string, aside: string): ClientFile => ({
  path,
  aside,
  merge: (existing) => mergeBlock(path, existing, template("instructions.md"), (text) => `<!-- ${text} -->`),
});

const jsonConfig: ClientFile = {
  path: ".mcp.json",
  aside: "git-awbs.mcp.json",
  merge: (existing, role) => mergeJsonServer(jsonConfig.path, existing, server(role)),
};

const tomlConfig: ClientFile = {
  path: ".codex/config.toml",
  aside: "git-awbs.codex.toml",
  merge: (existing, role) => mergeTomlServer(tomlConfig.path, existing, server(role)),
};

export const CLIENTS: Record<AgentName, { instructions: ClientFile; config: ClientFile }> = {
  claude: { instructions: instructions("CLAUDE.md", "CLAUDE.local.md"), config: jsonConfig },
  codex: { instructions: instructions("AGENTS.md", "AGENTS.override.md"), config: tomlConfig },
  generic: { instructions: instructions("AGENTS.md", "AGENTS.git-awbs.md"), config: jsonConfig },
};
