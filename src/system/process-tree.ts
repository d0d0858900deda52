import { spawnSync } from "node:child_process";
import { listDirectory, readText } from "./files.js";

function childrenOf(pid: number): number[] {
  const listed =
    process.platform === "linux"
      ? listDirectory(`/proc/${pid}/task`).map((task) => readText(`/proc/${pid}/task/${task}/children`) ?? "")
      : [spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" }).stdout ?? ""];
  return (listed.join(" ").match(/\d+/g) ?? []).map(Number);
}

/** Ends `pid` and all that it started. A command that prompts must stay in our process group, so no group will do. */
export function endProcessTree(pid: number): void {
  try {
    const children = childrenOf(pid);
    for (const child of children) endProcessTree(child);
    process.kill(pid);
  } catch {
    // It has ended by itself meanwhile.
  }
}
