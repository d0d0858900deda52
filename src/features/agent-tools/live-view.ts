// The view behind an agent's tools. It is looked up for every call, so a revocation takes effect at once.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { Contract, WorkspaceInspectOptions, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";
import { lineageOf, requireRefreshable } from "../../ledger/views.js";
import { Scope } from "../../scope/scope.js";
import { findWorkspace } from "../view/collect.js";
import { ViewFiles } from "../view/view-files.js";
import { ViewEditor } from "./view-editor.js";

export interface LiveView {
  snapshot: Snapshot;
  record: WorkspaceRecord;
  view: ViewRecord;
  baseTree: string;
  files: ViewFiles;
  editor: ViewEditor;
  /** From a path as the agent typed it, which starts at the top of the view. */
  resolve(typed?: string): string;
}

export async function liveView(
  context: Context,
  { workspace, viewId }: WorkspaceInspectOptions,
): Promise<LiveView> {
  const { repo, ledger } = context;
  const snapshot = await ledger.read();
  const { record, view } = await findWorkspace(context, snapshot, workspace);
  if (viewId !== undefined) await requireSuccessor(snapshot, view.contract, viewId);
  // Work may go on after a view has landed, and a refresh carries it over.
  requireRefreshable(view, context.now());
  const files = new ViewFiles(
    record,
    new Scope(view.contract.scope, await snapshot.state.file("policy")),
    context.sandboxed,
  );
  const baseTree = await repo.objects.treeOf(view.contract.baseCommit);
  return {
    snapshot,
    record,
    view,
    baseTree,
    files,
    editor: new ViewEditor(repo, files, baseTree),
    resolve: (typed = ".") => repositoryPath({ repo, workspace: record.path, prefix: "" }, typed),
  };
}

async function requireSuccessor({ state }: Snapshot, contract: Contract, viewId: string): Promise<void> {
  if (contract.viewId === viewId) return;
  if ((await lineageOf(state, contract.viewId)).some((view) => view.contract.predecessor === viewId)) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `The directory no longer holds view ${shortId(viewId)}.`,
    hints.restartMcp(),
  );
}
