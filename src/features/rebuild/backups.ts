import { basename, dirname, join } from "node:path";
import { onDisk } from "../../base/paths.js";
import { backupFile, gitDirOf, setAsideBy, type Rebuild } from "../../context/rebuild-places.js";
import type { Ledger } from "../../ledger/ledger.js";
import { Pins } from "../../ledger/pins.js";
import { listDirectory, lstat, remove, upFrom } from "../../system/files.js";

/** The backups beside this clone that were made from it, oldest first. A look-alike name is not enough. */
export function backupsOf({ repo, pins }: Ledger): Rebuild[] {
  const top = dirname(repo.commonDir);
  const cloneId = setAsideBy(top)?.record.cloneId ?? pins.find()?.cloneId;
  return listDirectory(dirname(top))
    .flatMap((name) => {
      const path = join(dirname(top), name);
      const rebuild = name.includes(".backup-") && lstat(path)?.isDirectory() ? setAsideBy(path) : undefined;
      return rebuild?.backup === path && rebuild.record.cloneId === cloneId ? [rebuild] : [];
    })
    .sort((left, right) => left.record.stamp.localeCompare(right.record.stamp));
}

/** The record goes last, so that what an interruption leaves is still listed as a backup. */
export function deleteBackup({ backup }: Rebuild, home: string): void {
  const chain = upFrom(backupFile(backup));
  for (const kept of chain.slice(0, chain.indexOf(backup)).toReversed()) {
    for (const name of listDirectory(dirname(kept)))
      if (name !== basename(kept)) remove(onDisk(dirname(kept), name));
  }
  new Pins(home, gitDirOf(backup)).forget();
  remove(backup);
}
