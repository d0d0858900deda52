// A database that was opened from a workspace answers only for that workspace's view.
import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import type { Contract } from "../../format/types.js";
import { lineageOf } from "../../ledger/views.js";
import { Scope } from "../../scope/scope.js";
import { findWorkspace } from "./collect.js";
import { disclosedFindings, type Findings } from "./disclosure.js";
import { ViewFiles } from "./view-files.js";

export interface OwnView {
  contract: Contract;
  /** Whether `viewId` is this view, or one that it replaced. */
  includes(viewId: string | null | undefined): boolean;
  shows(path: string): boolean;
  /** The report without what it says of files outside the view. */
  disclose<Report extends Findings>(report: Report): Report;
}

/** Undefined for the controller, who sees everything. */
export async function ownView(context: Context): Promise<OwnView | undefined> {
  if (!context.workspace) return undefined;
  const snapshot = await context.ledger.read();
  const { record, view } = await findWorkspace(context, snapshot);
  const { contract } = view;
  const lineage = await lineageOf(snapshot.state, contract.viewId);
  const scope = new Scope(contract.scope, await snapshot.state.file("policy"));
  const files = new ViewFiles(record, scope, context.sandboxed);
  return {
    contract,
    includes: (viewId) => lineage.some((one) => one.contract.viewId === viewId),
    shows: (path) => scope.shows(path),
    disclose: (report) => ({ ...report, ...disclosedFindings(files, report) }),
  };
}

export const notOfThisView = (kind: string): AwbsError =>
  new AwbsError(
    "E_NOT_FOUND",
    `This workspace's view has no such ${kind}.`,
    "Inside a workspace, git-awbs answers only for its view. Run the command in the database.",
  );
