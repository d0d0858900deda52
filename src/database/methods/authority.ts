import { asWriter } from "../../authority/writer.js";
import { AwbsError } from "../../base/errors.js";
import { allowedSignersLine } from "../../crypto/signature.js";
import type {
  AuthorityKeyExportResult,
  AuthorityRepairMirrorsResult,
  AuthorityVerifyResult,
} from "../../format/types.js";
import { auditMirrors } from "../../guard/audit.js";
import { repairMirrors as repair } from "../../ledger/commit-point.js";
import { method } from "../method.js";
import { chainReport } from "../reports.js";
import { authorityState } from "../signing.js";

/** Checks the ledger, its mirrors and whether a key is at hand. It repairs nothing. */
export const verifyAuthority = method("NoneOptions", async (context): Promise<AuthorityVerifyResult> => {
  const { repo, ledger } = context;
  const snapshot = ledger.at(await ledger.verify());
  return {
    ...chainReport(snapshot.head),
    authority: await authorityState(context, snapshot),
    findings: await auditMirrors(repo, snapshot),
  };
});

/** Puts every mirror ref back to what the ledger says. It needs no key. */
export const repairMirrors = method(
  "NoneOptions",
  async ({ repo, ledger }): Promise<AuthorityRepairMirrorsResult> => {
    return { repaired: await asWriter(ledger, ({ session, head }) => repair(repo, session, head)) };
  },
);

/** The chain's public keys, in the form that `git verify-commit` reads. */
export const exportKey = method(
  "AuthorityKeyExportOptions",
  async ({ ledger }, { allowedSigners }): Promise<AuthorityKeyExportResult> => {
    if (!allowedSigners)
      throw new AwbsError(
        "E_USAGE",
        "Say what to export.",
        "Run `git awbs authority key export --allowed-signers`.",
      );
    const ring = await (await ledger.read()).state.file("keys");
    return { allowedSigners: ring.map(({ publicKey }) => `${allowedSignersLine(publicKey)}\n`).join("") };
  },
);
