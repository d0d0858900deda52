import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { FORMAT_VERSION } from "../../format/types.js";
import { requireView } from "../../ledger/views.js";
import { defineOperation } from "../plan.js";

const viewCreate = defineOperation({
  schema: "ViewCreateRequest",
  incidental: ["viewId", "baseCommit"],
  async plan({ head, state, time }, { ttlMs, ...terms }) {
    const policy = await state.file("policy");
    if (canonicalJson(terms.scope.policyHidden ?? []) !== canonicalJson(policy.hidden)) {
      throw new AwbsError(
        "E_CONFLICT",
        "The policy changed while the view was being made.",
        "Run the command again.",
      );
    }
    const contract = {
      ...terms,
      formatVersion: FORMAT_VERSION,
      chainId: head.chainId,
      mode: terms.mode ?? policy.defaultMode,
      isolation: terms.isolation ?? policy.defaultIsolation,
      createdAt: time,
      ...(ttlMs !== undefined && { expiresAt: new Date(Date.parse(time) + ttlMs).toISOString() }),
    } as const;
    return { operation: { type: "view-create", contract } };
  },
});

const viewRevoke = defineOperation({
  schema: "ViewRevokeRequest",
  async plan({ state }, params) {
    const view = await requireView(state, params.viewId);
    return view.state === "revoked"
      ? { replay: view.receipt }
      : { operation: { type: "view-revoke", ...params } };
  },
});

export const operations = { "view-create": viewCreate, "view-revoke": viewRevoke };
