// The three directories of a rebuild. Their names say how far it has come, so each rename is one whole step.
import { basename, dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { readRecordFile } from "../format/record-file.js";
import type { RebuildRecord } from "../format/types.js";
import { localDirectoryOf, type Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { lstat } from "../system/files.js";

export interface Rebuild {
  record: RebuildRecord;
  /** Where the database is. */
  live: string;
  /** Where the clean directory is built. */
  draft: string;
  /** Where the old directory ends. */
  backup: string;
}

export const gitDirOf = (top: string): string => join(top, ".git");

/** In the old directory, from the start. */
export const backupFile = (top: string): string => join(localDirectoryOf(gitDirOf(top)), "backup.json");

/** In the clean directory, from when it is complete until the rebuild is finished. */
export const unfinishedFile = (top: string): string => join(localDirectoryOf(gitDirOf(top)), "rebuild.json");

export function rebuildIn(parent: string, record: RebuildRecord): Rebuild {
  const live = join(parent, record.name);
  return { record, live, draft: `${live}.rebuild-${record.stamp}`, backup: `${live}.backup-${record.stamp}` };
}

export function readRebuild(top: string, fileOf: (top: string) => string): Rebuild | undefined {
  const record = readRecordFile("RebuildRecord", fileOf(top), "Delete it.");
  return record && rebuildIn(dirname(top), record);
}

/** The rebuild whose backup or draft `top` is. One that is given another name is a repository like any other. */
export function setAsideBy(top: string): Rebuild | undefined {
  const role = /\.(backup|rebuild)-\d{8}T\d{6}Z$/.exec(basename(top))?.[1];
  const rebuild = role && readRebuild(top, role === "backup" ? backupFile : unfinishedFile);
  return rebuild && [rebuild.backup, rebuild.draft].includes(top) ? rebuild : undefined;
}

/** Whether the old directory has been renamed, and steps are left. */
export const isUnfinished = ({ record, live, draft, backup }: Rebuild): boolean =>
  lstat(backup) !== undefined &&
  [draft, live].some((top) => readRebuild(top, unfinishedFile)?.record.stamp === record.stamp);

/** An entry signed in a backup would fork the chain. */
export function requireNotSetAside(repo: Repository): void {
  const top = dirname(repo.commonDir);
  const rebuild = setAsideBy(top);
  if (!rebuild) return;
  throw new AwbsError(
    "E_UNAUTHORIZED",
    `${printable(top)} is ${top === rebuild.backup ? "a backup" : "a draft"} that clean-rebuild made, not the database.`,
    hints.goToRebuilt(rebuild.live, isUnfinished(rebuild)),
  );
}
