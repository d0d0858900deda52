// What an agent without a shell does in its view. Nothing here signs, or tells of anything outside that view.
import { AwbsError } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import { changesBetween } from "../../changeset/changes.js";
import type {
  WorkspaceDiffResult,
  WorkspaceInspectOptions,
  WorkspaceInspectResult,
  WorkspaceListResult,
  WorkspaceSearchResult,
  WorkspaceSubmitResult,
} from "../../format/types.js";
import { requireOpen } from "../../ledger/views.js";
import { collectWorkspace } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import type { LiveView } from "./live-view.js";
import { method } from "../../context/method.js";
import { collect } from "../review/methods.js";
import { query } from "../search/methods.js";

const open = async (context: Context, options: WorkspaceInspectOptions): Promise<LiveView> =>
  (await import("./live-view.js")).liveView(context, options);

/** Whoever ends a path in a slash does not mean a file of that name. */
function refuseDirectoryName(typed: string): void {
  if (!typed.endsWith("/")) return;
  throw new AwbsError(
    "E_USAGE",
    `${printable(typed)} names a directory.`,
    "Give the file's whole path. The directories above it are made as needed.",
  );
}

/** The view's contract, and what has changed in its workspace. */
export const inspectWorkspace = method(
  "WorkspaceInspectOptions",
  async (context, options): Promise<WorkspaceInspectResult> => {
    const { snapshot, view, files } = await open(context, options);
    const { changeset } = await collectWorkspace(context, snapshot, { workspace: files.root, store: false });
    const { disclosedFindings } = await import("./disclosure.js");
    return { state: view.state, contract: view.contract, ...disclosedFindings(files, changeset.manifest) };
  },
);

/** The view's files and directories, to a depth. */
export const listWorkspace = method(
  "WorkspaceListOptions",
  async (context, options): Promise<WorkspaceListResult> => {
    const { files, resolve } = await open(context, options);
    return { entries: files.list(resolve(options.path), options.depth ?? 2) };
  },
);

/** Searches the view's files: their lines as they are now, or what the index says of them. */
export const searchWorkspace = method(
  "WorkspaceSearchOptions",
  async (context, options): Promise<WorkspaceSearchResult> => {
    const { files, resolve } = await open(context, options);
    const path = resolve(options.path);
    files.require(path);
    const { limit = 50 } = options;
    if (options.in === "index") {
      const visible = (file: string): boolean =>
        isWithin(file, path) && files.scope.shows(file) && !!files.stat(file);
      const { entries, nextCursor } = await query(context, { terms: [options.query], limit, visible });
      return {
        matches: entries.map((entry) => ({ path: entry.path, text: entry.summary })),
        more: nextCursor !== null,
      };
    }
    const { searchContents } = await import("./search-contents.js");
    const matches: WorkspaceSearchResult["matches"] = [];
    for await (const match of searchContents(context.repo, files, path, options)) {
      if (matches.length === limit) return { matches, more: true };
      matches.push(match);
    }
    return { matches, more: false };
  },
);

/** A range of a file's lines, with the hash of the whole. What is not text is described. */
export const readWorkspaceFile = method("WorkspaceReadOptions", async (context, options) => {
  const { files, resolve } = await open(context, options);
  return files.read(resolve(options.path), options.startLine, options.endLine);
});

/** Creates a file, or replaces one whose hash is given. */
export const writeWorkspaceFile = method("WorkspaceWriteOptions", async (context, options) => {
  const { editor, resolve } = await open(context, options);
  refuseDirectoryName(options.path);
  return editor.write({ ...options, path: resolve(options.path) });
});

/** Replaces a piece of text in a file. */
export const editWorkspaceFile = method("WorkspaceEditOptions", async (context, options) => {
  const { editor, resolve } = await open(context, options);
  return editor.edit({ ...options, path: resolve(options.path) });
});

/** Moves a file or a directory to a free path. */
export const moveWorkspaceFile = method("WorkspaceMoveOptions", async (context, options) => {
  const { editor, files, resolve } = await open(context, options);
  const path = resolve(options.path);
  if (!files.require(path).isDirectory()) refuseDirectoryName(options.to);
  return editor.move({ ...options, path, to: resolve(options.to) });
});

/** Deletes a file, or a directory with all that it holds. */
export const deleteWorkspaceFile = method("WorkspaceDeleteOptions", async (context, options) => {
  const { editor, resolve } = await open(context, options);
  return editor.delete({ ...options, path: resolve(options.path) });
});

/** The edits to the view's own files, as a patch to read. */
export const diffWorkspace = method(
  "WorkspaceDiffOptions",
  async (context, options): Promise<WorkspaceDiffResult> => {
    const { snapshot, baseTree, files, resolve } = await open(context, options);
    const within = resolve(options.path);
    const { changeset, batch } = await collectWorkspace(context, snapshot, {
      workspace: files.root,
      store: true,
    });
    const changes = await changesBetween(batch, baseTree, changeset.tree);
    const shown = changes.filter(({ path }) => files.scope.shows(path) && isWithin(path, within));
    const { isolatedPatch } = await import("./disclosure.js");
    return { diff: await isolatedPatch(context.repo, shown) };
  },
);

/** `collect` for the agent itself: the result names nothing outside the view. */
export const submitWorkspace = method(
  "WorkspaceSubmitOptions",
  async (context, { message, meta, ...where }): Promise<WorkspaceSubmitResult> => {
    const { view, files } = await open(context, where);
    const report = await collect(context, { workspace: files.root, message, meta });
    if (report.state === "pending") requireOpen(view);
    const { disclosedFindings } = await import("./disclosure.js");
    return { changesetId: report.changesetId, state: report.state, ...disclosedFindings(files, report) };
  },
);
