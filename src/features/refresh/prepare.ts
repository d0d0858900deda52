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
import { writeOwnRepository } from "../../workspace/own-repository.js";
import { project } from "../../workspace/projection.js";
import { refreshParts } from "./finish.js";
import { planRefresh } from "./plan.js";
import { stageFiles } from "./stage.js";
import type { Workspace } from "../view/collect.js";
import type { Context } from "../../context/context.js";
import { beginRefresh } from "./journal.js";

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
  const [baseline, landed, projection, present] = await allFinished([
    baselineOf(repo, registry, contract),
    landedEdits(context, snapshot, view),
    project(batch, tree, new Scope(scope)),
    record.git === "standalone" ? objectsOf(context, contract) : undefined,
  ]);
  const plan = await planRefresh({
    record,
    baseline,
    landed,
    files: projection.files,
    look: (part) => readEdits(repo, registry, { record, contract, store: false, part }),
  });
  const { incoming, overlaps, displaced, entries } = plan;
  if (overlaps.length > 0 && !merge)
    throw bothChanged(
      record,
      overlaps.map(({ path }) => path),
    );

  return repo.withScratch(async (draft) => {
    const parts = refreshParts(draft);
    const own = {
      git: record.git,
      uncollected: record.uncollected.filter((path) => !displaced.includes(path)),
    };
    const [{ steps, conflicts, merged }] = await allFinished([
      stageFiles(repo, parts.files, { root: record.path, tree, projection }, plan),
      record.git !== "none" &&
        writeOwnRepository(repo, parts.git, {
          projection,
          batch,
          baseCommit,
          time: context.now(),
          record: own,
          present,
        }),
    ]);
    const journal: RefreshJournal = {
      formatVersion: FORMAT_VERSION,
      viewId,
      tree: projection.tree,
      displaced,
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

const bothChanged = ({ path }: WorkspaceRecord, paths: readonly string[]): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `Both the workspace and the trusted commit changed ${listSome(paths)}. Nothing was refreshed.`,
    `\`git awbs view refresh --merge --workspace ${printable(shellWord(path))}\` merges them in the workspace.`,
    { conflicts: paths.map((conflict) => ({ path: conflict })) },
  );
