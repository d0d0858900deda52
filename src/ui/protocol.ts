// What the page may ask of the server. Each call is the library method of the same name.
import type * as Format from "../format/types.js";

type None = Record<string, never>;

export interface Calls {
  revision: [None, { revision: string }];
  status: [None, Format.StatusResult];
  listChangesets: [None, Format.ChangesetListResult];
  inspectChangeset: [Format.ChangesetInspectOptions, Format.ChangesetInspectResult];
  compareFile: [Format.ChangesetCompareOptions, Format.ChangesetCompareResult];
  apply: [{ changesetId: string; approve: boolean; message?: string }, Format.ApplyResult];
  rejectChangeset: [{ changesetId: string; reason?: string }, Format.ChangesetRejectResult];
  listViews: [None, Format.ViewListResult];
  inspectView: [Format.ViewInspectOptions, Format.ViewInspectResult];
  log: [Format.LogOptions, Format.LogResult];
  verifyLedger: [{ deep: boolean }, Format.LedgerVerifyResult];
  query: [Format.IndexQueryOptions, Format.IndexQueryResult];
  audit: [None, Format.DbAuditResult];
}

export type Api = { [Name in keyof Calls]: (options: Calls[Name][0]) => Promise<Calls[Name][1]> };
