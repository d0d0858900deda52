import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { which } from "../support/programs.js";

export const CAN_INJECT = process.platform === "linux" && which("cc");

export const FAULTS = {
  kill: 0,
  "full disk": constants.errno.ENOSPC,
  "read-only disk": constants.errno.EROFS,
};

let library;

function buildLibrary() {
  const directory = mkdtempSync(join(tmpdir(), "awbs-fault-"));
  process.once("exit", () => rmSync(directory, { recursive: true }));
  const source = fileURLToPath(new URL("fault.c", import.meta.url));
  execFileSync("cc", ["-shared", "-fPIC", "-o", join(directory, "fault.so"), source, "-ldl"]);
  return join(directory, "fault.so");
}

/**
 * Runs `git-awbs ARGS --json` with `fault` at its write step number `at`, or killed after `afterMs`. Returns how
 * many steps it took, how long, and its answer if it gave one.
 */
export async function runWithFault({ place, args, input }, { fault = "kill", at = 2 ** 31 - 1, afterMs }) {
  const counter = place.world.freshPath("counter");
  writeFileSync(counter, Buffer.alloc(8));
  const env = {
    LD_PRELOAD: (library ??= buildLibrary()),
    FAULT_COUNTER: counter,
    FAULT_AT: `${at}`,
    FAULT_ERRNO: `${FAULTS[fault]}`,
  };
  const started = performance.now();
  const child = place.start("git-awbs", [...args, "--json"], { env });
  child.stdin.on("error", () => undefined).end(input);
  const timer =
    afterMs === undefined
      ? undefined
      : setTimeout(() => child.exitCode === null && process.kill(-child.pid, "SIGKILL"), afterMs);
  const { stdout, stderr, signal } = await child.ended;
  clearTimeout(timer);
  const answer = stdout.endsWith("\n") ? JSON.parse(stdout) : undefined;
  assert.ok(answer || signal === "SIGKILL", `it ended without an answer: ${stderr}`);
  assert.notEqual(answer?.error?.code, "E_INTERNAL", answer?.error?.message);
  return { answer, steps: readFileSync(counter).readInt32LE(0), ms: performance.now() - started };
}
