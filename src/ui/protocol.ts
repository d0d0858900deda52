// What the page may ask of the server. A name is that of a library method, unless a comment says otherwise.
import type * as Format from "../format/types.js";

type None = Record<string, never>;

/** How a check of the ledger last ended. */
export interface Verdict {
  time: string;
  failure?: Format.ErrorReport;
  verified?: { chainId: string; entries: number };
}

/** `links` checks links and signatures, `objects` rehashes the trusted files, and `deep` does both and replays. */
export type Verdicts = Partial<Record<"links" | "objects" | "deep", Verdict>>;

/** What the page can watch. */
export interface Queries {
  status: [None, Format.StatusResult];
  /** Remembered by the server. */
  verdicts: [None, Verdicts];
  verifyLedger: [None, Format.LedgerVerifyResult];
  audit: [None, Format.DbAuditResult & { time: string }];
  listChangesets: [None, Format.ChangesetListResult];
  inspectChangeset: [Format.ChangesetInspectOptions, Format.ChangesetInspectResult];
  previewApply: [Format.ChangesetInspectOptions, Format.ApplyPreviewResult];
  compareChangeset: [Format.ChangesetFilesOptions, Format.ChangesetFilesResult];
  compareFile: [Format.ChangesetCompareOptions, Format.ChangesetCompareResult];
  listViews: [None, Format.ViewListResult];
  inspectView: [Format.ViewInspectOptions, Format.ViewInspectResult];
  inspectWorkspace: [{ workspace: string }, Pick<Format.WorkspaceInspectResult, "changes" | "violations">];
  runLog: [{ run: string }, { output: string; log: string }];
  listTasks: [None, Format.TaskListResult];
  showTask: [Format.TaskShowOptions, Format.TaskShowResult];
  log: [Format.LogOptions, Format.LogResult];
  find: [Format.IndexFindOptions, Format.IndexFindResult];
  query: [Format.IndexQueryOptions, Format.IndexQueryResult];
}

export interface Actions {
  apply: [
    Pick<Format.ApplyOptions, "changesetId" | "changesetIds" | "approve" | "merge" | "message">,
    Format.ApplyResult,
  ];
  rejectChangeset: [{ changesetId: string; reason?: string }, Format.ChangesetRejectResult];
  commentOnChangeset: [Format.ChangesetCommentOptions, Format.ChangesetCommentResult];
  runChecks: [{ changesetId: string; merge: boolean }, Format.CheckRunResult];
  grantView: [{ viewId: string; read: string[]; write: string[] }, Format.ViewGrantResult];
  /** `verifyLedger` with `deep`. */
  verifyDeeply: [None, Verdicts];
}

export type Answer<Result = unknown> =
  { result: Result; error?: undefined } | { error: Format.ErrorReport; result?: undefined };

/** A query that the page shows, with the hash of the answer that it has. */
export interface Watched {
  name: keyof Queries;
  options: object;
  hash?: string;
}

/** For each watched query in order: its answer, if that is not the one that the page has. */
export interface Updates {
  updates: ({ hash: string; answer: Answer } | null)[];
}

/** The server answers a watch within this time even if nothing has changed, so the page can tell when it is away. */
export const HEARTBEAT_MS = 2000;
