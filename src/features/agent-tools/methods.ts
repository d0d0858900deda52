// What an agent without a shell does in its view. Nothing here signs, or tells of anything outside that view.
import { AwbsError } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import type { WorkspaceInspectOptions, WorkspaceListResult } from "../../format/types.js";
import { requireOpen } from "../../ledger/views.js";
import { changesBetween } from "../../rules/changes.js";
import { collect } from "../review/methods.js";
import { BRIEF_FIND, READ_TOOL } from "../search/briefs.js";
import { query } from "../search/methods.js";
import { taskOfView } from "../task/view-task.js";
import { collectWorkspace } from "../view/collect.js";
import type { LiveView } from "./live-view.js";

const open = async (context: Context, options: WorkspaceInspectOptions): Promise<LiveView> =>
  (await import("./live-view.js")).liveView(context, options);

const reading = () => import("./reading.js");

const presentUnder =
  ({ files }: LiveView, path: string) =>
  (file: string): boolean =>
    isWithin(file, path) && files.scope.shows(file) && !!files.stat(file);

/** Whoever ends a path in a slash does not mean a file of that name. */
function refuseDirectoryName(typed: string): void {
  if (!typed.endsWith("/")) return;
  throw new AwbsError(
    "E_USAGE",
    `${printable(typed)} names a directory.`,
    "Give the file's whole path. The directories above it are made as needed.",
  );
}

export const inspectWorkspace = method({
  summary: "Show the view's contract (scope, budget, expiry), what has changed, and what breaks the contract",
  options: "WorkspaceInspectOptions",
  result: "WorkspaceInspectResult",
  access: "view",
  agentTool: { name: "status", effect: "reads" },
  async run(context, options) {
    const { snapshot, view, files } = await open(context, options);
    const { changeset, record } = await collectWorkspace(context, snapshot, {
      workspace: files.root,
      store: false,
    });
    const { disclosedFindings } = await import("../view/disclosure.js");
    const { feedbackFor } = await import("../prospects/feedback.js");
    const feedback = await feedbackFor(context, record, view.contract);
    return {
      ...(feedback && { feedback }),
      state: view.state,
      contract: view.contract,
      ...(await taskOfView(context, snapshot, view.contract)),
      ...disclosedFindings(files, changeset.manifest),
    };
  },
});

export const listWorkspace = method({
  summary: "List files and directories, with sizes and whether each may be changed",
  options: "WorkspaceListOptions",
  result: "WorkspaceListResult",
  access: "view",
  agentTool: {
    name: "tree",
    effect: "reads",
    advice: "A path is a file unless it has a kind, and read-only unless it is writable.",
    brief: {
      limit: 100,
      entry: ({ path, kind, size, writable }: WorkspaceListResult["entries"][number]) => ({
        path,
        ...(kind === "file" ? { size } : { kind }),
        ...(writable && { writable }),
      }),
    },
  },
  async run(context, options) {
    const { files, resolve } = await open(context, options);
    return (await reading()).shallowest(files.list(resolve(options.path), options.depth ?? 2), options.limit);
  },
});

export const searchWorkspace = method({
  summary: "Find lines in the view's files, or find files by words in their paths, summaries and tags",
  options: "WorkspaceSearchOptions",
  result: "WorkspaceSearchResult",
  access: "view",
  agentTool: { name: "search", effect: "reads" },
  async run(context, options) {
    const live = await open(context, options);
    const path = live.resolve(options.path);
    live.files.require(path);
    if (options.in !== "index")
      return (await import("./search-contents.js")).searchContents(context, live, path, options);
    const { limit = 50 } = options;
    const visible = presentUnder(live, path);
    const { entries, nextCursor } = await query(context, { terms: [options.query], limit, visible });
    const matches = entries.map(({ path, summary, stale }) => ({
      path,
      text: summary,
      ...(stale && { stale }),
    }));
    return { matches, more: nextCursor !== null };
  },
});

export const findInWorkspace = method({
  summary: "Rank the view's files for a task, from its words",
  options: "WorkspaceFindOptions",
  result: "IndexFindResult",
  access: "view",
  agentTool: {
    name: "find",
    effect: "reads",
    advice: "Give a sentence. It knows the files as they have landed, without your edits.",
    brief: BRIEF_FIND,
  },
  async run(context, options) {
    const live = await open(context, options);
    const path = live.resolve(options.path);
    live.files.require(path);
    const visible = (file: string): boolean => live.files.scope.shows(file);
    const { findFiles } = await import("../../search-index/find/find.js");
    return findFiles(context, { text: options.text, limit: options.limit, under: path, visible });
  },
});

