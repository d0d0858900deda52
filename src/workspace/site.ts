// The directory that a new workspace goes in: claiming it, and giving it back if the view is not made.
import { appendFileSync, rmdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { AwbsError } from "../base/errors.js";
import { onDisk } from "../base/paths.js";
import { printable } from "../base/text.js";
import { FORMAT_VERSION, type ErrorReport, type WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { listWorkTrees } from "../git/worktrees.js";
import type { LedgerState } from "../ledger/state.js";
import { escapePattern } from "../scope/patterns.js";
import {
  directoryIdentity,
  isInside,
  listDirectory,
  lstat,
  makeDirectory,
  move,
  readText,
  remove,
  replaceFile,
  upFrom,
} from "../system/files.js";
import { processName } from "../system/process-identity.js";
import { newTrashDirectory } from "../system/trash.js";
import type { Registry } from "./registry.js";

const unusable = (path: string, problem: string): AwbsError =>
  new AwbsError(
    "E_WORKSPACE",
    `${printable(path)} ${problem}.`,
    "Give --out a directory that is absent or empty, or leave --out off.",
  );

interface Site {
  record: WorkspaceRecord;
  /** Removes all that was made for the workspace. */
  abandon: () => void;
  /** To be called when the view is made or abandoned. */
  finish: () => void;
  warnings: ErrorReport[];
}

type Terms = Pick<WorkspaceRecord, "path" | "viewId" | "git" | "uncollected">;

/** Under the write lock, so that two views cannot claim one directory. */
export async function claimSite(
  repo: Repository,
  registry: Registry,
  readState: () => Promise<LedgerState>,
  terms: Terms,
): Promise<Site> {
  const { path } = terms;
  if (isInside(path, repo.commonDir)) throw unusable(path, "is inside the Git directory");
  if (repo.mainWorkTree && isInside(path, join(repo.mainWorkTree, ".awbs")))
    throw unusable(path, "is inside the disposable index");
  if (lstat(path)?.isDirectory() === false) throw unusable(path, "is not a directory");
  const outer = upFrom(dirname(path)).find((above) => registry.filedAt(above) && registry.find(above));
  if (outer) throw unusable(path, `is inside the workspace ${printable(outer)}`);
  const isUnfinished = async (record: WorkspaceRecord): Promise<boolean> =>
    record.creator !== undefined &&
    record.identity === directoryIdentity(path) &&
    !(await (await readState()).view(record.viewId));
  // This can take seconds, so it is not done under the lock.
  const seen = registry.filedAt(path);
  const isAbandoned = seen && (await isUnfinished(seen)) && !(await registry.isAtWork(seen, "creator"));
  return repo.writeLock.hold(async () => {
    const earlier = registry.filedAt(path);
    let warnings: ErrorReport[] = [];
    if (earlier && (await isUnfinished(earlier))) {
      if (!isAbandoned || earlier.viewId !== seen.viewId)
        throw unusable(path, "is being made into a workspace by another command");
      warnings = setAside(repo, path);
    }
    if (listDirectory(path).length > 0) throw unusable(path, "is not empty");
    const firstMade = makeDirectory(path);
    const record: WorkspaceRecord = {
      formatVersion: FORMAT_VERSION,
      ...terms,
      identity: directoryIdentity(path)!,
      filters: repo.config.filterDrivers(),
      creator: processName(),
    };
    const abandon = (): void => {
      for (const name of listDirectory(path)) remove(onDisk(path, name));
      if (firstMade) removeIfEmpty(upFrom(path).filter((made) => isInside(made, firstMade)));
      showInStatus(repo, path);
      registry.forget(record);
    };
    try {
      if (earlier) registry.forgetBaseline(earlier.viewId);
      registry.save(record);
      hideFromStatus(repo, path);
    } catch (error) {
      abandon();
      throw error;
    }
    return { record, abandon, finish: registry.beginMaking(record), warnings };
  });
}

/** What a killed `view create` left. Someone may have started work there, so it goes to the trash. */
function setAside(repo: Repository, path: string): ErrorReport[] {
  const names = listDirectory(path);
  if (names.length === 0) return [];
  const trash = newTrashDirectory(repo.localDirectory, "unfinished-view");
  for (const name of names) move(join(path, name), join(trash, name));
  const message = `${printable(path)} held what an interrupted \`view create\` had left.`;
  return [
    { code: "E_WORKSPACE", message, hint: `If anyone had started work there, it is in ${printable(trash)}.` },
  ];
}

function removeIfEmpty(directories: readonly string[]): void {
  for (const directory of directories)
    if (lstat(directory) && listDirectory(directory).length === 0) rmdirSync(directory);
}

const excludeFile = (repo: Repository): string => join(repo.commonDir, "info", "exclude");

/** The lines of `info/exclude` for a workspace inside one of the database's work trees. */
function exclusionOf(repo: Repository, path: string): string | undefined {
  const workTree = listWorkTrees(repo).findLast((candidate) => isInside(path, candidate.path));
  return workTree && `\n# git-awbs workspace\n/${escapePattern(relative(workTree.path, path))}/\n`;
}

function hideFromStatus(repo: Repository, path: string): void {
  const exclusion = exclusionOf(repo, path);
  if (!exclusion || readText(excludeFile(repo))?.includes(exclusion)) return;
  makeDirectory(dirname(excludeFile(repo)));
  appendFileSync(excludeFile(repo), exclusion);
}

/** Undoes `hideFromStatus` once the workspace is gone. */
export function showInStatus(repo: Repository, path: string): void {
  const exclusion = exclusionOf(repo, path);
  const text = exclusion && readText(excludeFile(repo));
  if (text?.includes(exclusion!)) replaceFile(excludeFile(repo), text.replace(exclusion!, ""));
}
