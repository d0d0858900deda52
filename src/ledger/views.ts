import { AwbsError } from "../base/errors.js";
import { matchPrefix, notFound, shortId } from "../base/ids.js";
import { comparePaths, parentOf } from "../base/paths.js";
import type { Contract, ScopeRules, ViewState } from "../format/types.js";
import * as hints from "../hints/index.js";
import { fromContractPath, Scope } from "../scope/scope.js";
import type { LedgerState, ViewRecord } from "./state.js";

export function viewState({ contract, state, revokedBy }: ViewRecord, now: string): ViewState {
  if (revokedBy) return "revoked";
  return state === "open" && contract.expiresAt !== undefined && contract.expiresAt <= now
    ? "expired"
    : state;
}

export async function requireView(state: LedgerState, viewId: string): Promise<ViewRecord> {
  const view = await state.view(viewId);
  if (!view) throw notFound("view", viewId, hints.list("views"));
  return view;
}

/** A view and those that it replaced, newest first. Empty if the ledger lacks the view. */
export async function lineageOf(state: LedgerState, viewId: string | undefined): Promise<ViewRecord[]> {
  const lineage: ViewRecord[] = [];
  for (
    let view;
    viewId !== undefined && (view = await state.view(viewId));
    viewId = view.contract.predecessor
  )
    lineage.push(view);
  return lineage;
}

/** The ids in a lineage that come before its newest view that has landed. */
export function unlandedIn(lineage: readonly ViewRecord[]): string[] {
  const landedAt = lineage.findIndex(({ state }) => state === "applied");
  return (landedAt < 0 ? lineage : lineage.slice(0, landedAt)).map(({ contract }) => contract.viewId);
}

export async function resolveViewId(state: LedgerState, prefix: string): Promise<string> {
  const tables = await Promise.all(
    (["open-views", "closed-views"] as const).map((table) => state.blobs(table, prefix.toLowerCase())),
  );
  return matchPrefix(
    prefix,
    tables.flatMap((table) => [...table.keys()]),
    "view",
    hints.list("views"),
  );
}

/** The contract of a view that is open at the time `now`; without `now`, expiry does not count. */
export function requireOpen(view: ViewRecord, now = ""): Contract {
  const { contract, receipt } = view;
  const name = `View ${shortId(contract.viewId)}`;
  switch (viewState(view, now)) {
    case "open":
      return contract;
    case "expired":
      throw new AwbsError(
        "E_VIEW_EXPIRED",
        `${name} expired at ${contract.expiresAt}.`,
        hints.startOverAndKeepWorkspace(),
      );
    case "revoked":
      throw new AwbsError("E_VIEW_REVOKED", `${name} was revoked.`, hints.startOverAndKeepWorkspace());
    case "refreshed":
      throw new AwbsError(
        "E_VIEW_REVOKED",
        `${name} was replaced by view ${shortId(receipt!.viewId!)}.`,
        hints.useSuccessor(receipt!.viewId!),
        { successor: receipt!.viewId },
      );
    case "applied":
      throw new AwbsError(
        "E_VIEW_APPLIED",
        `${name} has already landed, as changeset ${shortId(receipt!.changesetId!)}, and a view lands once.`,
        hints.refreshAfterLanding(),
      );
  }
}

/** A view that has landed can be refreshed too, until it expires or is revoked. */
export const requireRefreshable = (view: ViewRecord, now = ""): Contract =>
  requireOpen(
    view.state === "applied" && !view.revokedBy ? { contract: view.contract, state: "open" } : view,
    now,
  );

/** A successor keeps its scope, but sees nothing that the policy hides today. */
export function successorScope({ scope }: Contract, policyHidden: string[]): ScopeRules {
  const { policyHidden: _earlier, ...rules } = scope;
  return policyHidden.length > 0 ? { ...rules, policyHidden } : rules;
}

/** The paths that a grant adds. */
export type Widening = Pick<ScopeRules, "read" | "write">;

/** A scope that allows all that `rules` did, and the granted paths. A path that is allowed already is not added. */
export function widenedScope(rules: ScopeRules, granted: Widening): ScopeRules {
  const literal = ({ read, write }: Widening): Scope =>
    new Scope({ read, write, readGlob: [], writeGlob: [], hide: [] });
  const before = literal(rules);
  // A read-only path inside a writable one was set apart on purpose, so it stays so until it is named itself.
  const isSetApart = (path: string): boolean => path !== "." && before.canWriteIn(parentOf(path));
  const named = new Set(granted.write);
  const covered = literal({ read: [], write: granted.write });
  const read = rules.read.filter(
    (path) => !named.has(path) && (isSetApart(path) || !covered.canWriteIn(fromContractPath(path))),
  );
  const kept = literal({ read, write: rules.write });
  const write = [...rules.write, ...granted.write.filter((path) => !kept.canWriteIn(fromContractPath(path)))];
  const shown = literal({ read, write });
  read.push(...granted.read.filter((path) => !shown.shows(fromContractPath(path))));
  return { ...rules, read: read.sort(comparePaths), write: write.sort(comparePaths) };
}
