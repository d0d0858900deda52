// Prepares what the workspace's own repository gains from a refresh.
import { join } from "node:path";
import { allFinished } from "../../base/collections.js";
import { ancestorsOf, directoriesOf, nameOf, parentOf, pathProblem } from "../../base/paths.js";
import type { Contract, RefreshJournal, WorkspaceRecord } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { GITLINK, sameEntry, type TreeFile } from "../../git/tree.js";
import { entryAt, listFiles, type FileEdit } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { inDirectory } from "../../system/confined.js";
import { lstat } from "../../system/files.js";
import { agentHead, readOwnRef, stagedFiles } from "../../workspace/agent-git.js";
import { extendHistory } from "../../workspace/history.js";
import { IgnoreRules } from "../../workspace/ignore-rules.js";
import { VIEW_REF, writeOwnRepository } from "../../workspace/own-repository.js";
import { writeViewObjects } from "../../workspace/view-objects.js";
import type { ComparedViews } from "./compared-views.js";

interface Succession {
  /** With the additions that stay. */
  record: WorkspaceRecord;
  earlier: { contract: Contract; hasLanded: boolean };
  baseCommit: string;
  views: ComparedViews;
  /** The next mount brings the index of the new view. */
  getsNewLayers: boolean;
  /** The agent has not used its index, so it need not be read. */
  hasFirstIndex: boolean;
  time: string;
}

export async function stageOwnRepository(
  repo: Repository,
  gitDir: string,
  succession: Succession,
): Promise<Pick<RefreshJournal, "tree" | "indexed" | "staged">> {
  const { record, views, baseCommit, time } = succession;
  const { batch, next: projection, inLayers } = views;
  const view = readOwnRef(record.path, VIEW_REF);
  const changed = view ? await changedPaths(repo, succession) : undefined;
  const [content, inIndex] = await allFinished([
    writeViewObjects(repo, join(gitDir, "objects"), batch, projection, { changed }),
    succession.hasFirstIndex ? [] : stagedFiles(repo, record.path),
  ]);
  const { contract, hasLanded } = succession.earlier;
  // The agent's commits rest on the earlier view, whose objects the new layers will lack.
  if (inLayers) await writeViewObjects(repo, join(gitDir, "objects"), batch, inLayers, { changed });
  if (record.history) await extendHistory(repo, join(gitDir, "objects"), contract.baseCommit, baseCommit);
  // Commits that have landed become the view's own past, so that their messages are not used again.
  const tip = hasLanded || !view ? agentHead(record.path)?.tip : undefined;
  const earlier = [...new Set([view, tip])]
    .filter((commit) => commit !== undefined)
    .filter((commit) => commit !== contract.baseCommit);
  await writeOwnRepository(repo, gitDir, { projection, content, baseCommit, time, record, earlier });
  const indexed = content.unfiltered;
  const staged = await stagedEdits(repo, succession, inIndex, indexed);
  const needsIndex = staged.length > 0 || (record.mounted ? !succession.getsNewLayers : indexed.length > 0);
  return { tree: content.tree, ...(needsIndex && { indexed, staged }) };
}

/** Undefined when the attributes have changed, which can give any file a filter. */
async function changedPaths(
  { objects }: Repository,
  { earlier, views }: Succession,
): Promise<Set<string> | undefined> {
  const tree = await objects.treeOf(earlier.contract.baseCommit);
  for (const file of views.next.attributes)
    if (!sameEntry(await entryAt(objects, tree, file.path), file)) return undefined;
  const gone = new Map(views.baseline.map((file) => [file.path, file]));
  const changed = new Set<string>();
  for (const file of views.files) {
    if (!sameEntry(gone.get(file.path), file)) changed.add(file.path);
    gone.delete(file.path);
  }
  return new Set([...changed, ...gone.keys()]);
}

/**
 * What the agent has staged or committed, as edits of the new view's index. A path that the refresh changes starts
 * again from the new view, since the staged version would undo that change.
 */
async function stagedEdits(
  repo: Repository,
  { record, earlier, views }: Succession,
  inIndex: readonly TreeFile[],
  unfiltered: readonly TreeFile[],
): Promise<FileEdit[]> {
  if (inIndex.length === 0) return [];
  const keyed = (files: readonly TreeFile[]) => new Map(files.map((file) => [file.path, file]));
  const all = record.mounted ? await listFiles(views.batch, views.next.tree) : views.files;
  const [before, after] = [keyed(views.baseline), keyed(views.files)];
  const [next, own, checkedOut] = [keyed(all), keyed(inIndex), keyed(unfiltered)];
  const isUnchanged = (path: string): boolean => sameEntry(before.get(path), after.get(path));
  const edits: FileEdit[] = [];
  const taken = new Set<string>();
  for (const { path, mode } of all) {
    if (own.has(path) || mode === GITLINK || !isUnchanged(path)) taken.add(path);
    else edits.push({ path, after: null });
  }

  const directories = directoriesOf(taken);
  const isFree = (path: string): boolean =>
    !pathProblem(path) && !directories.has(path) && !ancestorsOf(path).some((above) => taken.has(above));
  const { baseCommit, scope } = earlier.contract;
  const rules = new IgnoreRules(repo, record.path, await repo.objects.treeOf(baseCommit), new Scope(scope));
  const emptyBlob = repo.objects.batch().add("blob", Buffer.alloc(0));
  // `git add --intent-to-add` is listed as an empty file. An ignored one stays, or it would no longer be collected.
  const isOnlyIntended = async ({ path, oid }: TreeFile): Promise<boolean> =>
    oid === emptyBlob &&
    !!inDirectory(record.path, parentOf(path), { create: false }, (at) => lstat(at(nameOf(path)))?.size) &&
    !(await rules.ignores(path, false));
  for (const [path, file] of own) {
    if (!isUnchanged(path) || [next, checkedOut].some((files) => sameEntry(files.get(path), file))) continue;
    if (next.has(path) || (isFree(path) && !(await isOnlyIntended(file))))
      edits.push({ path, after: { mode: file.mode, oid: file.oid } });
  }
  return edits;
}
