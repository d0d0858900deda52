// A refresh is prepared outside the workspace, then signed, then carried out. The signature decides: without it
// the workspace is untouched, and with it whichever command next opens the workspace finishes the job.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { allFinished } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { canonicalJson, sha256 } from "../base/hash.js";
import { listSome, printable, shellWord } from "../base/text.js";
import { describeChanges } from "../changeset/changes.js";
import {
  FORMAT_VERSION,
  type Contract,
  type Outcome,
  type RefreshJournal,
  type ViewRefreshOptions,
  type ViewRefreshResult,
  type WorkspaceRecord,
} from "../format/types.js";
import { encodeIndex } from "../git/index-file.js";
import { diffCommits, type FileEdit } from "../git/tree-walk.js";
import { entriesBackFrom } from "../ledger/chain.js";
import type { Snapshot } from "../ledger/ledger.js";
import type { ViewRecord } from "../ledger/state.js";
import { requireRefreshable, successorScope } from "../ledger/views.js";
import { Scope } from "../scope/scope.js";
import { conflictViolation, unresolved } from "../workspace/conflicts.js";
import { readEdits } from "../workspace/edits.js";
import { commandUnderWay } from "../workspace/own-branch.js";
import { writeOwnRepository } from "../workspace/own-repository.js";
import { project } from "../workspace/projection.js";
import { refreshParts } from "../workspace/refresh-finish.js";
import { planRefresh } from "../workspace/refresh-plan.js";
import { stageFiles } from "../workspace/refresh-stage.js";
import { findWorkspace } from "./collecting.js";
import type { Context } from "./context.js";
import { beginRefresh, finishSignedRefresh, releaseRefresh } from "./refresh-journal.js";
import { signedFields, submit } from "./signing.js";

type Options = Pick<ViewRefreshOptions, "merge" | "operationId" | "expect" | "dryRun">;

export async function refreshWorkspace(
  context: Context,
  snapshot: Snapshot,
  workspace: string,
  options: Options,
): Promise<ViewRefreshResult> {
  const { repo, registry } = context;
  const { head, state } = snapshot;
  const { record, view } = await findWorkspace(context, snapshot, workspace);
  const { contract } = view;
  const baseCommit = head.entry.trustedCommit;
  const { hidden: policyHidden } = await state.file("policy");
  const viewId = randomUUID();
  const sign = (predecessor: string, dryRun = options.dryRun): Promise<Outcome> =>
    submit(
      context,
      "view-refresh",
      { predecessor, viewId, baseCommit, policyHidden },
      { ...options, dryRun },
    );
  const unchanged = (outcome: Outcome, predecessor: string | null): ViewRefreshResult => ({
    viewId: contract.viewId,
    predecessor,
    workspace: record.path,
    baseCommit: contract.baseCommit,
    changes: [],
    merged: [],
    conflicts: unresolved(record.path, record.conflicts).map(conflictViolation),
    ...signedFields(outcome, options),
  });
  const used =
    options.operationId === undefined
      ? undefined
      : await state.get("operations", sha256(options.operationId));
  if (used) {
    const predecessor = (used.receipt.viewId === contract.viewId && contract.predecessor) || contract.viewId;
    return unchanged(await sign(predecessor), predecessor);
  }
  requireRefreshable(view, context.now());
  const scope = successorScope(contract, policyHidden);
  if (
    view.state === "open" &&
    contract.baseCommit === baseCommit &&
    canonicalJson(scope) === canonicalJson(contract.scope)
  )
    return unchanged(
      options.expect === undefined
        ? { receipt: null, trustedCommit: baseCommit, replayed: false, warnings: [] }
        : await sign(contract.viewId, true),
      null,
    );
  requireIdleCopy(record);

  const batch = repo.objects.batch();
  const tree = await batch.treeOf(baseCommit);
  const scannedAt = Date.now();
  const [scan, landed, projection] = await allFinished([
    readEdits(repo, registry, { record, contract, store: false }),
    landedEdits(context, snapshot, view),
    project(batch, tree, new Scope(scope)),
  ]);
  const plan = planRefresh({ record, scan, scannedAt, landed, files: projection.files });
  if (plan.overlaps.length > 0 && !options.merge)
    throw bothChanged(
      record,
      plan.overlaps.map(({ path }) => path),
    );

  const { journal, merged } = await repo.withScratch(async (draft) => {
    const parts = refreshParts(draft);
    const { displaced, entries } = plan;
    const uncollected = record.uncollected.filter((path) => !displaced.includes(path));
    const [{ steps, conflicts, merged }] = await allFinished([
      stageFiles(repo, parts.files, { root: record.path, tree, projection }, plan),
      record.git !== "none" &&
        writeOwnRepository(repo, parts.git, {
          projection,
          batch,
          baseCommit,
          time: context.now(),
          record: { git: record.git, uncollected },
          present: record.git === "standalone" ? await objectsOf(context, contract) : undefined,
        }),
    ]);
    writeFileSync(parts.index, encodeIndex(repo.objects.format, entries), { flush: true });
    const journal: RefreshJournal = {
      formatVersion: FORMAT_VERSION,
      viewId,
      tree: projection.tree,
      displaced,
      steps,
      conflicts,
    };
    if (!options.dryRun) await beginRefresh(context, record, draft, journal);
    return { journal, merged };
  });
  let outcome: Outcome;
  let { conflicts } = journal;
  try {
    outcome = await sign(contract.viewId);
    if (!options.dryRun) conflicts = (await finishSignedRefresh(context, record)).conflicts ?? [];
  } finally {
    await releaseRefresh(context, record, journal);
  }
  return {
    viewId,
    predecessor: contract.viewId,
    workspace: record.path,
    baseCommit,
    changes: describeChanges(plan.incoming),
    merged,
    conflicts: conflicts.map(conflictViolation),
    ...signedFields(outcome, options),
  };
}

