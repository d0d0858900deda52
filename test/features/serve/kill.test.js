// Each test kills a process before each of its changes to the key directory in turn, until one survives them all.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { processName } from "../../../dist/system/process-identity.js";
import { controllerToken, recoverySecret, sealCheaply, SECRETS } from "../../support/authority.js";
import { PROJECT } from "../../support/programs.js";
import { test } from "../../support/suite.js";

const KILLER = ["--require", join(PROJECT, "test/support/kill-at-key-write.cjs")];

/** The daemon as `session start` runs it, but doomed. */
function startDaemon(repo, env, launcher = processName()) {
  const daemon = repo.start(
    process.execPath,
    [...KILLER, join(PROJECT, "dist/features/serve/session-daemon.js")],
    { env },
  );
  daemon.stdin.end(JSON.stringify({ launcher, directory: repo.dir, home: repo.world.home, ...SECRETS }));
  return { daemon, answer: text(daemon.stdout) };
}

async function assertStillSigns(repo) {
  if ((await repo.db.status()).authority !== "ready") await repo.db.recoverSession({ recoverySecret });
  await repo.view({ write: ["src"], noGit: true });
  await repo.db.verifyLedger({ deep: true });
}

/** `attempt` says whether its process was killed. */
async function atEveryStep(repo, leastSteps, attempt) {
  let step = 1;
  while (await attempt(String(step))) {
    await assertStillSigns(repo);
    step++;
  }
  assert.ok(step > leastSteps, `only ${step - 1} steps`);
}

/** Runs `act` against a daemon that is killed at the given step of it. */
async function killedDuring(repo, KILL_AT, act) {
  await sealCheaply(repo);
  const KILL_WHEN = repo.world.freshPath("armed");
  const { daemon, answer } = startDaemon(repo, { KILL_AT, KILL_WHEN });
  assert.equal(await answer, "{}");
  writeFileSync(KILL_WHEN, "");
  const error = await act().then(
    () => undefined,
    (thrown) => thrown,
  );
  if (!error) return false;
  assert.equal((await daemon.ended).signal, "SIGKILL");
  // Once the key's file is back, there is nothing to recover, and the error must not say that there is.
  const isRestored = (await repo.db.status()).authority === "ready";
  assert.equal(error.code, isRestored ? "E_NOT_FOUND" : "E_AUTHORITY_UNAVAILABLE");
  return true;
}

test("no kill during session start loses the key", async (world) => {
  const repo = await world.database();
  const KILL_WHEN = world.freshPath("armed");
  await atEveryStep(repo, 4, async (KILL_AT) => {
    writeFileSync(KILL_WHEN, "");
    const { daemon, answer } = startDaemon(repo, { KILL_AT, KILL_WHEN });
    return (await answer) === "" && (await daemon.ended).signal === "SIGKILL";
  });
  rmSync(KILL_WHEN);
  assert.equal((await repo.db.stopSession({ controllerToken })).authority, "ready");
});

test("a daemon whose command was interrupted leaves the key alone", async (world) => {
  const repo = await world.database();
  const identity = join(PROJECT, "dist/system/process-identity.js");
  const { stdout } = repo.run("node", [
    "-e",
    `import("${identity}").then((m) => console.log(m.processName()))`,
  ]);
  const { daemon, answer } = startDaemon(repo, {}, stdout.trim());
  assert.match(await answer, /interrupted/);
  await daemon.ended;
  assert.equal((await repo.db.sessionStatus()).session, "none");
  await repo.view({ write: ["src"], noGit: true });
});

test("no kill during session stop loses the key", async (world) => {
  const repo = await world.database();
  await atEveryStep(repo, 3, (step) =>
    killedDuring(repo, step, () => repo.db.stopSession({ controllerToken })),
  );
  await assertStillSigns(repo);
});

test("no kill during a rotation leaves the chain without its key", async (world) => {
  const repo = await world.database();
  await atEveryStep(repo, 2, async (KILL_AT) => {
    const args = [...KILLER, join(PROJECT, "bin/git-awbs"), "authority", "key", "rotate"];
    return repo.run(process.execPath, args, { env: { KILL_AT } }).signal === "SIGKILL";
  });
  await atEveryStep(repo, 2, (step) =>
    killedDuring(repo, step, () => repo.db.rotateKey({ controllerToken })),
  );
});
