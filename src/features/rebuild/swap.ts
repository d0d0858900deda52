// Puts the clean directory in the place of the old one. After the first rename, every step can be repeated.
import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { backupFile, gitDirOf, readRebuild, type Rebuild } from "../../context/rebuild-places.js";
import { writeRecordFile } from "../../format/record-file.js";
import { localDirectoryOf } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import type { Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { Pins } from "../../ledger/pins.js";
import { asWriter } from "../../ledger/writer.js";
import { listDirectory, lstat, move, remove, syncToDisk } from "../../system/files.js";
import { buildDraft } from "./draft.js";
import { planRebuild, type RebuildTerms } from "./plan.js";

/** If this throws before the renames, the database is as it was. */
export function replaceDirectory(ledger: Ledger, terms: RebuildTerms): Promise<Rebuild> {
  return asWriter(ledger, async (writer) => {
    const rebuild = await planRebuild(ledger, writer, terms);
    const { live, draft, backup, record } = rebuild;
    const abandoned = readRebuild(live, backupFile);
    if (abandoned) remove(abandoned.draft);
    writeRecordFile(backupFile(live), record);
    try {
      await buildDraft(ledger.repo, writer.session, writer, rebuild);
      renameSync(live, backup);
    } catch (error) {
      remove(draft);
      remove(backupFile(live));
      throw error;
    }
    putInPlace(rebuild);
    return rebuild;
  });
}

export function putInPlace({ live, draft, backup, record }: Rebuild): void {
  if (lstat(draft)) {
    clearPlace(live);
    renameSync(draft, live);
    syncToDisk(dirname(live));
  }
  for (const path of record.carried)
    if (lstat(join(backup, path))) move(join(backup, path), join(live, path));
}

/** A writer that was waiting for the lock makes the lock's directory anew when it finds it gone. */
function clearPlace(live: string): void {
  const holdsOnly = (directory: string, name: string): boolean =>
    listDirectory(directory).every((found) => found === name);
  if (holdsOnly(live, ".git") && holdsOnly(gitDirOf(live), "awbs")) return remove(live);
  throw new AwbsError(
    "E_CHECKOUT_BLOCKED",
    `Something else is now at ${printable(live)}, where the clean directory goes.`,
    hints.clearWayForRebuild(),
  );
}

/** The clean directory inherits the clone's id, by which workspaces find it. The backup becomes a clone of its own. */
export function handOver({ pins }: Ledger, head: Head, { backup, record }: Rebuild, home: string): void {
  const gitDir = gitDirOf(backup);
  pins.setAs(record.cloneId, head.chainId, head);
  new Pins(home, gitDir).setAs(randomUUID(), head.chainId);
  remove(join(localDirectoryOf(gitDir), "journal"));
}
