import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { LEDGER_VERSION, type Contract, type Policy, type ViewRefreshRequest } from "../../format/types.js";
import type { LedgerState } from "../../ledger/state.js";
import { requireRefreshable, requireView, successorScope, widenedScope } from "../../ledger/views.js";
import { defineOperation, type PlanContext } from "../plan.js";
import { branchAfter, branchForLabel, newBranchFor, otherBranch } from "../target.js";

function requireSameHidden({ hidden }: Policy, assumed: readonly string[] = []): void {
  if (canonicalJson(assumed) === canonicalJson(hidden)) return;
  throw new AwbsError(
    "E_CONFLICT",
    "The policy changed while the view was being made.",
    "Run the command again.",
  );
}

const isPromised = async (state: LedgerState, branch: string | undefined): Promise<boolean> =>
  branch !== undefined && (await state.all("open-views")).some((contract) => contract.branch === branch);

const viewCreate = defineOperation({
  schema: "ViewCreateRequest",
  incidental: ["viewId", "baseCommit", "labelIsTaken"],
  async plan({ head, state, time }, { ttlMs, branch: asked, labelIsTaken = false, ...terms }) {
    const policy = await state.file("policy");
    requireSameHidden(policy, terms.scope.policyHidden);
    const isNew = asked === undefined && policy.follow !== undefined;
    const branch = isNew
      ? newBranchFor(terms, labelIsTaken || (await isPromised(state, branchForLabel(terms.label))))
      : otherBranch(policy, asked);
    const contract = {
      ...terms,
      ...(branch !== undefined && { branch }),
      formatVersion: LEDGER_VERSION,
      chainId: head.chainId,
      mode: terms.mode ?? policy.defaultMode,
      isolation: terms.isolation ?? policy.defaultIsolation,
      createdAt: time,
      ...(ttlMs !== undefined && { expiresAt: new Date(Date.parse(time) + ttlMs).toISOString() }),
    } as const;
    return { operation: { type: "view-create", contract } };
  },
});

async function successorOf(
  { state, time }: PlanContext,
  { policyHidden, ...names }: ViewRefreshRequest,
): Promise<Contract> {
  requireSameHidden(await state.file("policy"), policyHidden);
  const view = await requireView(state, names.predecessor);
  const [terms, branch] = [requireRefreshable(view, time), branchAfter(view)];
  return {
    ...terms,
    ...(branch !== undefined && { branch }),
    ...names,
    formatVersion: LEDGER_VERSION,
    scope: successorScope(terms, policyHidden),
    createdAt: time,
  };
}

const viewRefresh = defineOperation({
  schema: "ViewRefreshRequest",
  incidental: ["viewId", "baseCommit", "policyHidden"],
  plan: async (context, request) => ({
    operation: { type: "view-refresh", contract: await successorOf(context, request) },
  }),
});

const viewGrant = defineOperation({
  schema: "ViewGrantRequest",
  incidental: ["viewId", "baseCommit", "policyHidden"],
  async plan(context, { read, write, ...request }) {
    const successor = await successorOf(context, request);
    const contract = { ...successor, scope: widenedScope(successor.scope, { read, write }) };
    return { operation: { type: "view-grant", contract } };
  },
});

const viewRevoke = defineOperation({
  schema: "ViewRevokeRequest",
  async plan({ state }, params) {
    const view = await requireView(state, params.viewId);
    const replay = view.state === "revoked" ? view.receipt : view.revokedBy;
    return replay ? { replay } : { operation: { type: "view-revoke", ...params } };
  },
});

export const operations = {
  "view-create": viewCreate,
  "view-refresh": viewRefresh,
  "view-grant": viewGrant,
  "view-revoke": viewRevoke,
};
