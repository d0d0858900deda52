import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../base/text.js";
import { listDirectory, lstat, makeDirectory, remove } from "../system/files.js";

const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** Notes the command line, and returns the path for its output. Both stay in this clone; old ones go now. */
export function newRunLog(localDirectory: string, viewId: string, command: readonly string[]): string {
  const runs = join(localDirectory, "runs");
  makeDirectory(runs, 0o700);
  for (const name of listDirectory(runs))
    if (Date.now() - (lstat(join(runs, name))?.mtimeMs ?? Infinity) > KEEP_MS) remove(join(runs, name));
  writeFileSync(join(runs, `${viewId}.command`), `${command.map(shellWord).join(" ")}\n`, { mode: 0o600 });
  return join(runs, `${viewId}.log`);
}
