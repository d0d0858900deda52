import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { which } from "../support/programs.js";

export const CAN_INJECT = process.platform === "linux" && which("cc");

/** What can happen at a write step, with the numbers of fault.c. */
export const FAULTS = {
  kill: 0,
  "full disk": constants.errno.ENOSPC,
  "read-only disk": constants.errno.EROFS,
  "git gc": -1,
  "clock jump": -2,
};

/** A rebuild stops for a gc, and Git's own fetch fails when one removes the directory that it has just made. */
const YIELDED_TO_GC = /changed the repository while it was being copied|unable to create temporary file/;

function mayFail(fault, output) {
  if (fault?.endsWith("git gc")) return YIELDED_TO_GC.test(output);
  return ["kill", "full disk", "read-only disk"].includes(fault);
}

let library;

function buildLibrary() {
  const directory = mkdtempSync(join(tmpdir(), "awbs-fault-"));
  process.once("exit", () => rmSync(directory, { recursive: true }));
  const source = fileURLToPath(new URL("fault.c", import.meta.url));
  execFileSync("cc", ["-shared", "-fPIC", "-o", join(directory, "fault.so"), source, "-ldl"]);
  return join(directory, "fault.so");
}

const THROUGHOUT = ["closed output", "endless git gc"];
const NEVER = 2 ** 31 - 1;

/** In place, since a daemon may already have the file mapped. */
const arm = (counter, at, fault) => writeFileSync(counter, Int32Array.of(0, 0, at, fault, 0), { flag: "r+" });

/** The variables under which processes share a counter. They come to no harm until `runWithFault`. */
export function faultEnvironment(world) {
  const counter = world.freshPath("counter");
  writeFileSync(counter, Int32Array.of(0, 0, NEVER, 0, 0));
  return { LD_PRELOAD: (library ??= buildLibrary()), FAULT_COUNTER: counter };
}

/** A daemon outlives the command that started it, but it must not linger. */
export async function untilDaemonsEnd({ FAULT_COUNTER }) {
  const script =
    'for p in $(grep -lsF session-daemon.js /proc/[0-9]*/cmdline); do grep -lsF "$0" "${p%/*}/environ"; done';
  const remains = () => spawnSync("sh", ["-c", script, FAULT_COUNTER]).stdout.length > 0;
  for (let tries = 0; remains(); tries++) {
    assert.ok(tries < 600, "a daemon was left behind");
    await sleep(50);
  }
}

/** What fault.c runs. Git may be its parent, so it drops the variables that Git sets for itself. */
function gcScript({ world, dir }) {
  const variables = Object.entries(world.env).map(([name, value]) => `${name}='${value}'`);
  return `env -i ${variables.join(" ")} git -C '${dir}' gc --quiet`;
}

/** Runs `git gc` over and over, until the function that it returns is called. */
export function collectGarbageBeside(repo) {
  const stop = repo.world.freshPath("stop");
  const loop = 'until [ -e "$1" ]; do git -C "$0" gc --quiet; done';
  const { ended } = repo.world.place().start("sh", ["-c", loop, repo.dir, stop]);
  return () => (writeFileSync(stop, ""), ended);
}

/**
 * Runs `git-awbs ARGS --json` with `fault` at its write step number `at`, or killed after `afterMs`. The faults
 * "closed output" and "endless git gc" last throughout. Returns how many steps it took, how long, its answer
 * if it gave one, and whether the fault fired: a command can end before the step or the instant comes.
 */
export async function runWithFault({ repo, place = repo, args, input }, env, { fault, at = NEVER, afterMs }) {
  const counter = env.FAULT_COUNTER;
  writeFileSync(`${counter}.sh`, gcScript(repo));
  arm(counter, at, FAULTS[fault] ?? 0);
  const stopCollecting = fault === "endless git gc" ? collectGarbageBeside(repo) : undefined;
  const started = performance.now();
  const child = place.start(
    "git-awbs",
    args.toSpliced(args.includes("--") ? args.indexOf("--") : args.length, 0, "--json"),
    { env },
  );
  child.stdin.on("error", () => undefined).end(input);
  if (fault === "closed output") for (const output of [child.stdout, child.stderr]) output.destroy();
  const timer =
    afterMs === undefined
      ? undefined
      : setTimeout(() => child.exitCode === null && process.kill(-child.pid, "SIGKILL"), afterMs);
  const { status, stdout, stderr, signal } = await child.ended;
  const ms = performance.now() - started;
  clearTimeout(timer);
  const counted = readFileSync(counter);
  const steps = counted.readInt32LE(0);
  const fired =
    THROUGHOUT.includes(fault) ||
    (afterMs === undefined ? counted.readInt32LE(16) === 1 : signal === "SIGKILL");
  arm(counter, NEVER, 0);
  await stopCollecting?.();
  if (!mayFail(fault, stdout)) assert.equal(status, 0, stdout + stderr);
  if (fault === "closed output") return { answer: { ok: true }, steps, ms, fired };
  const answer = stdout.endsWith("\n") ? JSON.parse(stdout) : undefined;
  assert.ok(answer || signal === "SIGKILL", `it ended without an answer: ${stderr}`);
  assert.notEqual(answer?.error?.code, "E_INTERNAL", answer?.error?.message);
  return { answer, steps, ms, fired };
}
