// Puts our part into a file that someone else writes too. The texts here have LF line endings and no BOM.
import { AwbsError } from "../../base/errors.js";
import { jsonProblem } from "../../format/json-problem.js";

export interface ServerEntry {
  command: string;
  args: string[];
}

const SERVER = "git-awbs";

const unmergeable = (path: string, problem: string): AwbsError =>
  new AwbsError("E_USAGE", `${path} ${problem}.`, "Mend that file, then run the command again.");

/** Replaces what lies between our two marker comments, or appends it with them. */
export function mergeBlock(
  path: string,
  existing: string,
  body: string,
  comment: (text: string) => string,
): string {
  const [begin, end] = [comment("git-awbs: begin"), comment("git-awbs: end")];
  const block = `${begin}\n\n${body.trim()}\n\n${end}`;
  const [from, to] = [existing.indexOf(begin), existing.indexOf(end)];
  if (from < 0 && to < 0) return `${existing.trimEnd()}${existing.trim() && "\n\n"}${block}\n`;
  if (from < 0 || to < from || existing.lastIndexOf(begin) !== from)
    throw unmergeable(path, `does not have one "${begin}" followed by "${end}"`);
  return existing.slice(0, from) + block + existing.slice(to + end.length);
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A server that already has our name is left as its owner set it up. */
export function mergeJsonServer(path: string, existing: string, server: ServerEntry): string {
  let config: unknown;
  try {
    config = JSON.parse(existing.trim() || "{}");
  } catch {
    throw unmergeable(path, `cannot be read: ${jsonProblem(existing)}`);
  }
  const servers = isRecord(config) && (config.mcpServers ?? {});
  if (!isRecord(servers)) throw unmergeable(path, 'is not an object with an "mcpServers" object');
  if (SERVER in servers) return existing;
  const merged = { ...(config as object), mcpServers: { ...servers, [SERVER]: server } };
  return `${JSON.stringify(merged, null, /^[ \t]+/m.exec(existing)?.[0] ?? 2)}\n`;
}

export function mergeTomlServer(path: string, existing: string, server: ServerEntry): string {
  if (/^\s*\[?\s*(mcp_servers\s*\.\s*)?["']?git-awbs["']?\s*[\].=]/m.test(existing)) return existing;
  if (/^\s*mcp_servers\s*=/m.test(existing))
    throw unmergeable(path, "sets mcp_servers as an inline table, to which TOML lets nothing be added");
  // Codex gives a server only the variables that are named, and these say where the pins are.
  const settings = Object.entries({ ...server, env_vars: ["AWBS_HOME", "XDG_STATE_HOME"] });
  const lines = settings.map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return mergeBlock(path, existing, [`[mcp_servers.${SERVER}]`, ...lines].join("\n"), (text) => `# ${text}`);
}
