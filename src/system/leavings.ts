// Deleting a large tree takes seconds. It is moved out of the way at once, and deleted by a process of its own.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { onDisk } from "../base/paths.js";
import { ifInReach, ifPresent, listDirectory, listEntries, makeDirectory } from "./files.js";
import { ifAllowed, removeWhatCanGo, renameIfSameDisk } from "./trash.js";

/** Deleting fewer takes no longer than starting a process. */
const MANY_FILES = 200;
/** By then the process that was to delete a tree has been killed. */
const FORGOTTEN_MS = 10 * 60_000;
/** An agent's tools may have left directories that their owner must first make writable. */
const DELETE = 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';

const leavingsOf = (directory: string): string => join(directory, "leavings");

/** False, with nothing done, when `tree` is small or cannot be moved to our own `directory`. Nothing may be mounted in it. */
export function removeInBackground(directory: string, tree: string): boolean {
  if (!isLarge(tree)) return false;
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

function isLarge(tree: string): boolean {
  const queue = ["."];
  let count = 0;
  for (const directory of queue) {
    const list = () => ifAllowed(() => listEntries(onDisk(tree, directory)));
    const entries = ifInReach(list, () => undefined) ?? [];
    if ((count += entries.length) >= MANY_FILES) return true;
    for (const { name, isDirectory } of entries) if (isDirectory) queue.push(`${directory}/${name}`);
  }
  return false;
}

/** Deletes now what is still waiting to be deleted. */
export function emptyLeavings(directory: string): void {
  for (const name of listDirectory(leavingsOf(directory))) removeWhatCanGo(join(leavingsOf(directory), name));
}