/** What an applied view landed, at the paths that its workspace had it. */
async function landedEdits(
  { repo }: Context,
  { head, state }: Snapshot,
  view: ViewRecord,
): Promise<FileEdit[]> {
  if (view.state !== "applied") return [];
  const { changesetId, parentTrustedCommit, trustedCommit, entryHash } = view.receipt;
  // Only the entry says where a mapped file came from.
  if ((await state.get("changesets", changesetId!))?.map) {
    for await (const { hash, entry } of entriesBackFrom(repo, head)) {
      if (hash === entryHash && entry.operation.type === "apply")
        return entry.operation.changes.map(({ path, source, after }) => ({ path: source ?? path, after }));
    }
  }
  return diffCommits(repo.objects, parentTrustedCommit!, trustedCommit);
}

async function objectsOf({ repo }: Context, { baseCommit, scope }: Contract): Promise<Set<string>> {
  const { files, sharedTrees } = await project(
    repo.objects.batch(),
    await repo.objects.treeOf(baseCommit),
    new Scope(scope),
  );
  return new Set([...sharedTrees, ...files.map(({ oid }) => oid)]);
}

function requireIdleCopy({ path, mounted }: WorkspaceRecord): void {
  if (mounted) {
    throw new AwbsError(
      "E_WORKSPACE",
      `${printable(path)} was mounted by \`run\`, and holds only the changed files.`,
      "Collect or apply it as it is, with `--workspace DIR`.",
    );
  }
  const command = commandUnderWay(path);
  if (!command) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `A ${command} is under way in ${printable(path)}.`,
    `Finish it there, or run \`git ${command} --abort\`; then refresh again.`,
  );
}

const bothChanged = ({ path }: WorkspaceRecord, paths: readonly string[]): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `Both the workspace and the trusted commit changed ${listSome(paths)}. Nothing was refreshed.`,
    `\`git awbs view refresh --merge --workspace ${printable(shellWord(path))}\` merges them in the workspace.`,
    { conflicts: paths.map((conflict) => ({ path: conflict })) },
  );
