// All of a refresh that comes before its signature. Nothing here changes the workspace.
import { allFinished } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { listSome, printable, shellWord } from "../../base/text.js";
import { describeChanges } from "../../rules/changes.js";
import {
  FORMAT_VERSION,
  type Contract,
  type RefreshJournal,
  type RefreshReport,
  type ViewRefreshOptions,
  type WorkspaceRecord,
} from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import { diffCommits, type FileEdit } from "../../git/tree-walk.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";
import { Scope } from "../../scope/scope.js";
import { baselineOf, readEdits } from "../../workspace/edits.js";
import { CATCH_UP, outdatedPaths } from "../../workspace/old-files.js";
import { project } from "../../workspace/projection.js";
import { refreshParts } from "./finish.js";
import { stageOwnRepository } from "./own-repository.js";
import { planRefresh } from "./plan.js";
import { stageFiles } from "./stage.js";
import type { Workspace } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { beginRefresh } from "./journal.js";
import { requireWholeHistory } from "../../workspace/history.js";
import { writeSubmodules } from "../../workspace/submodules.js";
import { planSubmodules } from "./submodules.js";
import { landedOn } from "../../ledger/entry.js";

export async function prepareRefresh(
  context: Context,
  snapshot: Snapshot,
  { record, view }: Workspace,
  { viewId, baseCommit, scope }: Pick<Contract, "viewId" | "baseCommit" | "scope">,
  { merge, dryRun }: Pick<ViewRefreshOptions, "merge" | "dryRun">,
): Promise<{ journal: RefreshJournal; entries: IndexEntry[] } & Pick<RefreshReport, "changes" | "merged">> {
  const { repo, registry } = context;
  const { contract } = view;
  const batch = repo.objects.batch();
  const tree = await batch.treeOf(baseCommit);
  const [baseline, landed, projection] = await allFinished([
    baselineOf(repo, registry, contract),
    landedEdits(context, snapshot, view),
    project(batch, tree, new Scope(scope)),
    refuseOldFiles(context, { record, view }),
  ]);
  const plan = await planRefresh({
    record,
    baseline,
    landed,
    files: projection.files,
    look: (part) => readEdits(repo, registry, { record, contract, store: false, part }),
  });
  const { incoming, overlaps, entries } = plan;
  if (record.history) await requireWholeHistory(repo, baseCommit, new Scope(scope), cannotKeepHistory);
  const submodules = await planSubmodules(repo, record, contract, { tree, scope });
  const displaced = [...plan.displaced, ...submodules.leaving];
  if (overlaps.length > 0 && !merge)
    throw bothChanged(
      record,
      overlaps.map(({ path }) => path),
    );

  return repo.withScratch(async (draft) => {
    const parts = refreshParts(draft);
    const uncollected = record.uncollected.filter((path) => !displaced.includes(path));
    const [{ steps, conflicts, merged }, own] = await allFinished([
      stageFiles(repo, parts.files, { root: record.path, tree, projection }, plan),
      record.git !== "none" &&
        stageOwnRepository(repo, parts.git, {
          record: { ...record, uncollected },
          earlier: { contract, files: baseline, hasLanded: view.state === "applied" },
          baseCommit,
          projection,
          batch,
          time: context.now(),
        }),
      !record.mounted &&
        writeSubmodules(repo, submodules.arriving, new Scope(scope), { directory: parts.submodules }),
    ]);
    const journal: RefreshJournal = {
      formatVersion: FORMAT_VERSION,
      viewId,
      ...(own || { tree: projection.tree }),
      displaced,
      submodules: submodules.arriving.map(({ path }) => path),
      steps,
      conflicts,
    };
    if (!dryRun) await beginRefresh(context, record, draft, journal);
    return { journal, entries, changes: describeChanges(incoming), merged };
  });
}

/** What an applied view landed, at the paths that its workspace had it. */
async function landedEdits(
  { repo }: Context,
  { head, state }: Snapshot,
  view: ViewRecord,
): Promise<FileEdit[]> {
  if (view.state !== "applied") return [];
  const { changesetId, branch, entryHash } = view.receipt;
  // Only the entry says where a mapped file came from, and a branch's commit may be gone.
  if (branch || (await state.get("changesets", changesetId!))?.map) {
    for await (const { hash, entry } of entriesBackFrom(repo, head)) {
      if (hash === entryHash && entry.operation.type === "apply")
        return entry.operation.changes.map(({ path, source, after }) => ({ path: source ?? path, after }));
    }
  }
  return diffCommits(repo.objects, landedOn(view.receipt), view.receipt.trustedCommit);
}

/** Once a refresh has moved the agent's branch on, its old files could no longer be told from edits. */
async function refuseOldFiles({ repo, registry }: Context, { record, view }: Workspace): Promise<void> {
  const outdated = await outdatedPaths(repo, record, view.contract.baseCommit);
  if (outdated.size === 0) return;
  const { edits } = await readEdits(repo, registry, { record, contract: view.contract, store: false });
  const paths = edits.map(({ path }) => path).filter((path) => outdated.has(path));
  if (paths.length === 0) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `${printable(record.path)} is on a commit older than its view, and holds old versions of ${listSome(paths)}.`,
    `Commit any work there and run \`${CATCH_UP}\`; then refresh again.`,
  );
}

const cannotKeepHistory =
  "This workspace cannot be refreshed. Apply its work as it is, or collect it and start a view without --history from it, with `--from CHANGESET`.";

const bothChanged = ({ path }: WorkspaceRecord, paths: readonly string[]): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `Both the workspace and the trusted commit changed ${listSome(paths)}. Nothing was refreshed.`,
    `\`git awbs view refresh --merge --workspace ${printable(shellWord(path))}\` merges them in the workspace.`,
    { conflicts: paths.map((conflict) => ({ path: conflict })) },
  );
