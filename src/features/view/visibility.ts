import type { Context } from "../../context/context.js";
import type { Contract } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { lineageOf, requireRefreshable, requireView, resolveViewId } from "../../ledger/views.js";
import { Patterns } from "../../scope/patterns.js";
import { Scope } from "../../scope/scope.js";
import { findWorkspace } from "./collect.js";
import { notOfThisView } from "./own-view.js";

/** Whether the file at a repository path may be shown. */
export type Visible = (path: string) => boolean;

/** What `viewId`, the workspace that the database was opened from, and `visible` all allow. Undefined is everything. */
export async function confinement(
  context: Context,
  viewId?: string,
  visible?: Visible,
): Promise<Visible | undefined> {
  if (viewId === undefined && !context.workspace) return visible;
  const snapshot = await context.ledger.read();
  const { state } = snapshot;
  const contracts = context.workspace
    ? await ownContracts(context, snapshot, viewId)
    : [(await requireView(state, await resolveViewId(state, viewId!))).contract];
  const scopes = contracts.map(({ scope }) => new Scope(scope));
  const hiddenNow = new Patterns((await state.file("policy")).hidden);
  return (path) =>
    scopes.every((scope) => scope.shows(path)) && !hiddenNow.matches(path) && (!visible || visible(path));
}

/** The workspace's contract, and the one of its own that `viewId` names. It is not told which other views exist. */
async function ownContracts(context: Context, snapshot: Snapshot, viewId?: string): Promise<Contract[]> {
  const { view } = await findWorkspace(context, snapshot);
  // A search reads the trusted commit, so it would go on showing what lands after the view has ended.
  requireRefreshable(view, context.now());
  if (viewId === undefined) return [view.contract];
  const lineage = await lineageOf(snapshot.state, view.contract.viewId);
  const named = lineage.find(({ contract }) => contract.viewId.startsWith(viewId.trim().toLowerCase()));
  if (!named) throw notOfThisView("id");
  return [view.contract, named.contract];
}
