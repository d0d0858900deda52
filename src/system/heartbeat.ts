// A process in another container or on another machine cannot be looked up, so it shows that it lives by touching
// the files that it owns. After a silence it counts as dead.
import { lutimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { BoundedCache } from "../base/collections.js";
import { lstat } from "./files.js";
import { processState } from "./process-identity.js";

const BEAT_MS = 1000;
const SILENCE_MS = 15_000;
const LOOK_AGAIN_MS = 100;

const beating = new Set<string>();
let timer: NodeJS.Timeout | undefined;
/** When this process first saw each beat that is dated in the future. */
const firstSeen = new BoundedCache<number>(1000, () => 1);

function beat(): void {
  for (const path of beating) {
    try {
      lutimesSync(path, new Date(), new Date());
    } catch {
      // It is not there yet, or no longer.
    }
  }
}

/** Touches `path` every second until `stopBeating`. */
export function startBeating(path: string): void {
  beating.add(path);
  timer ??= setInterval(beat, BEAT_MS).unref();
}

export function stopBeating(path: string): void {
  beating.delete(path);
  if (beating.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}

/** How long ago `path` was touched. A clock that runs ahead cannot put that off for ever. */
function silenceOf(path: string): number {
  const touched = lstat(path)?.mtimeMs ?? -Infinity;
  if (touched <= Date.now()) return Date.now() - touched;
  const seen = firstSeen.get(`${touched} ${path}`) ?? performance.now();
  firstSeen.set(`${touched} ${path}`, seen);
  return performance.now() - seen;
}

/** Whether the process `name`, which beats on `path` while it lives, is known to be dead. */
export function isDead(name: string, path: string, silenceMs = SILENCE_MS): boolean {
  const state = processState(name);
  return state === "unknown" ? silenceOf(path) > silenceMs : state === "gone";
}

/** Whether it lives. For a process elsewhere, this waits for its next beat or for the silence to end. */
export async function isAlive(name: string, path: string): Promise<boolean> {
  const before = lstat(path)?.mtimeMs;
  for (; !isDead(name, path); await sleep(LOOK_AGAIN_MS))
    if (processState(name) === "running" || (lstat(path)?.mtimeMs ?? before) !== before) return true;
  return false;
}
