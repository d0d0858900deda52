// Deleting a large tree takes seconds. It is moved out of the way at once, and deleted by a process of its own.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ifPresent, listDirectory, makeDirectory } from "./files.js";
import { ifAllowed, removeWhatCanGo, renameIfSameDisk } from "./trash.js";

/** Deleting fewer takes no longer than starting a process. */
export const MANY_FILES = 500;
/** By then the process that was to delete a tree has been killed. */
const FORGOTTEN_MS = 10 * 60_000;
/** An agent's tools may have left directories that their owner must first make writable. */
const DELETE = 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';

const leavingsOf = (directory: string): string => join(directory, "leavings");

/** False, with nothing done, when `tree` cannot be moved to our own `directory`. Nothing may be mounted in it. */
export function removeInBackground(directory: string, tree: string): boolean {
  const [cwd, name] = [leavingsOf(directory), `${Date.now()}-${randomUUID()}`];
  makeDirectory(cwd);
  if (!ifPresent(() => ifAllowed(() => renameIfSameDisk(tree, join(cwd, name))))) return false;
  const forgotten = listDirectory(cwd).filter(
    (each) => Date.now() - Number.parseInt(each, 10) > FORGOTTEN_MS,
  );
  const words = ["-n", "19", "/bin/sh", "-c", DELETE, "sh", name, ...forgotten];
  spawn("nice", words, { cwd, detached: true, stdio: "ignore" })
    .on("error", () => removeWhatCanGo(join(cwd, name)))
    .unref();
  return true;
}

/** Deletes now what is still waiting to be deleted. */
export function emptyLeavings(directory: string): void {
  for (const name of listDirectory(leavingsOf(directory))) removeWhatCanGo(join(leavingsOf(directory), name));
}
