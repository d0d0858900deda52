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

const NEVER = 2 ** 31 - 1;

/** In place, since a daemon may already have the file mapped. */
const arm = (counter, at, error) => writeFileSync(counter, Int32Array.of(0, 0, at, error), { flag: "r+" });

/** The variables under which processes share a counter. They come to no harm until `runWithFault`. */
export function faultEnvironment(world) {
  const counter = world.freshPath("counter");
  writeFileSync(counter, Int32Array.of(0, 0, NEVER, 0));
  return { LD_PRELOAD: (library ??= buildLibrary()), FAULT_COUNTER: counter };
}

/**
 * Runs `git-awbs ARGS --json` with `fault` at its write step number `at`, or killed after `afterMs`. Returns how
 * many steps it took, how long, and its answer if it gave one.
 */
export async function runWithFault({ place, args, input }, env, { fault = "kill", at = NEVER, afterMs }) {
  const counter = env.FAULT_COUNTER;
  arm(counter, at, FAULTS[fault]);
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
  const steps = readFileSync(counter).readInt32LE(0);
  arm(counter, NEVER, 0);
  return { answer, steps, ms: performance.now() - started };
}
