import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { availableParallelism, constants, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onHost } from "../support/other-host.js";
import { which } from "../support/programs.js";

export const CAN_INJECT = process.platform === "linux" && which("cc");

/** What can happen at a write step, with the numbers of fault.c. */
export const FAULTS = {
  kill: 0,
  "kill under another host name": 0,
  "full disk": constants.errno.ENOSPC,
  "read-only disk": constants.errno.EROFS,
  "clock jump": -2,
};
const PAUSE = -1;
export const NEVER = 2 ** 31 - 1;

/** A command that is paused may hold what the other one waits for, so it goes on after a while, which is less than our wait for a lock. */
const patienceMs = () => Math.min(4000, 1500 * Math.max(1, loadavg()[0] / availableParallelism()));
const HUNG_MS = 180_000;

/** A rebuild stops for a gc, and Git's own fetch fails when one removes the directory that it has just made. */
const YIELDED_TO_GC = /changed the repository while it was being copied|unable to create temporary file/;

function mayFail(fault = "", output) {
  return fault.endsWith("git gc") ? YIELDED_TO_GC.test(output) : /^kill|disk$/.test(fault);
}

let library;

function buildLibrary() {
  const directory = mkdtempSync(join(tmpdir(), "awbs-fault-"));
  process.once("exit", () => rmSync(directory, { recursive: true }));
  const source = fileURLToPath(new URL("fault.c", import.meta.url));
  execFileSync("cc", ["-shared", "-fPIC", "-o", join(directory, "fault.so"), source, "-ldl"]);
  return join(directory, "fault.so");
}

/** The file through which fault.c counts the write steps of all processes that have `env`, and learns what to do. */
export class Counter {
  constructor(world) {
    this.file = world.freshPath("counter");
    writeFileSync(this.file, "");
    this.arm(NEVER);
    this.env = { LD_PRELOAD: (library ??= buildLibrary()), FAULT_COUNTER: this.file };
  }

  arm(at, fault = 0) {
    this.#write(0, [0, 0, at, fault, 0, 0]);
  }

  read() {
    const fields = readFileSync(this.file);
    return { steps: fields.readInt32LE(0), fired: fields.readInt32LE(16) === 1 };
  }

  /** Pauses what `first` starts at its step `at`, and calls `second` meanwhile, or afterwards if it has no such step. */
  async interleave(at, first, second) {
    this.arm(at, PAUSE);
    const outer = first();
    const ended = Promise.allSettled([outer]);
    while (!this.read().fired && !(await Promise.race([ended, sleep(2)])));
    const inner = second();
    await Promise.race([Promise.allSettled([inner]), sleep(patienceMs(), undefined, { ref: false })]);
    this.#write(5, [1]);
    await Promise.allSettled([outer, inner]);
    return Promise.all([outer, inner]);
  }

  /** A daemon outlives the command that started it, but it must not linger. */
  async untilDaemonsEnd() {
    const script =
      'for p in $(grep -lsF session-daemon.js /proc/[0-9]*/cmdline); do grep -lsF "$0" "${p%/*}/environ"; done';
    const remains = () => spawnSync("sh", ["-c", script, this.file]).stdout.length > 0;
    for (let tries = 0; remains(); tries++) {
      assert.ok(tries < 600, "a daemon was left behind");
      await sleep(50);
    }
  }

  /** In place, since processes have the file mapped. */
  #write(field, values) {
    const descriptor = openSync(this.file, "r+");
    writeSync(descriptor, Int32Array.from(values), 0, 4 * values.length, 4 * field);
    closeSync(descriptor);
  }
}

/** Runs `git gc` over and over, until the function that it returns is called. */
export function collectGarbageBeside(repo) {
  const stop = repo.world.freshPath("stop");
  const loop = 'until [ -e "$1" ]; do git -C "$0" gc --quiet; done';
  const { ended } = repo.world.place().start("sh", ["-c", loop, repo.dir, stop]);
  return () => (writeFileSync(stop, ""), ended);
}

/** Runs a scenario's command with `--json`, killed after `afterMs` if that is given. Returns its answer, if it gave one. */
export async function runCommand({ repo, place = repo, args, input, refusal }, env, { fault, afterMs } = {}) {
  const flags = args.toSpliced(args.includes("--") ? args.indexOf("--") : args.length, 0, "--json");
  const program = fault?.endsWith("host name")
    ? onHost("before", ["git-awbs", ...flags])
    : ["git-awbs", flags];
  const started = performance.now();
  const child = place.start(...program, { env });
  child.stdin.on("error", () => undefined).end(input);
  if (fault === "closed output") for (const output of [child.stdout, child.stderr]) output.destroy();
  const kill = () => child.exitCode === null && process.kill(-child.pid, "SIGKILL");
  const timer = setTimeout(kill, afterMs ?? HUNG_MS);
  const { status, stdout, stderr, signal } = await child.ended;
  const ran = { ms: performance.now() - started, killed: signal === "SIGKILL" };
  clearTimeout(timer);
  assert.ok(ran.ms < HUNG_MS, `it did not end: ${stdout}`);
  if (!mayFail(fault, stdout)) assert.equal(status, refusal ? 1 : 0, stdout + stderr);
  if (fault === "closed output") return { answer: { ok: !refusal }, ...ran };
  const answer = stdout.endsWith("\n") ? JSON.parse(stdout) : undefined;
  assert.ok(answer || ran.killed, `it ended without an answer: ${stderr}`);
  assert.notEqual(answer?.error?.code, "E_INTERNAL", answer?.error?.message);
  return { answer, ...ran };
}

/**
 * Runs a scenario's command with `fault` at its write step number `at`, or killed after `afterMs`. The faults
 * "closed output" and "endless git gc" last throughout. Returns how many steps it took, how long, its answer
 * if it gave one, and whether the fault fired: a command can end before the step or the instant comes.
 */
export async function runWithFault(command, counter, { fault, at = NEVER, afterMs }) {
  counter.arm(at, FAULTS[fault]);
  const stopCollecting = fault === "endless git gc" ? collectGarbageBeside(command.repo) : undefined;
  try {
    const { answer, ms, killed } = await runCommand(command, counter.env, { fault, afterMs });
    const { steps, fired } = counter.read();
    const isThroughout = fault !== undefined && !(fault in FAULTS);
    return { answer, steps, ms, fired: isThroughout || (afterMs === undefined ? fired : killed) };
  } finally {
    counter.arm(NEVER);
    await stopCollecting?.();
  }
}
