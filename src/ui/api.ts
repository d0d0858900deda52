// The library, as far as the page may use it. An action passes on only the options that the page has.
import { resolve } from "node:path";
import { AwbsError, rethrowBug } from "../base/errors.js";
import type { Database } from "../database/database.js";
import { outputLines } from "../features/run-record/log-tail.js";
import type { Actions, Queries } from "./protocol.js";
import { Verifier } from "./verdicts.js";

const LINES_OF_OUTPUT = 200;

type Call<Terms extends [object, object]> = (options: Terms[0]) => Promise<Terms[1]>;

export interface Api {
  /** Each is asked again when the database changes, and otherwise once its answer is `lastsMs` old. */
  queries: { [Name in keyof Queries]: { read: Call<Queries[Name]>; lastsMs: number } };
  actions: { [Name in keyof Actions]: Call<Actions[Name]> };
  /** A cheap value that changes whenever the ledger, a pending changeset, the branch, the hooks or the key does. */
  stamp(): Promise<string>;
}

/** An id is a hash of the changes, so a decision that gives it whole is about exactly what was shown. */
function wholeId(changesetId: string | undefined): string {
  if (changesetId !== undefined && /^[0-9a-f]{64}$/.test(changesetId)) return changesetId;
  throw new AwbsError("E_USAGE", "A decision needs the changeset's whole id.", "Reload the page.");
}

export function apiOf(db: Database): Api {
  const verifier = new Verifier(db);
  /** The page's paths start at the top of the repository, wherever the server was started. */
  const fromTop = async (path: string): Promise<string> => resolve((await db.status()).repository!, path);
  const optionalPath = async (path: string | undefined) => (path === undefined ? undefined : fromTop(path));
  return {
    queries: {
      status: { lastsMs: 1000, read: db.status },
      verdicts: { lastsMs: 0, read: async () => ({ ...verifier.verdicts }) },
      verifyLedger: { lastsMs: 5000, read: () => verifier.verify(false) },
      audit: { lastsMs: 5000, read: () => verifier.audit() },
      listChangesets: { lastsMs: 3000, read: db.listChangesets },
      inspectChangeset: { lastsMs: 2000, read: db.inspectChangeset },
      previewApply: { lastsMs: 2000, read: db.previewApply },
      compareChangeset: { lastsMs: 10_000, read: db.compareChangeset },
      compareFile: { lastsMs: 10_000, read: db.compareFile },
      listViews: { lastsMs: 1000, read: () => db.listViews({ quick: true }) },
      inspectView: { lastsMs: 3000, read: db.inspectView },
      inspectWorkspace: {
        lastsMs: 1500,
        async read({ workspace }) {
          const { changes, violations } = await db.inspectWorkspace({ workspace });
          return { changes, violations };
        },
      },
      runLog: {
        lastsMs: 500,
        async read({ run }) {
          const { output, log } = await db.runLog({ run, tail: LINES_OF_OUTPUT });
          return { output: outputLines(output).join("\n"), log };
        },
      },
      listTasks: { lastsMs: Infinity, read: () => db.listTasks({ all: true }) },
      showTask: { lastsMs: 3000, read: db.showTask },
      log: {
        lastsMs: 10_000,
        read: async (options) => db.log({ ...options, path: await optionalPath(options.path) }),
      },
      find: { lastsMs: Infinity, read: db.find },
      query: { lastsMs: Infinity, read: db.query },
    },
    actions: {
      apply: async ({ changesetId, changesetIds, approve, merge, message }) =>
        changesetIds
          ? db.apply({ changesetIds: changesetIds.map(wholeId), approve, merge })
          : db.apply({ changesetId: wholeId(changesetId), approve, merge, message }),
      rejectChangeset: async ({ changesetId, reason }) =>
        db.rejectChangeset({ changesetId: wholeId(changesetId), reason }),
      commentOnChangeset: async ({ changesetId, message, path, line }) =>
        db.commentOnChangeset({
          changesetId: wholeId(changesetId),
          message,
          path: await optionalPath(path),
          line,
        }),
      runChecks: async ({ changesetId, merge }) => db.runChecks({ changesetId: wholeId(changesetId), merge }),
      grantView: async ({ viewId, read, write }) =>
        db.grantView({
          viewId,
          read: await Promise.all(read.map(fromTop)),
          write: await Promise.all(write.map(fromTop)),
        }),
      async verifyDeeply() {
        await verifier.verify(true).catch(rethrowBug);
        return verifier.verdicts;
      },
    },
    async stamp() {
      const [revision, status] = await Promise.all(
        [db.revision(), db.status().then(({ queue: _, ...rest }) => rest)].map((read) => read.catch(String)),
      );
      return JSON.stringify([revision, status]);
    },
  };
}
