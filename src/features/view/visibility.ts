import type { Context } from "../../context/context.js";
import { requireView, resolveViewId } from "../../ledger/views.js";
import { Patterns } from "../../scope/patterns.js";
import { Scope } from "../../scope/scope.js";
import { findWorkspace } from "./collect.js";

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
  const views = [
    ...(context.workspace ? [(await findWorkspace(context, snapshot)).view] : []),
    ...(viewId === undefined ? [] : [await requireView(state, await resolveViewId(state, viewId))]),
  ];
  const scopes = views.map(({ contract }) => new Scope(contract.scope));
  const hiddenNow = new Patterns((await state.file("policy")).hidden);
  return (path) =>
    scopes.every((scope) => scope.shows(path)) && !hiddenNow.matches(path) && (!visible || visible(path));
}
