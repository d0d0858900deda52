import { rethrowBug } from "../../base/errors.js";
import { advanceCheckout } from "../../checkout/advance.js";
import { method } from "../../context/method.js";
import { checkoutFields } from "../../context/signing.js";
import { followAllLanded } from "../../ledger/branches.js";
import { protectedRef } from "../../ledger/state.js";
import { asWriter } from "../../ledger/writer.js";
import { skippedCheckNotes } from "../checks/skips.js";
import { audit as runAudit } from "./audit.js";
import { upstreamReport } from "./branches.js";

/** Reports whatever is not as the ledger says. It changes nothing and needs no key. */
export const audit = method({
  summary: "Report whatever is not as the ledger says",
  options: "NoneOptions",
  result: "DbAuditResult",
  access: "reads",
  tool: { name: "audit", effect: "reads", advice: "It changes nothing." },
  run: async ({ ledger }) => ({
    findings: await runAudit(ledger),
    // A ledger that cannot be read is among the findings.
    notes: (await skippedCheckNotes(ledger).catch(rethrowBug)) ?? [],
    upstream:
      (await ledger
        .read()
        .then((snapshot) => upstreamReport(ledger.repo, snapshot))
        .catch(rethrowBug)) || undefined,
  }),
});

/** Checks versions, ledger, key, hooks, sandbox, index and locks. It changes nothing. */
export const doctor = method({
  summary: "Check that this machine and this clone are set up",
  options: "NoneOptions",
  result: "DoctorResult",
  access: "reads",
  run: async (context) => (await import("./doctor.js")).diagnose(context),
});

export const checkout = method({
  summary: "Move your checkout up to what has landed",
  options: "DbCheckoutOptions",
  result: "DbCheckoutResult",
  access: "controls",
  run(context, { merge }) {
    return asWriter(context.ledger, async ({ session, head, state }) => {
      const { trustedCommit } = head.entry;
      const branch = await protectedRef(state);
      const reports = [
        await advanceCheckout(context.repo, session, { branch, to: trustedCommit, merge }),
        ...(await followAllLanded(context.repo, session, state, merge)),
      ];
      const report =
        reports.find(({ reason, backup }) => reason ?? backup) ??
        reports.find((one) => one.state === "updated") ??
        reports[0]!;
      const { merged = [], conflicts = [], backup = null } = report;
      return { trustedCommit, ...checkoutFields(report), merged, conflicts, backup };
    });
  },
});
