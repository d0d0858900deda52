// What this clone keeps of each run: its record, its command line and its output. None of it is synced.
import { appendFileSync } from "node:fs";
import { basename, join } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { readRecordFile, writeRecordFile } from "../../format/record-file.js";
import type { SavedRun } from "../../format/types.js";
import { listDirectory, lstat, makeDirectory, remove } from "../../system/files.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const LOG_DAYS = 30;
const KEPT_DAYS = 7;

const runsDirectory = ({ repo }: Context): string => repo.userDirectory("runs");

const fileOf = (context: Context, id: string, kind: "json" | "command" | "log"): string =>
  join(runsDirectory(context), `${id}.${kind}`);

export const hasRuns = (context: Context): boolean => lstat(runsDirectory(context)) !== undefined;

export const logOf = (context: Context, id: string): string => fileOf(context, id, "log");

export const readRun = (context: Context, runId: string): SavedRun | undefined =>
  readRecordFile(
    "SavedRun",
    fileOf(context, runId, "json"),
    "Delete it. The run's workspace keeps its work.",
  );

export const allRuns = (context: Context): SavedRun[] =>
  listDirectory(runsDirectory(context)).flatMap(
    (name) => (name.endsWith(".json") && readRun(context, basename(name, ".json"))) || [],
  );

/** When a kept run goes to the trash, unless it is resumed. */
export const expiryOf = ({ startedAt, resumedAt, ended }: SavedRun): string =>
  new Date(Date.parse(ended?.at ?? resumedAt ?? startedAt) + KEPT_DAYS * DAY_MS).toISOString();

/** The options may hold the value of a variable, so only the user can read the record. */
export const saveRun = (context: Context, run: SavedRun): void =>
  writeRecordFile(fileOf(context, run.runId, "json"), run, 0o600);

/** Notes the command line, and returns the path for its output. Old logs and records go now. */
export function newLog(context: Context, id: string, command: readonly string[]): string {
  const runs = runsDirectory(context);
  makeDirectory(runs, 0o700);
  for (const name of listDirectory(runs))
    if (Date.now() - (lstat(join(runs, name))?.mtimeMs ?? Infinity) > LOG_DAYS * DAY_MS)
      remove(join(runs, name));
  appendFileSync(fileOf(context, id, "command"), `${command.map(shellWord).join(" ")}\n`, { mode: 0o600 });
  return logOf(context, id);
}
