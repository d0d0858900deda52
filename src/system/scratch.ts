import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { listDirectory, makeDirectory } from "./files.js";
import { isDead, startBeating, stopBeating } from "./heartbeat.js";
import { processName } from "./process-identity.js";
import { tidyUp } from "./tidy.js";
import { removeOwnTree } from "./trash.js";

/** A paused container may still need its files, and nothing waits for them to go. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;

/** The process that `scratchPath` gave this name to. */
export const ownerOf = (name: string): string => name.split(".")[0]!;

/** Clears what dead processes left under `parent`. */
export function sweepScratch(parent: string, silenceMs?: number): void {
  for (const name of listDirectory(parent))
    if (isDead(ownerOf(name), join(parent, name), silenceMs)) removeOwnTree(join(parent, name));
}

/** A free path under `parent`. What dead processes left there is cleared first. */
export function scratchPath(parent: string): string {
  makeDirectory(parent);
  sweepScratch(parent, ABANDONED_MS);
  return join(parent, `${processName()}.${randomUUID()}`);
}

/** Lends `work` a free path under `parent`, and removes whatever it made there. */
export async function withScratchPath<T>(parent: string, work: (path: string) => Promise<T>): Promise<T> {
  const path = scratchPath(parent);
  startBeating(path);
  try {
    return await work(path);
  } finally {
    stopBeating(path);
    tidyUp(() => removeOwnTree(path));
  }
}