export const listWorkspaceLinks = method({
  summary: "List what a file imports or links to, and what points at it",
  options: "WorkspaceLinksOptions",
  result: "IndexLinksResult",
  access: "view",
  agentTool: { name: "links", effect: "reads" },
  async run(context, options) {
    const live = await open(context, options);
    return (await import("./live-links.js")).liveLinks(context, live, live.resolve(options.path));
  },
});

export const readWorkspaceFile = method({
  summary: "Read a file's lines, a section or a symbol, and get the hash that a write needs",
  options: "WorkspaceReadOptions",
  result: "WorkspaceReadResult",
  access: "view",
  agentTool: READ_TOOL,
  async run(context, options) {
    const live = await open(context, options);
    return (await reading()).readLiveFile(context.repo, live, live.resolve(options.path), options);
  },
});

export const outlineWorkspaceFile = method({
  summary: "List a file's headings or definitions, with their lines",
  options: "WorkspaceOutlineOptions",
  result: "IndexOutlineResult",
  access: "view",
  agentTool: {
    name: "outline",
    effect: "reads",
    advice: "Then read just the section or symbol that you need.",
  },
  async run(context, options) {
    const live = await open(context, options);
    return (await reading()).outlineLiveFile(
      context.repo,
      live,
      live.resolve(options.path),
      options.encoding,
    );
  },
});

export const writeWorkspaceFile = method({
  summary: "Create a file, or replace one whole",
  options: "WorkspaceWriteOptions",
  result: "WorkspaceWriteResult",
  access: "view",
  agentTool: { name: "write", effect: "destroys", advice: "Replacing needs expectedHash." },
  async run(context, options) {
    const { editor, resolve } = await open(context, options);
    refuseDirectoryName(options.path);
    return editor.write({ ...options, path: resolve(options.path) });
  },
});

export const editWorkspaceFile = method({
  summary: "Replace an exact piece of text in a file",
  options: "WorkspaceEditOptions",
  result: "WorkspaceWriteResult",
  access: "view",
  agentTool: { name: "edit", effect: "destroys" },
  async run(context, options) {
    const { editor, resolve } = await open(context, options);
    return editor.edit({ ...options, path: resolve(options.path) });
  },
});

export const moveWorkspaceFile = method({
  summary: "Move or rename a file or directory",
  options: "WorkspaceMoveOptions",
  result: "WorkspaceRemoveResult",
  access: "view",
  agentTool: { name: "move", effect: "destroys", advice: "It never overwrites." },
  async run(context, options) {
    const { editor, files, resolve } = await open(context, options);
    const path = resolve(options.path);
    if (!files.require(path).isDirectory()) refuseDirectoryName(options.to);
    return editor.move({ ...options, path, to: resolve(options.to) });
  },
});

export const deleteWorkspaceFile = method({
  summary: "Delete a file or directory",
  options: "WorkspaceDeleteOptions",
  result: "WorkspaceRemoveResult",
  access: "view",
  agentTool: { name: "delete", effect: "destroys" },
  async run(context, options) {
    const { editor, resolve } = await open(context, options);
    return editor.delete({ ...options, path: resolve(options.path) });
  },
});

export const diffWorkspace = method({
  summary: "Give the changes so far, as a patch",
  options: "WorkspaceDiffOptions",
  result: "WorkspaceDiffResult",
  access: "view",
  agentTool: { name: "diff", effect: "reads" },
  async run(context, options) {
    const { snapshot, baseTree, files, resolve } = await open(context, options);
    const within = resolve(options.path);
    const { changeset, batch } = await collectWorkspace(context, snapshot, {
      workspace: files.root,
      store: true,
    });
    const changes = await changesBetween(batch, baseTree, changeset.tree);
    const shown = changes.filter(({ path }) => files.scope.shows(path) && isWithin(path, within));
    const { isolatedPatch } = await import("../view/disclosure.js");
    return { diff: await isolatedPatch(context.repo, shown) };
  },
});

export const submitWorkspace = method({
  summary: "Propose the files as they stand, as a changeset",
  options: "WorkspaceSubmitOptions",
  result: "WorkspaceSubmitResult",
  access: "view",
  agentTool: {
    name: "submit",
    effect: "adds",
    advice: "If its status is invalid, mend the violations and submit again.",
  },
  async run(context, { message, meta, ...where }) {
    const { view, files } = await open(context, where);
    const report = await collect(context, { workspace: files.root, message, meta });
    if (report.state === "pending") requireOpen(view);
    const { disclosedFindings } = await import("../view/disclosure.js");
    return { changesetId: report.changesetId, state: report.state, ...disclosedFindings(files, report) };
  },
});
