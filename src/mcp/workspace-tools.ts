import type { Database } from "../database/database.js";
import type { OptionsName } from "../format/generated/options.js";
import type { ResultName } from "../format/generated/results.js";
import type { WorkspaceInspectOptions } from "../format/types.js";
import { tool, type Definition, type Tool, type Toolbox } from "./tool.js";

const INSTRUCTIONS = `These tools work on one view of a repository: some of its files, of which fewer may be changed.
Call status to learn the scope. Paths start at the top of the view. When the work is done, call submit with a message;
a controller then decides whether it lands.`;

/** The agent's tools. Each call is bound to `view`, and none signs. */
export function workspaceTools(db: Database, view: Required<WorkspaceInspectOptions>): Toolbox {
  const bound = <Options extends OptionsName, Result extends ResultName>(
    name: string,
    definition: Definition<Options, Result>,
  ): Tool =>
    tool(name, {
      ...definition,
      without: Object.keys(view),
      call: (options) => definition.call(Object.assign({}, options, view)),
    });
  return {
    instructions: INSTRUCTIONS,
    requireLive: () => db.listWorkspace({ ...view, depth: 1 }),
    tools: [
      bound("status", {
        description:
          "The view's contract (scope, budget, expiry), what you have changed, and what breaks the contract.",
        effect: "reads",
        options: "WorkspaceInspectOptions",
        result: "WorkspaceInspectResult",
        call: db.inspectWorkspace,
      }),
      bound("tree", {
        description: "List files and directories, with sizes and whether each may be changed.",
        effect: "reads",
        options: "WorkspaceListOptions",
        result: "WorkspaceListResult",
        call: db.listWorkspace,
      }),
      bound("search", {
        description:
          "Find lines in the view's files, or find files by words in their paths, summaries and tags.",
        effect: "reads",
        options: "WorkspaceSearchOptions",
        result: "WorkspaceSearchResult",
        call: db.searchWorkspace,
      }),
      bound("read", {
        description:
          "Read a range of a file's lines, and get the hash that a write needs. A binary file is described.",
        effect: "reads",
        options: "WorkspaceReadOptions",
        result: "WorkspaceReadResult",
        call: db.readWorkspaceFile,
      }),
      bound("write", {
        description: "Create a file, or replace one whole. Replacing needs expectedHash.",
        effect: "destroys",
        options: "WorkspaceWriteOptions",
        result: "WorkspaceWriteResult",
        call: db.writeWorkspaceFile,
      }),
      bound("edit", {
        description: "Replace an exact piece of text in a file.",
        effect: "destroys",
        options: "WorkspaceEditOptions",
        result: "WorkspaceWriteResult",
        call: db.editWorkspaceFile,
      }),
      bound("move", {
        description: "Move or rename a file or directory. It never overwrites.",
        effect: "destroys",
        options: "WorkspaceMoveOptions",
        result: "WorkspaceRemoveResult",
        call: db.moveWorkspaceFile,
      }),
      bound("delete", {
        description: "Delete a file or directory.",
        effect: "destroys",
        options: "WorkspaceDeleteOptions",
        result: "WorkspaceRemoveResult",
        call: db.deleteWorkspaceFile,
      }),
      bound("diff", {
        description: "Your changes so far, as a patch.",
        effect: "reads",
        options: "WorkspaceDiffOptions",
        result: "WorkspaceDiffResult",
        call: db.diffWorkspace,
      }),
      bound("submit", {
        description:
          "Propose the files as they stand, as a changeset. If its status is invalid, mend the violations and submit again.",
        effect: "adds",
        options: "WorkspaceSubmitOptions",
        result: "WorkspaceSubmitResult",
        call: db.submitWorkspace,
      }),
    ],
  };
}
