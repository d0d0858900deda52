// The last result of each check of the ledger. A failure stays until a check that looks as deep has passed.
import { toAwbsError } from "../base/errors.js";
import type { Database } from "../database/database.js";
import type { DbAuditResult, LedgerVerifyResult } from "../format/types.js";
import type { Verdict, Verdicts } from "./protocol.js";

const BROKEN_LEDGER = /^E_(LEDGER_INVALID|LEDGER_REWOUND|UNKNOWN_CHAIN)$/;

export class Verifier {
  readonly verdicts: Verdicts = {};

  constructor(private readonly db: Database) {}

  async verify(deep: boolean): Promise<LedgerVerifyResult> {
    const time = new Date().toISOString();
    try {
      const result = await this.db.verifyLedger({ deep });
      const verified = { chainId: result.chainId, entries: result.entries };
      for (const depth of deep ? (["links", "objects", "deep"] as const) : (["links"] as const))
        this.record(depth, { time, verified });
      return result;
    } catch (error) {
      this.record(deep ? "deep" : "links", { time, failure: toAwbsError(error).toJSON() });
      throw error;
    }
  }

  async audit(): Promise<DbAuditResult & { time: string }> {
    const time = new Date().toISOString();
    const result = await this.db.audit();
    const broken = result.findings.find(({ code }) => BROKEN_LEDGER.test(code));
    const damaged = result.findings.find(({ code }) => code === "OBJECT_DAMAGED");
    // An audit that meets a broken ledger looks at no object.
    if (broken) this.record("links", { time, failure: broken });
    else this.record("objects", { time, failure: damaged });
    return { ...result, time };
  }

  /** A slow check must not overrule one that started after it, and a pass does not outlive a later failure. */
  private record(depth: keyof Verdicts, verdict: Verdict): void {
    if (verdict.time < (this.verdicts[depth]?.time ?? "")) return;
    this.verdicts[depth] = verdict;
    if (verdict.failure && this.verdicts.deep?.verified) delete this.verdicts.deep;
  }
}
