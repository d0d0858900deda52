import { canonicalJson } from "../../base/hash.js";
import { method } from "../../context/method.js";
import { checkoutFields, signedFields, submit } from "../../context/signing.js";
import type { Policy } from "../../format/types.js";
import { resolveUpstream } from "../../remote/upstream.js";
import { followTrusted, takeFetched } from "../follow/upstream.js";
import { refuseNearMisses } from "../view/near-misses.js";
import { policyRequest } from "./request.js";

export const showPolicy = method({
  summary: "Show the rules that the ledger holds",
  options: "NoneOptions",
  result: "PolicyShowResult",
  access: "reads",
  async run({ ledger }) {
    return { policy: await (await ledger.read()).state.file("policy") };
  },
});

/** Changes what the options name and keeps the rest. A change that changes nothing writes no entry. */
export const setPolicy = method({
  summary: "Change the policy, and sign the change into the ledger",
  options: "PolicySetOptions",
  result: "PolicySetResult",
  access: "signs",
  async run(context, options) {
    const { operationId, expect, dryRun, ...change } = options;
    const request = policyRequest(context, change);
    const { objects } = context.repo;
    const { head, state } = await context.ledger.read();
    const [before, tree] = await Promise.all([
      state.file("policy"),
      objects.treeOf(head.entry.trustedCommit),
    ]);
    const { replace, add } = request;
    if (replace.follow !== undefined) {
      const { source, branch } = await resolveUpstream(context.repo, replace.follow);
      Object.assign(replace, { follow: source, protectedBranch: replace.protectedBranch ?? branch });
    }
    for (const name of ["hidden", "readOnly"] as const)
      await refuseNearMisses(
        objects,
        tree,
        [...(replace[name] ?? before[name]), ...(add[name] ?? [])],
        before[name],
      );
    for (const [preset, terms] of Object.entries({ ...replace.presets, ...add.presets }))
      for (const name of ["hide", "readGlob"] as const)
        await refuseNearMisses(objects, tree, terms[name], before.presets[preset]?.[name]);
    const outcome = await submit(context, "policy", request, { operationId, expect, dryRun });
    const policy =
      outcome.operation?.type === "policy" ? outcome.operation.policy : (await showPolicy(context)).policy;
    if (replace.follow !== undefined && !dryRun) {
      const taken = await takeFetched(context, await context.ledger.read(), {});
      outcome.warnings.push(...taken.warnings);
      outcome.trustedCommit = taken.snapshot.head.entry.trustedCommit;
      outcome.checkout = await followTrusted(context.ledger);
    }
    const changed = (Object.keys({ ...before, ...policy }) as (keyof Policy)[]).filter(
      (field) => canonicalJson([policy[field]]) !== canonicalJson([before[field]]),
    );
    return { policy, changed, ...checkoutFields(outcome.checkout), ...signedFields(outcome, options) };
  },
});
