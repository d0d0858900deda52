// Reads a run's output, and waits for more while the run is going.
import { once } from "node:events";
import { createReadStream } from "node:fs";
import type { Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../context/context.js";
import type { RunLogOptions, RunLogResult } from "../../format/types.js";
import { lstat } from "../../system/files.js";
import { findRun, stateOfRun, workspaceOfRun } from "../kept-runs/find.js";
import { startOfLastLines } from "../run-record/log-tail.js";
import { logOf, readRun } from "../run-record/saved-run.js";

const POLL_MS = 200;
/** The most output that one result holds. */
const PAGE_BYTES = 64 * 1024;

export interface LogReader {
  /** Takes all of the output as it comes, which the result then lacks. */
  stdout?: Writable | undefined;
  /** Aborting ends the wait of `follow`. */
  signal?: AbortSignal | undefined;
}

export async function readRunLog(
  context: Context,
  { run, follow, offset: given = 0, tail }: RunLogOptions,
  { stdout, signal }: LogReader,
): Promise<RunLogResult> {
  const { saved } = await findRun(context, run);
  const { runId } = saved;
  const log = logOf(context, runId);
  const offset = Math.max(given, tail === undefined ? 0 : startOfLastLines(log, tail));
  const page: Buffer[] = [];
  const limit = stdout ? Infinity : offset + PAGE_BYTES;
  for (let at = offset; ; await sleep(POLL_MS)) {
    // The state is read first, so that no output of a run that has ended is missed.
    const record = workspaceOfRun(context, runId);
    const latest = readRun(context, runId) ?? saved;
    const state = await stateOfRun(context, { saved: latest, record });
    const end = Math.min(lstat(log)?.size ?? 0, limit);
    for await (const chunk of end > at ? createReadStream(log, { start: at, end: end - 1 }) : []) {
      at += chunk.length;
      if (!stdout) page.push(chunk);
      else if (!stdout.destroyed && !stdout.write(chunk)) await once(stdout, "drain").catch(() => undefined);
    }
    if (follow && state === "going" && at < limit && !signal?.aborted && !stdout?.destroyed) continue;
    const hasMore = at < (lstat(log)?.size ?? 0);
    const exitStatus = state === "ended" ? (readRun(context, runId)?.ended?.run.exitStatus ?? null) : null;
    const { output, held } = decodePage(Buffer.concat(page), hasMore);
    return { runId, state, exitStatus, log, output, nextOffset: at - held, hasMore };
  }
}

/** A character that the end of the page cuts in two is `held` for the next page. */
function decodePage(bytes: Buffer, hasMore: boolean): { output: string; held: number } {
  if (!hasMore) return { output: bytes.toString(), held: 0 };
  const decoder = new StringDecoder();
  const output = decoder.write(bytes);
  const held = decoder.end() ? bytes.length - bytes.findLastIndex((byte) => byte >= 0xc0) : 0;
  return { output, held };
}
