import type { KeyAddOperation, KeyRevokeOperation } from "../../format/types.js";
import { keysAfter } from "../../ledger/keys.js";
import { defineOperation, type Plan, type PlanContext } from "../plan.js";

/** Refuses here what the state would refuse later, so that a dry run does too. */
async function checked(
  { state, head }: PlanContext,
  operation: KeyAddOperation | KeyRevokeOperation,
): Promise<Plan> {
  keysAfter(await state.file("keys"), { ...head.entry, operation });
  return { operation };
}

const keyAdd = defineOperation({
  schema: "KeyAddRequest",
  plan: (context, params) => checked(context, { type: "key-add", ...params }),
});

const keyRevoke = defineOperation({
  schema: "KeyRevokeRequest",
  plan: (context, params) => checked(context, { type: "key-revoke", ...params }),
});

const keyRotate = defineOperation({
  schema: "KeyRotateRequest",
  async plan({ state, signer, dryRun }, params) {
    const current = await signer();
    if (dryRun) return {};
    const label =
      params.label ?? (await state.file("keys")).find((key) => key.publicKey === current.publicKey)?.label;
    // The new key is on disk before the entry that needs it exists.
    return { operation: { type: "key-rotate", publicKey: await current.makeSuccessor(), label } };
  },
});

export const operations = { "key-add": keyAdd, "key-revoke": keyRevoke, "key-rotate": keyRotate };
