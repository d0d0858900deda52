import { AwbsError } from "../base/errors.js";
import type { Database } from "../database/database.js";
import type { Api } from "./protocol.js";

/** An id is a hash of the changes, so a decision that gives it whole is about exactly what was shown. */
function wholeId(changesetId: string): string {
  if (/^[0-9a-f]{64}$/.test(changesetId)) return changesetId;
  throw new AwbsError("E_USAGE", "A decision needs the changeset's whole id.", "Reload the page.");
}

/** Calls that change something pass on only the options that the page has. */
export const apiOf = (db: Database): Api => ({
  revision: db.revision,
  status: db.status,
  listChangesets: db.listChangesets,
  inspectChangeset: db.inspectChangeset,
  compareFile: db.compareFile,
  apply: ({ changesetId, approve, message }) =>
    db.apply({ changesetId: wholeId(changesetId), approve, message }),
  rejectChangeset: ({ changesetId, reason }) =>
    db.rejectChangeset({ changesetId: wholeId(changesetId), reason }),
  listViews: db.listViews,
  inspectView: db.inspectView,
  log: db.log,
  verifyLedger: ({ deep }) => db.verifyLedger({ deep }),
  query: db.query,
  audit: db.audit,
});
