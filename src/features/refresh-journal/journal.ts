// A workspace has one refresh at a time. Its journal outlives the process, so that a signed one is never left half done.
import { AwbsError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { manifestOf } from "../../context/manifest.js";
import { readRecordFile, writeRecordFile } from "../../format/record-file.js";
import type { RefreshJournal, WorkspaceRecord } from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import * as hints from "../../hints/index.js";
import { move, remove } from "../../system/files.js";
import { isAlive, startBeating, stopBeating } from "../../system/heartbeat.js";
import { processName } from "../../system/process-identity.js";
import { liveFiles } from "../run-record/live-files.js";
import { finishRefresh, refreshParts } from "./finish.js";

const journalFile = ({ registry }: Context, { viewId }: WorkspaceRecord): string =>
  refreshParts(registry.refreshDirectory(viewId)).journal;

const readJournal = (context: Context, record: WorkspaceRecord): RefreshJournal | undefined =>
  readRecordFile("RefreshJournal", journalFile(context, record), hints.startOverInNewView());

/** Under the write lock: refuses if another command has begun to refresh or remove the workspace since `record` was read. */
export async function requireUnclaimed(context: Context, record: WorkspaceRecord): Promise<void> {
  const current = context.registry.filedAt(record.path);
  const other = record.removing ? undefined : readJournal(context, record);
  const isRefreshing =
    other &&
    ((other.owner && (await isAlive(other.owner, journalFile(context, record)))) ||
      (await (await context.ledger.read()).state.view(other.viewId)));
  if (!isRefreshing && current?.viewId === record.viewId && current.removing === record.removing) return;
  throw new AwbsError(
    "E_LOCKED",
    `Another command is refreshing or removing ${printable(record.path)}.`,
    "Run the command again once it has finished.",
  );
}

/** Makes the prepared `draft` the workspace's refresh. */
export function beginRefresh(
  context: Context,
  record: WorkspaceRecord,
  draft: string,
  journal: RefreshJournal,
): Promise<void> {
  const { repo, registry } = context;
  writeRecordFile(refreshParts(draft).journal, { ...journal, owner: processName() });
  return repo.writeLock.hold(async () => {
    await requireUnclaimed(context, record);
    remove(registry.refreshDirectory(record.viewId));
    move(draft, registry.refreshDirectory(record.viewId));
    startBeating(journalFile(context, record));
  });
}

/** The journal stays: a remote authority may have signed although its answer was lost. */
export function releaseRefresh(context: Context, record: WorkspaceRecord, journal: RefreshJournal): void {
  stopBeating(journalFile(context, record));
  if (readJournal(context, record)?.viewId === journal.viewId)
    writeRecordFile(journalFile(context, record), journal);
}

/** The workspace's record, after carrying out its refresh if the ledger has that. */
export function finishSignedRefresh(
  context: Context,
  record: WorkspaceRecord,
  planned?: { viewId: string; entries: IndexEntry[] },
): Promise<WorkspaceRecord> {
  const { repo, registry, ledger } = context;
  return repo.writeLock.hold(async () => {
    const current = registry.filedAt(record.path) ?? record;
    const journal = readJournal(context, current);
    const contract = journal && (await (await ledger.read()).state.view(journal.viewId))?.contract;
    if (!contract) return current;
    stopBeating(journalFile(context, current));
    return finishRefresh(repo, registry, current, {
      contract,
      manifest: manifestOf(context, contract),
      journal,
      entries: planned?.viewId === contract.viewId ? planned.entries : undefined,
      live: liveFiles(context, current),
    });
  });
}
