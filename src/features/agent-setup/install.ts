import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BOM, decodeText } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import type { AgentName, AgentsInstallResult } from "../../format/types.js";
import { ifPresent, isInside, lstat, realPath, replaceFile } from "../../system/files.js";
import { CLIENTS, type ClientFile } from "./clients.js";
import { plainText } from "./merge.js";

/** Merges an agent's files into the work tree at `top`. If one cannot be merged, none is written. */
export function installAgentFiles(
  top: string,
  agent: AgentName,
  dryRun = false,
): AgentsInstallResult["files"] {
  const plans = [CLIENTS[agent].instructions, CLIENTS[agent].config].map((file) => plan(top, file));
  for (const { target, content, action } of dryRun ? [] : plans) {
    if (action !== "unchanged") replaceFile(target, content, { mode: lstat(target)?.mode, durable: true });
  }
  return plans.map(({ path, action }) => ({ path, action }));
}

/** Claude Code reads AGENTS.md only until there is a CLAUDE.md, so a new one imports it. */
const firstLines = (top: string, path: string): string =>
  path === "CLAUDE.md" && lstat(join(top, "AGENTS.md")) ? "@AGENTS.md\n" : "";

function plan(top: string, { path, merge }: ClientFile) {
  // CLAUDE.md is often a link to AGENTS.md, and should stay one.
  const target = realPath(join(top, path));
  if (!isInside(target, top) || isInside(target, join(top, ".git")) || lstat(target)?.isFile() === false) {
    throw new AwbsError(
      "E_USAGE",
      `${path} is not a file of this work tree, nor a link to one.`,
      "Replace it with a file, then run the command again.",
    );
  }
  const bytes = ifPresent(() => readFileSync(target));
  const existing = bytes ? decodeText(bytes, path) : "";
  const mark = bytes?.toString().startsWith(BOM) ? BOM : "";
  const plain = plainText(existing);
  // Once these files have landed they are in workspaces too, where the server must be the agent's.
  const merged = merge(bytes ? plain : firstLines(top, path), ["--auto"]);
  const content = mark + (existing.includes("\r\n") ? merged.replaceAll("\n", "\r\n") : merged);
  const action = !bytes ? "created" : merged === plain ? "unchanged" : "updated";
  return { path, target, content, action } as const;
}
