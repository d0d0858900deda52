import type { ScopeRequest, ScopeRules, StatusResult, WorkspaceRecord } from "../../format/types.js";
import type { LedgerState } from "../../ledger/state.js";
import { fromContractPath, Scope } from "../../scope/scope.js";
import type { Registry } from "../../workspace/registry.js";

/** What the workspace's agent has asked for, without the paths that its view has by now. */
export function openRequests(record: WorkspaceRecord | undefined, rules: ScopeRules): ScopeRequest[] {
  if (!record?.requests) return [];
  const scope = new Scope(rules);
  return record.requests
    .map((request) => ({
      ...request,
      read: request.read.filter((path) => !scope.shows(fromContractPath(path))),
      write: request.write.filter((path) => !scope.canWrite(fromContractPath(path))),
    }))
    .filter(({ read, write }) => read.length + write.length > 0);
}

/** The field of a view's report, which is there only while something is asked for. */
export function requestsField(
  record: WorkspaceRecord | undefined,
  rules: ScopeRules,
): { requests?: ScopeRequest[] } {
  const requests = openRequests(record, rules);
  return requests.length > 0 ? { requests } : {};
}

/** The field of the controller's status. */
export async function allRequests(
  registry: Registry,
  state: LedgerState,
): Promise<Pick<StatusResult, "requests">> {
  const found: NonNullable<StatusResult["requests"]> = [];
  for (const record of registry.all().filter(({ requests }) => requests?.length)) {
    const view = await state.view(record.viewId);
    const requests = view && view.state !== "revoked" ? openRequests(record, view.contract.scope) : [];
    if (requests.length > 0) found.push({ viewId: record.viewId, requests });
  }
  return found.length > 0 ? { requests: found } : {};
}
