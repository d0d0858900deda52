import { method } from "../../context/method.js";
import { chainReport } from "../../context/reports.js";
import { requireSessionToken } from "../../context/session.js";
import { authorityState } from "../../context/signing.js";
import { repairMirrors as repair } from "../../ledger/commit-point.js";
import { asWriter } from "../../ledger/writer.js";
import { auditMirrors } from "../audit/audit.js";

/** Checks the ledger, its mirrors and whether a key is at hand. It repairs nothing. */
export const verifyAuthority = method({
  summary: "Check the ledger, its mirrors and the key",
  options: "NoneOptions",
  result: "AuthorityVerifyResult",
  access: "reads",
  async run(context) {
    const { repo, ledger } = context;
    const snapshot = ledger.at(await ledger.verify());
    return {
      ...chainReport(snapshot.head),
      authority: await authorityState(context, snapshot),
      findings: await auditMirrors(repo, snapshot),
    };
  },
});

/** Puts every mirror ref back to what the ledger says. It needs no key. */
export const repairMirrors = method({
  summary: "Restore the refs and notes that repeat the ledger",
  options: "NoneOptions",
  result: "AuthorityRepairMirrorsResult",
  access: "signs",
  async run(context) {
    const { repo, ledger } = context;
    await requireSessionToken(context);
    return { repaired: await asWriter(ledger, ({ session, head }) => repair(repo, session, head)) };
  },
});
