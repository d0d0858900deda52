// Prepares what the workspace's own repository gains from a refresh.
import { join } from "node:path";
import { allFinished } from "../../base/collections.js";
import { ancestorsOf, directoriesOf, pathProblem } from "../../base/paths.js";
import type { Contract, RefreshJournal, WorkspaceRecord } from "../../format/types.js";
import type { IndexEntry } from "../../git/index-file.js";
import type { ObjectBatch } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { sameEntry, type TreeFile } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { agentHead, readOwnRef, stagedFiles } from "../../workspace/agent-git.js";
import { extendHistory } from "../../workspace/history.js";
import { IgnoreRules } from "../../workspace/ignore-rules.js";
import { VIEW_REF, writeOwnRepository } from "../../workspace/own-repository.js";
import type { Projection } from "../../workspace/projection.js";
import { writeViewObjects } from "../../workspace/view-objects.js";

export interface EarlierView {
  files: readonly IndexEntry[];
  /** What the layers of a mounted view held. */
  layers?: { batch: ObjectBatch; projection: Projection };
}

interface Succession {
  /** With the additions that stay. */
  record: WorkspaceRecord;
  earlier: EarlierView & { contract: Contract; hasLanded: boolean };
  baseCommit: string;
  projection: Projection;
  batch: ObjectBatch;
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
): Promise<Pick<RefreshJournal, "tree" | "indexed">> {
  const { record, projection, batch, baseCommit, time } = succession;
  const view = readOwnRef(record.path, VIEW_REF);
  const changed = view ? await changedPaths(repo, succession) : undefined;
  const [content, forced] = await allFinished([
    writeViewObjects(repo, join(gitDir, "objects"), batch, projection, { changed }),
    succession.hasFirstIndex ? [] : forcedFiles(repo, succession),
  ]);
  const { contract, hasLanded, layers } = succession.earlier;
  // The agent's commits rest on the earlier view, whose objects the new layers will lack.
  if (layers)
    await writeViewObjects(repo, join(gitDir, "objects"), layers.batch, layers.projection, { changed });
  if (record.history) await extendHistory(repo, join(gitDir, "objects"), contract.baseCommit, baseCommit);
  // Commits that have landed become the view's own past, so that their messages are not used again.
  const tip = hasLanded || !view ? agentHead(record.path)?.tip : undefined;
  const earlier = [...new Set([view, tip])]
    .filter((commit) => commit !== undefined)
    .filter((commit) => commit !== contract.baseCommit);
  await writeOwnRepository(repo, gitDir, { projection, content, baseCommit, time, record, earlier });
  const indexed = [...content.unfiltered, ...forced];
  const needsIndex = record.mounted ? !succession.getsNewLayers || forced.length > 0 : indexed.length > 0;
  return { tree: content.tree, ...(needsIndex && { indexed }) };
}

/** Undefined when the attributes have changed, which can give any file a filter. */
async function changedPaths(
  { objects }: Repository,
  { earlier, projection }: Succession,
): Promise<Set<string> | undefined> {
  const tree = await objects.treeOf(earlier.contract.baseCommit);
  for (const file of projection.attributes)
    if (!sameEntry(await entryAt(objects, tree, file.path), file)) return undefined;
  const gone = new Map(earlier.files.map((file) => [file.path, file]));
  const changed = new Set<string>();
  for (const file of projection.files) {
    if (!sameEntry(gone.get(file.path), file)) changed.add(file.path);
    gone.delete(file.path);
  }
  return new Set([...changed, ...gone.keys()]);
}

/** The ignored files that the agent has added. They would be passed over again if the new index forgot them. */
async function forcedFiles(
  repo: Repository,
  { record, earlier, projection }: Succession,
): Promise<TreeFile[]> {
  const staged = await stagedFiles(repo, record.path);
  if (staged.length === 0) return [];
  const taken = new Set(projection.files.map(({ path }) => path));
  const [old, directories] = [new Set(earlier.files.map(({ path }) => path)), directoriesOf(taken)];
  const { baseCommit, scope } = earlier.contract;
  const rules = new IgnoreRules(repo, record.path, await repo.objects.treeOf(baseCommit), new Scope(scope));
  const forced: TreeFile[] = [];
  for (const file of staged) {
    const { path } = file;
    if (old.has(path) || taken.has(path) || directories.has(path)) continue;
    const isFree = !pathProblem(path) && !ancestorsOf(path).some((above) => taken.has(above));
    if (isFree && (await rules.ignores(path, false))) forced.push(file);
  }
  return forced;
}
