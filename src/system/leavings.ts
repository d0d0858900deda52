// Deleting a large tree takes seconds. It is moved out of the way at once, and deleted by a process of its own.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { onDisk } from "../base/paths.js";
import { ifInReach, ifPresent, listDirectory, listEntries, makeDirectory } from "./files.js";
import { ifAllowed, removeWhatCanGo, renameIfSameDisk } from "./trash.js";

/** Deleting fewer takes no longer than starting a process. */
const MANY_FILES = 64;
/** By then the process that was to delete a tree has been killed. */
const FORGOTTEN_MS = 10 * 60_000;
/** An agent's tools may have left directories that their owner must first make writable. */
const DELETE = 'nice -n 19 rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';
/** A command gives up several trees as it ends, and one process can delete them all. */
const GATHER_MS = 100;

const leavingsOf = (directory: string): string => join(directory, "leavings");

/** The trees that have been moved away, and that no process is deleting yet. */
const waiting = new Set<string>();

/**
 * False, with nothing done, when `tree` is not worth a process or cannot be moved to our own `directory`. Nothing may
 * be mounted in it. `hasCompany` says that other trees are about to go too, which together are worth one.
 */
export function removeInBackground(directory: string, tree: string, { hasCompany = false } = {}): boolean {
  if (!hasCompany && waiting.size === 0 && !isLarge(tree)) return false;
  const leavings = leavingsOf(directory);
  const moved = join(leavings, `${Date.now()}-${randomUUID()}`);
  makeDirectory(leavings);
  if (!ifPresent(() => ifAllowed(() => renameIfSameDisk(tree, moved)))) return false;
  if (waiting.size === 0) {
    setTimeout(startDeleting, GATHER_MS).unref();
    process.on("exit", startDeleting);
  }
  waiting.add(moved);
  for (const name of listDirectory(leavings))
    if (Date.now() - Number.parseInt(name, 10) > FORGOTTEN_MS) waiting.add(join(leavings, name));
  return true;
}

function startDeleting(): void {
  const trees = [...waiting];
  waiting.clear();
  process.off("exit", startDeleting);
  const deleter = spawn("/bin/sh", ["-c", DELETE, "sh", ...trees], {
    cwd: "/",
    detached: true,
    stdio: "ignore",
  });
  // What it fails to delete is forgotten, and goes with a later tree.
  deleter.on("error", () => undefined).unref();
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
