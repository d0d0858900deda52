// Finds a run by a view id, a changeset id or a label, and says how it stands.
import { AwbsError, catching } from "../../base/errors.js";
import { notFound, shortId } from "../../base/ids.js";
import { listSome, printable } from "../../base/text.js";
import { findChangeset, resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import type { SavedRun, WorkspaceRecord } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { LedgerState } from "../../ledger/state.js";
import { resolveViewId } from "../../ledger/views.js";
import { lineageOf } from "../../ledger/views.js";
import { allRuns, readRun } from "../run-record/saved-run.js";

export interface FoundRun {
  saved: SavedRun;
  /** Absent once the run has landed, expired or been discarded. */
  record: WorkspaceRecord | undefined;
}

export const workspaceOfRun = ({ registry }: Context, runId: string): WorkspaceRecord | undefined =>
  registry.all().find((record) => record.runId === runId && !record.removing);

export async function findRun(context: Context, name: string): Promise<FoundRun> {
  const { state } = await context.ledger.read();
  const saved =
    keptUnderLabel(context, name) ?? (await namedById(context, state, name)) ?? lastUnderLabel(context, name);
  if (!saved) throw notFound("run", name, hints.list("openViews"));
  return { saved, record: workspaceOfRun(context, saved.runId) };
}

function keptUnderLabel(context: Context, label: string): SavedRun | undefined {
  const runs = context.registry
    .all()
    .flatMap(({ runId }) => (runId && readRun(context, runId)) || [])
    .filter(({ options }) => options.label === label);
  if (runs.length < 2) return runs[0];
  throw new AwbsError(
    "E_AMBIGUOUS_ID",
    `More than one run has the label "${printable(label)}": ${listSome(runs.map(({ runId }) => shortId(runId)))}.`,
    hints.pickOneRun(),
  );
}

const lastUnderLabel = (context: Context, label: string): SavedRun | undefined =>
  allRuns(context)
    .filter(({ options }) => options.label === label)
    .sort((left, right) => right.startedAt.localeCompare(left.startedAt))[0];

async function namedById(
  context: Context,
  state: LedgerState,
  prefix: string,
): Promise<SavedRun | undefined> {
  if (!/^[0-9a-f-]+$/i.test(prefix)) return undefined;
  const lookups = [resolveViewId(state, prefix), viewOfChangeset(context, state, prefix)];
  const answers = await Promise.all(lookups.map((lookup) => catching(lookup, "E_NOT_FOUND")));
  const [viewId, another] = new Set(answers.filter((answer) => typeof answer === "string"));
  if (another)
    throw new AwbsError(
      "E_AMBIGUOUS_ID",
      `Both a view and a changeset start with ${prefix}.`,
      "Give more of the id.",
    );
  const runId = viewId && (await lineageOf(state, viewId)).at(-1)?.contract.viewId;
  if (!runId) return undefined;
  const saved = readRun(context, runId);
  if (saved) return saved;
  throw new AwbsError(
    "E_NOT_FOUND",
    `This clone has no record of a run in view ${shortId(viewId)}.`,
    hints.runFromChangeset(),
  );
}

async function viewOfChangeset(
  { repo }: Context,
  state: LedgerState,
  prefix: string,
): Promise<string | undefined> {
  const changesetId = await resolveChangesetId(repo, state, prefix);
  const settled = await state.get("changesets", changesetId);
  return settled ? settled.receipt.viewId : (await findChangeset(repo, changesetId))?.manifest.viewId;
}

/** A run has died if its process ended before its command had. */
export async function stateOfRun(
  context: Context,
  { saved, record }: FoundRun,
): Promise<"going" | "ended" | "died"> {
  if (record && (await context.registry.isAtWork(record, "runner"))) return "going";
  // It may have ended since the caller read its record.
  return (saved.ended ?? readRun(context, saved.runId)?.ended) ? "ended" : "died";
}
