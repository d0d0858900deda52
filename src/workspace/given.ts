// All that a workspace gets from the database besides the view's files and its index: objects, history and submodules.
import { join } from "node:path";
import type { Contract, WorkspaceRecord } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { Scope } from "../scope/scope.js";
import { inDirectory } from "../system/confined.js";
import { listDirectory, lstat, remove } from "../system/files.js";
import { isDeep } from "../system/trash.js";
import { writeHistory } from "./history.js";
import { moveIntoRepository } from "./own-branch.js";
import { holdsOwnWork, type Setting } from "./own-repository.js";
import { project, type Projection } from "./projection.js";
import { findSubmodules, writeSubmodules } from "./submodules.js";
import { writeViewObjects, type ObjectTerms, type ViewContent } from "./view-objects.js";

interface GivenTerms {
  /** It reads every tree of the projection, and has staged those that the database lacks. */
  batch: ObjectBatch;
  projection: Pick<Projection, "tree" | "attributes">;
  baseCommit: string;
  scope: Scope;
  record: Pick<WorkspaceRecord, "git" | "history">;
}

/** `root` is the top of a workspace, or of a layer under one. The result is undefined for one without a repository. */
export async function writeGiven(
  repo: Repository,
  root: string,
  { batch, projection, baseCommit, scope, record }: GivenTerms,
  how: ObjectTerms = {},
): Promise<(ViewContent & { settings: Setting[] }) | undefined> {
  const gitDir = join(root, ".git");
  const submodules = await findSubmodules(repo, await batch.treeOf(baseCommit), scope);
  const content =
    record.git !== "none" && (await writeViewObjects(repo, join(gitDir, "objects"), batch, projection, how));
  if (record.history) await writeHistory(repo, baseCommit, { directory: gitDir, link: how.link });
  // Git's checkout of the view's files makes the submodules' directories.
  if (submodules.length > 0) await how.checkedOut?.();
  const settings = await writeSubmodules(repo, submodules, scope, { directory: root, link: how.link });
  return content ? { ...content, settings } : undefined;
}

/**
 * The repository of a mounted view found its objects in the layers under it. Before it goes to the trash it gets
 * them for itself, so that Git can read the agent's commits there.
 */
export async function completeOwnRepository(
  repo: Repository,
  record: WorkspaceRecord,
  { baseCommit, scope: rules }: Pick<Contract, "baseCommit" | "scope">,
): Promise<void> {
  if (!record.mounted || !holdsOwnWork(join(record.path, ".git"))) return;
  const [batch, scope] = [repo.objects.batch(), new Scope(rules)];
  const projection = await project(batch, await batch.treeOf(baseCommit), scope);
  await repo.withScratch(async (scratch) => {
    await writeGiven(repo, scratch, { batch, projection, baseCommit, scope, record }, { link: true });
    removeDeletionMarks(record.path, ".git");
    for (const name of listDirectory(join(scratch, ".git")))
      if (name === "objects" || !lstat(join(record.path, ".git", name)))
        moveIntoRepository(record.path, join(scratch, ".git"), name);
  });
}

/** An overlay marks a deleted file with a device, at which Git would stop. */
function removeDeletionMarks(root: string, directory: string): void {
  inDirectory(root, directory, { create: false }, (at) => {
    for (const name of listDirectory(at("."))) {
      const stats = lstat(at(name));
      if (stats?.isCharacterDevice()) remove(at(name));
      else if (stats?.isDirectory() && !isDeep(directory)) removeDeletionMarks(root, `${directory}/${name}`);
    }
  });
}
