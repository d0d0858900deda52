import { count, shellWord } from "../../base/text.js";
import { command } from "../command.js";
import { age, didOrWould, id, pathLines } from "../render.js";
import { dim, fields, green, hint, table } from "../text.js";

const cleanRebuild = command({
  name: "db clean-rebuild",
  method: "cleanRebuild",
  takesToken: true,
  details:
    "The old directory is renamed to NAME.backup-TIME, with its modified, untracked and ignored files. Configuration, branches, stashes, work trees, views and changesets carry over. After an interruption, run it again.",
  examples: [["db clean-rebuild", "Start clean, and keep everything as it was in a backup"]],
  render: (result) => [
    [
      result.resumed
        ? green("Finished the interrupted rebuild of")
        : didOrWould(result, "rebuild", "rebuilt"),
      ` ${result.directory} from `,
      id(result.trustedCommit),
    ],
    ...fields({
      backup: result.backup,
      "moved over": result.carried.join(", "),
      "outside commits": result.outsideBranch && `on branch ${result.outsideBranch}`,
      "detached commits": result.detachedBranch && `on branch ${result.detachedBranch}`,
    }),
    result.backup !== null && "Modified, untracked and ignored files stay in the backup.",
    result.backup !== null &&
      !result.dryRun &&
      hint(
        `A shell that was in the directory is now in the backup. Run \`cd ${shellWord(result.directory)}\`.`,
      ),
  ],
});

const list = command({
  name: "db backups list",
  method: "listBackups",
  examples: [["db backups list", "Show each backup and its age"]],
  render: ({ backups }) =>
    backups.length === 0
      ? ["No backups."]
      : table([
          ["BACKUP", "AGE", "PATH"].map(dim),
          ...backups.map(({ name, createdAt, path }) => [name, age(createdAt), path]),
        ]),
});

const purge = command({
  name: "db backups purge",
  method: "purgeBackups",
  positionals: { names: "BACKUP" },
  examples: [["db backups purge book.backup-20260301T093000Z --yes", "Delete that backup and no other"]],
  render: ({ purged }) => [green(`Deleted ${count(purged.length, "backup")}:`), ...pathLines(purged)],
});

export const commands = [cleanRebuild, list, purge];
