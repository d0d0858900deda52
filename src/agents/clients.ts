// What each coding agent reads, and how our part is merged into those files.
import { readFileSync } from "node:fs";
import type { AgentName } from "../format/types.js";
import { packagePath } from "../system/package.js";
import { mergeBlock, mergeJsonServer, mergeTomlServer, type ServerEntry } from "./merge.js";

export interface ClientFile {
  path: string;
  /** The name to use in a workspace where `path` belongs to the project. */
  aside: string;
  /** The file's text with our part in it. */
  merge(existing: string): string;
}

const template = (name: string): string => readFileSync(packagePath(`templates/agents/${name}`), "utf8");
const server = (): ServerEntry => JSON.parse(template("server.json")) as ServerEntry;

const instructions = (path: string, aside: string): ClientFile => ({
  path,
  aside,
  merge: (existing) => mergeBlock(path, existing, template("instructions.md"), (text) => `<!-- ${text} -->`),
});

const jsonConfig: ClientFile = {
  path: ".mcp.json",
  aside: "git-awbs.mcp.json",
  merge: (existing) => mergeJsonServer(jsonConfig.path, existing, server()),
};

const tomlConfig: ClientFile = {
  path: ".codex/config.toml",
  aside: "git-awbs.codex.toml",
  merge: (existing) => mergeTomlServer(tomlConfig.path, existing, server()),
};

export const CLIENTS: Record<AgentName, { instructions: ClientFile; config: ClientFile }> = {
  claude: { instructions: instructions("CLAUDE.md", "CLAUDE.local.md"), config: jsonConfig },
  codex: { instructions: instructions("AGENTS.md", "AGENTS.override.md"), config: tomlConfig },
  generic: { instructions: instructions("AGENTS.md", "AGENTS.git-awbs.md"), config: jsonConfig },
};
