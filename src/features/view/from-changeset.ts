// `--from CHANGESET`: a new view that starts with another's edits in place.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { ancestorsOf, isWithin, onDisk } from "../../base/paths.js";
import { count, listSome } from "../../base/text.js";
import { strandedHalves } from "../../changeset/moves.js";
import type { Context } from "../../context/context.js";
import type { Contract, ErrorReport, ViewManifest, WorkspaceRecord } from "../../format/types.js";
import { checkoutFiles, ruleFilesAbove } from "../../git/convert.js";
import type { Repository } from "../../git/repository.js";
import { asFile, ATTRIBUTES_FILE, GITLINK, sameEntry } from "../../git/tree.js";
import {
  diffTrees,
  editTree,
  entryAt,
  listFiles,
  type FileChange,
  type FileEdit,
} from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { Scope } from "../../scope/scope.js";
import { lstat, remove } from "../../system/files.js";
import { IgnoreRules } from "../../workspace/ignore-rules.js";
import { writeDeletionMarks } from "../../workspace/layer-writing.js";
import { shownFiles } from "../../workspace/projection.js";
import { findMerges } from "../follow/merged.js";
import { landedEdits } from "./landed-edits.js";
import { locateContent } from "./locate-changeset.js";

export interface Origin {
  changesetId: string;
  message: string | null;
  /** Of the view that made it, if a view did. */
  contract: Contract | undefined;
  /** Where its work goes or went, unless upstream has merged it since. */
  branch: string | undefined;
  changes: FileChange[];
  /** What its view has landed as another changeset. The origin replaces these files, since the same agent wrote both. */
  landed: FileEdit[];
  /** The paths that were taken out of `changes`, each being one side of a move. */
  halves?: string[];
}

export async function findOrigin(context: Context, snapshot: Snapshot, prefix: string): Promise<Origin> {
  const { state } = snapshot;
  const { report, range } = await locateContent(context, prefix);
  const { objects } = context.repo;
  const changes = await diffTrees(objects, ...range);
  const view = report.viewId ? await state.view(report.viewId) : undefined;
  const contract = view?.contract;
  const landed = view && report.state !== "applied" ? await landedEdits(context, snapshot, view) : [];
  // Where the changeset has a file as its base does, it takes back what the other one landed there.
  const changed = new Set(changes.map(({ path }) => path));
  for (const { path } of landed.filter((edit) => !changed.has(edit.path))) {
    const version = asFile(await entryAt(objects, await objects.treeOf(contract!.baseCommit), path));
    changes.push({ path, before: version, after: version });
  }
  const landedOn = (await state.get("changesets", report.changesetId))?.receipt.branch?.name;
  const isMerged =
    landedOn !== undefined && (await findMerges(context.repo, snapshot)).has(report.changesetId);
  return {
    changesetId: report.changesetId,
    message: report.message,
    contract,
    landed,
    branch: isMerged ? undefined : (landedOn ?? contract?.branch),
    changes: changes.filter(({ before, after }) => before?.mode !== GITLINK && after?.mode !== GITLINK),
  };
}

/** The changes that cannot be put on `commit`, because others have changed their paths since. */
async function overtaken(
  { objects }: Repository,
  { changes, landed }: Pick<Origin, "changes" | "landed">,
  commit: string,
): Promise<string[]> {
  const ownVersions = new Map(landed.map(({ path, after }) => [path, after]));
  const tree = await objects.treeOf(commit);
  const changed = new Set(changes.map(({ path }) => path));
  const paths: string[] = [];
  for (const { path, before, after } of changes) {
    const entry = await entryAt(objects, tree, path);
    const now = asFile(entry);
    if (sameEntry(now, after)) continue;
    const inTheWay = entry && !now ? await listFiles(objects, entry.oid) : [];
    let isBlocked = inTheWay.some((file) => !changed.has(`${path}/${file.path}`));
    for (const above of ancestorsOf(path))
      isBlocked ||= !changed.has(above) && !!asFile(await entryAt(objects, tree, above));
    const isOwn = ownVersions.has(path) && sameEntry(now, ownVersions.get(path));
    if (isBlocked || !(isOwn || sameEntry(now, before))) paths.push(path);
  }
  return paths;
}

/** A view that sees one side of a move gets neither, since landing that side alone would lose the file or double it. */
export async function withWholeMoves(repo: Repository, origin: Origin, scope: Scope): Promise<Origin> {
  const seen = origin.changes.filter(({ path }) => scope.shows(path));
  if (seen.length === origin.changes.length) return origin;
  const halves = (await strandedHalves(repo.objects, origin.changes, seen)).map(({ path }) => path);
  return { ...origin, halves, changes: origin.changes.filter(({ path }) => !halves.includes(path)) };
}

/**
 * Where a view of `scope` starts with the edits. On `newest` they would undo any later change to their paths, so in
 * that case the view starts from the changeset's own base, and meets the conflict as any other view does.
 */
