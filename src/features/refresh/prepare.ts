// All of a refresh that comes before its signature. Nothing here changes the workspace.
import { allFinished } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { onDisk } from "../../base/paths.js";
import { listSome, printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import {
  FORMAT_VERSION,
  type Contract,
  type RefreshJournal,
  type RefreshReport,
  type ViewRefreshOptions,
  type WorkspaceRecord,
} from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { describeChanges } from "../../rules/changes.js";
import { Scope } from "../../scope/scope.js";
import { lstat } from "../../system/files.js";
import { readGitFile, sparsePaths } from "../../workspace/agent-git.js";
import { readEdits } from "../../workspace/edits.js";
import { requireWholeHistory } from "../../workspace/history.js";
import { outdatedPaths } from "../../workspace/old-files.js";
import { writeSubmodules } from "../../workspace/submodules.js";
import { refreshParts } from "../refresh-journal/finish.js";
import { beginRefresh } from "../refresh-journal/journal.js";
import { planMarks, stepsInUpper } from "../refresh-journal/mounted.js";
import { planRefresh, type Overlap } from "../refresh-journal/plan.js";
import { planSubmodules } from "../refresh-journal/submodules.js";
import { liveFiles } from "../run-record/live-files.js";
import type { Workspace } from "../view/collect.js";
import { landedEdits } from "../view/landed-edits.js";
import { compareViews } from "./compared-views.js";
import { stageOwnRepository } from "./own-repository.js";
import { stageFiles } from "./stage.js";

interface Manner extends Pick<ViewRefreshOptions, "merge" | "dryRun"> {
  /** It is a grant on the same commit, so all that comes in was outside the view until now. */
  keepsBase: boolean;
}

export async function prepareRefresh(
  context: Context,
  snapshot: Snapshot,
  { record, view }: Workspace,
  { viewId, baseCommit, scope: rules }: Pick<Contract, "viewId" | "baseCommit" | "scope">,
  { merge, dryRun, keepsBase }: Manner,
): Promise<{ journal: RefreshJournal; entries: IndexEntry[] } & Pick<RefreshReport, "changes" | "merged">> {
  const { repo, registry } = context;
  const { contract } = view;
  const scope = new Scope(rules);
  const tree = await repo.objects.treeOf(baseCommit);
  if (record.history) await requireWholeHistory(repo, baseCommit, scope, cannotKeepHistory);
  const landed = await landedEdits(context, snapshot, view);
  const [views, submodules] = await allFinished([
    compareViews(context, record, [contract, { baseCommit, scope: rules }], landed),
    planSubmodules(repo, record, contract, { tree, scope: rules }),
    refuseOldFiles(context, { record, view }),
    refuseSparseCheckout(context, record),
  ]);
  const { batch, baseline, files, next } = views;
  const plan = await planRefresh({
    record,
    landed,
    baseline,
    files,
    look: (part) => readEdits(repo, registry, { record, contract, store: false, part }),
  });
  if (keepsBase) plan.overlaps = plan.overlaps.filter((overlap) => !isWrittenUnseen(record.path, overlap));
  else if (plan.overlaps.length > 0 && !merge) throw bothChanged(record, plan.overlaps);
  // A running command keeps the layers that it started with.
  const getsNewLayers = !!record.mounted && !liveFiles(context, record);
  if (getsNewLayers) plan.steps = await stepsInUpper(repo, record, { tree, scope: rules }, plan.steps);
  const displaced = [...plan.displaced, ...submodules.leaving];

  return repo.withScratch(async (draft) => {
    const parts = refreshParts(draft);
    const uncollected = record.uncollected.filter((path) => !displaced.includes(path));
    const [{ steps, conflicts, merged }, own] = await allFinished([
      stageFiles(repo, parts.files, { root: record.path, tree, files, attributes: next.attributes }, plan),
      record.git !== "none" &&
        stageOwnRepository(repo, parts.git, {
          record: { ...record, uncollected },
          earlier: { contract, hasLanded: view.state === "applied" },
          baseCommit,
          views,
          getsNewLayers,
          hasFirstIndex: registry.isBaseline(record.viewId, readGitFile(record.path, "index")),
          time: context.now(),
        }),
      !getsNewLayers && writeSubmodules(repo, submodules.arriving, scope, { directory: parts.submodules }),
    ]);
    const gone = [...plan.incoming, ...landed].flatMap(({ path, after }) => (after ? [] : path));
    const journal: RefreshJournal = {
      formatVersion: FORMAT_VERSION,
      viewId,
      ...(own || { tree: next.tree }),
      displaced,
      submodules: submodules.arriving.map(({ path }) => path),
      steps,
      conflicts,
      ...(record.mounted && { upper: await planMarks(batch, record, next.tree, steps, gone) }),
    };
    if (!dryRun) await beginRefresh(context, record, draft, journal);
    return { journal, entries: plan.entries, changes: describeChanges(plan.incoming), merged };
  });
}

/** A file that the agent wrote where it could not see was a violation. The grant makes it an edit, and no conflict. */
const isWrittenUnseen = (root: string, { path, blocker }: Overlap): boolean =>
  blocker === path && lstat(onDisk(root, path))?.isDirectory() === false;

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
    `Commit any work there and run \`${outdated.get(paths[0]!)}\`; then refresh again.`,
  );
}

/** A refresh writes an index that is not sparse, after which the files that were left out would count as deleted. */
async function refuseSparseCheckout({ repo }: Context, { path }: WorkspaceRecord): Promise<void> {
  if ((await sparsePaths(repo, path)).length === 0) return;
  throw new AwbsError(
    "E_WORKSPACE",
    `${printable(path)} is a sparse checkout.`,
    "Run `git sparse-checkout disable` there, then run the command again.",
  );
}

const cannotKeepHistory =
  "This workspace cannot be refreshed. Apply its work as it is, or collect it and start a view without --history from it, with `--from CHANGESET`.";

const bothChanged = (record: WorkspaceRecord, overlaps: readonly Overlap[]): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `Both the workspace and the trusted commit changed ${listSome(overlaps.map(({ path }) => path))}. Nothing was refreshed.`,
    hints.refreshWithMerge(record.path),
    { conflicts: overlaps.map(({ path }) => ({ path })) },
  );
