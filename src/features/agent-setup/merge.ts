// Puts our part into a file that someone else writes too. The texts here have LF line endings and no BOM.
import { applyEdits, modify, stripComments, type JSONPath } from "jsonc-parser";
import { BOM } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { jsonProblem } from "../../format/json-problem.js";

export interface ServerEntry {
  command: string;
  args: string[];
}

export const SERVER_NAME = "git-awbs";

export const plainText = (text: string): string =>
  text.replace(new RegExp(`^${BOM}`), "").replaceAll("\r\n", "\n");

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

/** Sets one value, and leaves the comments and the rest of the text as they are. The index -1 appends. */
export function setInJson(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length, eol: "\n" };
  return `${applyEdits(text, modify(text, path, value, { formattingOptions })).trim()}\n`;
}

/** A server that already has our name is left as its owner set it up. */
export function mergeJsonServer(
  path: string,
  existing: string,
  server: ServerEntry,
  { comments = false } = {},
): string {
  const json = comments ? stripComments(existing, " ") : existing;
  let config: unknown;
  try {
    config = JSON.parse(json.trim() || "{}");
  } catch {
    throw unmergeable(path, `cannot be read: ${jsonProblem(json)}`);
  }
  const servers = isRecord(config) && ("mcpServers" in config ? config.mcpServers : {});
  if (!isRecord(servers)) throw unmergeable(path, 'is not an object with an "mcpServers" object');
  return SERVER_NAME in servers ? existing : setInJson(existing, ["mcpServers", SERVER_NAME], server);
}

/** Our own entry is brought up to date. One that someone else wrote is left as it is. */
export function mergeTomlServer(
  path: string,
  existing: string,
  server: ServerEntry & { env_vars: string[] },
): string {
  const others = existing.replace(/^# git-awbs: begin$.*^# git-awbs: end$/ms, "");
  if (/^\s*\[?\s*(mcp_servers\s*\.\s*)?["']?git-awbs["']?\s*[\].=]/m.test(others)) return existing;
  if (/^\s*mcp_servers\s*=/m.test(existing))
    throw unmergeable(path, "sets mcp_servers as an inline table, to which TOML lets nothing be added");
  const lines = Object.entries(server).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return mergeBlock(
    path,
    existing,
    [`[mcp_servers.${SERVER_NAME}]`, ...lines].join("\n"),
    (text) => `# ${text}`,
  );
}