export async function baseForOrigin(
  repo: Repository,
  origin: Origin,
  scope: Scope,
  { newest, viewId }: { newest: string; viewId: string },
): Promise<{ baseCommit: string; warnings: ErrorReport[] }> {
  const { changesetId, contract, changes } = origin;
  const warnings = scopeWarnings(origin, scope);
  const paths = await overtaken(
    repo,
    { ...origin, changes: changes.filter(({ path }) => scope.shows(path)) },
    newest,
  );
  if (paths.length === 0) return { baseCommit: newest, warnings };
  const problem = `Others have changed ${listSome(paths)} since changeset ${shortId(changesetId)} was made`;
  if (!contract) throw new AwbsError("E_CONFLICT", `${problem}.`, "Leave out --from.");
  warnings.push({
    code: "E_CONFLICT",
    message: `${problem}, so the view starts from that changeset's base.`,
    hint: hints.mergeWithNewerWork(viewId),
  });
  return { baseCommit: contract.baseCommit, warnings };
}

function scopeWarnings({ changesetId, changes, halves = [] }: Origin, scope: Scope): ErrorReport[] {
  const paths = changes.map(({ path }) => path);
  const unseen = paths.filter((path) => !scope.shows(path));
  const readOnly = paths.filter((path) => scope.shows(path) && !scope.canWrite(path));
  const warning = (message: string, hint: string): ErrorReport => ({
    code: "E_SCOPE_VIOLATION",
    message,
    hint,
  });
  return [
    unseen.length > 0 &&
      warning(
        `The view leaves out ${count(unseen.length, "change")} of changeset ${shortId(changesetId)}, which it may not see.`,
        "Give it a wider scope if it needs them.",
      ),
    halves.length > 0 &&
      warning(
        `It also leaves out the change to ${listSome(halves)}, which is part of a move to or from a path that it may not see.`,
        "Give it both paths if it is to land the move.",
      ),
    readOnly.length > 0 &&
      warning(
        `The edits to ${listSome(readOnly)} are in place, but the view may not write there, so they are violations.`,
        "If they are to land, start a view with --write for them and for the rest of the work. Paths that you give replace the scope of the changeset's view.",
      ),
  ].filter((found) => found !== false);
}

/** For a workspace that has just been filled, and in which no agent has been. It completes `record`, and saves it. */
export async function startFrom(
  { repo, registry }: Context,
  record: WorkspaceRecord,
  { baseCommit, scope }: ViewManifest,
  origin: Origin,
): Promise<void> {
  const forced = await placeEdits(repo, record, baseCommit, new Scope(scope), origin);
  record.from = origin.changesetId;
  if (forced.length > 0) record.forced = forced;
  if (origin.message) record.described ??= { viewId: record.viewId, message: origin.message };
  registry.save(record);
}

/** Returns the files that a rule ignores, which must be collected all the same. */
async function placeEdits(
  repo: Repository,
  record: WorkspaceRecord,
  baseCommit: string,
  scope: Scope,
  origin: Origin,
): Promise<string[]> {
  const { path: root, mounted, upper, uncollected } = record;
  const batch = repo.objects.batch();
  const base = await batch.treeOf(baseCommit);
  const edits = origin.changes.filter(
    ({ path }) => scope.shows(path) && !uncollected.some((added) => isWithin(path, added)),
  );
  const tree = await editTree(batch, base, edits);

  // A directory goes with its last file.
  const deleted = new Set<string>();
  for (const { path } of edits.filter(({ after }) => !after)) {
    for (const at of [path, ...ancestorsOf(path)].reverse()) {
      const entry = await entryAt(batch, tree, at);
      if (entry && (await shownFiles(batch, scope, at, entry, 1)).length > 0) {
        if (asFile(entry)) break;
      } else if (at === path || !uncollected.some((added) => isWithin(added, at))) {
        deleted.add(at);
        break;
      }
    }
  }
  for (const path of deleted) remove(onDisk(root, path));
  const files = edits.flatMap(({ path, after }) => (after ? [{ ...after, path }] : []));
  const paths = files.map(({ path }) => path);
  await checkoutFiles(repo, root, files, await ruleFilesAbove(batch, tree, ATTRIBUTES_FILE, paths));
  if (mounted) {
    const isCopy = (path: string): boolean =>
      !!upper?.copied.some((top) => path !== top && isWithin(path, top));
    await writeDeletionMarks(
      repo,
      root,
      [...deleted].filter((path) => !isCopy(path) && !lstat(onDisk(root, path))),
    );
  }

  const rules = new IgnoreRules(
    repo,
    root,
    base,
    scope,
    mounted ? { isUntouched: (path) => !lstat(onDisk(root, path)) } : undefined,
  );
  const ignored: string[] = [];
  for (const path of paths) if (await rules.ignores(path, false)) ignored.push(path);
  return ignored;
}
