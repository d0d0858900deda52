import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { listDirectory, makeDirectory } from "./files.js";
import { processName, processState } from "./process-identity.js";
import { removeOwnTree } from "./trash.js";

/** A free path under `parent`. What dead processes left there is cleared first. */
export function scratchPath(parent: string): string {
  makeDirectory(parent);
  for (const name of listDirectory(parent)) {
    if (processState(name.split(".")[0]!) === "gone") removeOwnTree(join(parent, name));
  }
  return join(parent, `${processName()}.${randomUUID()}`);
}

/** Lends `work` a free path under `parent`, and removes whatever it made there. */
export async function withScratchPath<T>(parent: string, work: (path: string) => Promise<T>): Promise<T> {
  const path = scratchPath(parent);
  try {
    return await work(path);
  } finally {
    removeOwnTree(path);
  }
}
