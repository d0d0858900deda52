import { AwbsError } from "../../base/errors.js";
import { method } from "../../context/method.js";
import * as hints from "../../hints/index.js";

/** Merges instructions and MCP configuration for a coding agent into the work tree. It is safe to repeat. */
export const installAgent = method({
  summary: "Write the instructions and MCP configuration that a coding agent reads",
  options: "AgentsInstallOptions",
  result: "AgentsInstallResult",
  access: "view",
  async run({ repo, workspace }, { agent, dryRun = false }) {
    if (workspace || !repo.workTree) {
      throw new AwbsError(
        "E_USAGE",
        `An agent's files go in the database's work tree, and this is ${workspace ? "a workspace" : "none"}.`,
        hints.createViewForAgent(agent),
      );
    }
    const { installAgentFiles } = await import("./install.js");
    return { agent, files: installAgentFiles(repo.workTree, agent, dryRun), dryRun };
  },
});
