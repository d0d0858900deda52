// The agent clients that have a profile. Each one's code loads only when it is used.
import type { AgentName, RunOptions } from "../../format/types.js";
import type { Client } from "./client.js";

export interface KnownClient {
  profile: string;
  /** The name of its program, and its name for `--agent`. */
  agent: AgentName;
  load(): Promise<Client>;
}

export const KNOWN_CLIENTS: readonly KnownClient[] = [
  {
    profile: "claude-code",
    agent: "claude",
    load: async () => (await import("./claude-code.js")).claudeCode,
  },
  { profile: "codex", agent: "codex", load: async () => (await import("./codex.js")).codex },
  { profile: "gemini", agent: "gemini", load: async () => (await import("./gemini.js")).gemini },
];

export const clientsOf = ({ profile = [] }: Pick<RunOptions, "profile">): KnownClient[] =>
  KNOWN_CLIENTS.filter((client) => profile.includes(client.profile));
