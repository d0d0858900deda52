import { resolve } from "node:path";
import { AwbsError, catching } from "../../base/errors.js";
import type { Database } from "../../database/database.js";
import { checkInput } from "../../format/validate.js";
import * as hints from "../../hints/index.js";
import type { Toolbox } from "../../mcp/tool.js";
import { enclosingWorkspace } from "../../workspace/manifest.js";
import { command, ownCommand, type Invocation } from "../command.js";
import { usageError } from "../syntax.js";
import { cyan, dim, green, table } from "../text.js";
import { untilStopped } from "../until-stopped.js";
import { checkEdit } from "./edit-hook.js";

/** The server starts even if the ledger does not verify, so that its client can show the failure. */
async function isInWorkspace(db: Database): Promise<boolean> {
  const status = await catching(db.status(), "E_LEDGER_INVALID", "E_LEDGER_REWOUND", "E_UNKNOWN_CHAIN");
  return (status instanceof AwbsError ? enclosingWorkspace(process.cwd()) : status.view) !== undefined;
}

const notInWorkspace = (name: string): AwbsError =>
  new AwbsError("E_UNAUTHORIZED", hints.onlyForController(name), hints.agentTools());

/** A host starts its servers in any directory, so the database is the one here, or else the workspace's own. */
async function toolsFor(open: Invocation["open"], directory: string): Promise<Toolbox> {
  const { workspaceTools } = await import("../../mcp/toolboxes.js");
  const bind = async (): Promise<Toolbox> => {
    const db = await open();
    const { viewId } = (await db.inspectWorkspace({ workspace: directory })).contract;
    return workspaceTools(db, {
      viewId,
      workspace: (await db.inspectView({ viewId })).workspace ?? directory,
    });
  };
  const here = await catching(bind(), "E_NOT_A_REPOSITORY", "E_NOT_INITIALIZED", "E_WORKSPACE");
  if (!(here instanceof AwbsError)) return here;
  if (!enclosingWorkspace(directory)) throw notAWorkspace(directory);
  process.chdir(directory);
  return bind();
}

const notAWorkspace = (directory: string): AwbsError =>
  new AwbsError("E_WORKSPACE", `${directory} is not a workspace.`, hints.listWorkspaces());

const mcp = ownCommand({
  name: "mcp",
  summary: "Serve tools over the Model Context Protocol, on standard input and output",
  details: "With --control-token-stdin, the token is the first line, and the protocol follows it.",
  options: "McpOptions",
  takesToken: true,
  examples: [
    ["mcp --workspace ../ws", "Let an agent read, edit and submit one view"],
    ["mcp --controller", "Let a host search, make views and apply changesets"],
  ],
  async run({ open, terminal }, { workspace, controller, auto }) {
    if ([workspace, controller, auto].filter(Boolean).length !== 1)
      throw usageError("Give one of --workspace DIR, --controller and --auto.", "mcp");
    terminal.stopProgress();
    const choose = async (): Promise<Toolbox> => {
      if (workspace) return toolsFor(open, resolve(workspace));
      const db = await open();
      if (!(await isInWorkspace(db))) return (await import("../../mcp/toolboxes.js")).controllerTools(db);
      if (controller) throw notInWorkspace("mcp --controller");
      return toolsFor(async () => db, process.cwd());
    };
    const toolbox = await choose();
    await (await import("../../mcp/server.js")).serveTools(toolbox);
    return null;
  },
  render: () => [],
});

const ui = ownCommand({
  name: "ui",
  summary: "Serve a page for reviewing changesets, on this machine only",
  details: "It prints an address that admits one browser, and runs until it is stopped.",
  options: "UiOptions",
  takesToken: true,
  examples: [["ui --port 7420", "Serve the page on a fixed port, such as one that SSH forwards"]],
  async run({ open, terminal, json }, options) {
    const { port = 0 } = checkInput("UiOptions", options, "A port is at most 65535.");
    const db = await open();
    if (await isInWorkspace(db)) throw notInWorkspace("ui");
    const { url, close } = await (await import("../../ui/server.js")).servePage(db, port);
    const stopped = untilStopped();
    if (json) terminal.printJson({ ok: true, url }, 0);
    else terminal.print([["Review at ", cyan(url)], dim("The address works once. Stop with Ctrl-C.")]);
    await stopped;
    await close();
    return null;
  },
  render: () => [],
});

const install = command({
  name: "agents install",
  method: "installAgent",
  details: "It merges with the files that are there, and is safe to repeat.",
  positionals: { agent: "AGENT" },
  examples: [["agents install claude", "Add to CLAUDE.md and .mcp.json"]],
  render: ({ files, dryRun }) =>
    table(
      files.map(({ path, action }) => [
        action === "unchanged" ? dim(action) : dryRun ? `would be ${action}` : green(action),
        path,
      ]),
    ),
});

export const commands = [mcp, ui, install, checkEdit];
