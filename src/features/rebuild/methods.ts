import { basename } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { notFound } from "../../base/ids.js";
import { listSome, printable } from "../../base/text.js";
import { method } from "../../context/method.js";
import { isUnfinished } from "../../context/rebuild-places.js";
import * as hints from "../../hints/index.js";
import { realPath } from "../../system/files.js";
import { backupsOf, deleteBackup } from "./backups.js";

/** Renames the directory to a backup, and puts a clean one in its place. It finishes one that was interrupted. */
export const cleanRebuild = method({
  summary: "Replace the directory by a clean checkout of the trusted commit",
  options: "DbCleanRebuildOptions",
  result: "DbCleanRebuildResult",
  access: "reads",
  async run(context, options) {
    return (await import("./rebuild.js")).rebuildDirectory(context, options);
  },
});

export const listBackups = method({
  summary: "List the directories that clean-rebuild set aside",
  options: "NoneOptions",
  result: "DbBackupsListResult",
  access: "reads",
  run: async ({ ledger }) => ({
    backups: backupsOf(ledger).map(({ backup, record }) => ({
      name: basename(backup),
      path: backup,
      createdAt: record.stamp.replace(/(....)(..)(..)T(..)(..)(..)/, "$1-$2-$3T$4:$5:$6.000"),
    })),
  }),
});

export const purgeBackups = method({
  summary: "Delete backups for good",
  options: "DbBackupsPurgeOptions",
  result: "DbBackupsPurgeResult",
  access: "controls",
  async run(context, { names, yes }) {
    const backups = backupsOf(context.ledger);
    const named = new Set(
      names.map((name) => {
        const found = backups.find(
          ({ backup }) => basename(backup) === name.replace(/\/+$/, "") || backup === realPath(name),
        );
        if (!found) throw notFound("backup", name, hints.list("backups"));
        if (!isUnfinished(found)) return found;
        throw new AwbsError(
          "E_LOCKED",
          `The rebuild that made ${printable(name)} is not finished.`,
          hints.rebuildFirst(),
        );
      }),
    );
    const purged = Array.from(named, ({ backup }) => backup);
    if (!yes) {
      throw new AwbsError(
        "E_USAGE",
        `This would delete ${listSome(purged, Infinity)} for good, with any work that was never committed.`,
        "Add --yes to confirm.",
      );
    }
    for (const backup of named) deleteBackup(backup, context.home);
    return { purged };
  },
});
