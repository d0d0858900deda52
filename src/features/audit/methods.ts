import { asWriter } from "../../authority/writer.js";
import { advanceCheckout } from "../../checkout/advance.js";
import type { DbAuditResult, DbCheckoutResult, DoctorResult } from "../../format/types.js";
import { audit as runAudit } from "./audit.js";
import { protectedRef } from "../../ledger/state.js";
import { method } from "../../context/method.js";
import { checkoutFields, requireController } from "../../context/signing.js";

/** Reports whatever is not as the ledger says. It changes nothing and needs no key. */
export const audit = method("NoneOptions", async ({ ledger }): Promise<DbAuditResult> => ({
  findings: await runAudit(ledger),
}));

/** Checks versions, ledger, key, hooks, sandbox, index and locks. It changes nothing. */
export const doctor = method("NoneOptions", async (context): Promise<DoctorResult> =>
  (await import("./doctor.js")).diagnose(context),
);

/** Moves the protected branch and its work tree up to the trusted commit, if that loses nothing. */
export const checkout = method("DbCheckoutOptions", (context, { merge }): Promise<DbCheckoutResult> => {
  requireController(context);
  return asWriter(context.ledger, async ({ session, head, state }) => {
    const { trustedCommit } = head.entry;
    const report = await advanceCheckout(context.repo, session, {
      branch: await protectedRef(state),
      to: trustedCommit,
      merge,
    });
    const { merged = [], conflicts = [], backup = null } = report;
    return { trustedCommit, ...checkoutFields(report), merged, conflicts, backup };
  });
});
