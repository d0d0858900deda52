import type { Database } from "../database/database.js";
import type { WorkspaceInspectOptions } from "../format/types.js";
import { toolsOf, type Toolbox } from "./tool.js";

const FOR_CONTROLLERS = `These tools control a git-awbs database. Rank files for a task with find, or list them with query. Give an agent a view of them with
view_create, read what it proposes with changeset_list and changeset_diff, then apply or reject that. Tasks record work
that spans many views. run_start runs an agent or any command in a sandbox, from one of the policy's presets. A tool that signs takes dryRun, and an operationId that makes repeating it safe.`;

const FOR_AGENTS = `These tools work on one view of a repository: some of its files, of which fewer may be changed.
Call status to learn the scope. Paths start at the top of the view. When the work is done, call submit with a message;
a controller then decides whether it lands.`;

export const controllerTools = (db: Database): Toolbox => ({
  instructions: FOR_CONTROLLERS,
  tools: toolsOf(db, "tool"),
});

/** Each call is bound to `view`, and none signs. */
export const workspaceTools = (db: Database, view: Required<WorkspaceInspectOptions>): Toolbox => ({
  instructions: FOR_AGENTS,
  tools: toolsOf(db, "agentTool", view),
  requireLive: () => db.listWorkspace({ ...view, depth: 1 }),
});
