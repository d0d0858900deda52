// Pushes, pulls, the server's hook and the CI job.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { appendEntry } from "../../../dist/authority/append.js";
import { forgeEntry } from "../../support/forge.js";
import { findingCodes, follow, rejected, testOnBothBackends } from "../../support/hooks.js";
import { PROJECT } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const LEDGER = "refs/awbs/ledger";
const EVERYTHING = ["--atomic", "origin", "main", "+refs/awbs/*:refs/awbs/*"];
const FORCE = ["-c", "core.hooksPath=/dev/null", "push", "--force", "origin"];

async function withRemote(world, { init = [] } = {}) {
  const owner = await world.database(undefined, { init });
  const remote = world.place(world.freshPath("remote"));
  owner.git("init", "-q", "--bare", ...init, remote.dir);
  owner.git("remote", "add", "origin", remote.dir);
  return { owner, remote };
}

function cloneOf({ world, dir }, init = []) {
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "-q", "--no-local", ...init, dir, clone.dir);
  return clone;
}

test("a push carries no outside commit to the protected branch, and does not outrun the ledger", async (world) => {
  const { owner } = await withRemote(world);
  owner.git("push", "origin", "main");
  owner.rawGit("push", ...EVERYTHING);
  await owner.land({ "src/a.txt": "landed\n" });
  rejected(owner, ["push", "origin", "main"], /ahead of what the remote's ledger explains[^]*git awbs sync/);
  owner.git("push", ...EVERYTHING);
  rejected(owner, ["push", "--force", "origin", "main^:refs/heads/main"], /cannot go back/);
  rejected(owner, ["push", "--force", "origin", `${LEDGER}^:${LEDGER}`], /would not continue/);
  owner.commit({ "src/b.txt": "outside\n" });
  rejected(owner, ["push", "origin", "main"], /not a trusted commit/);
  owner.git("push", "origin", "main:topic");
});

testOnBothBackends("git pull brings the ledger when it needs it", async (world, options) => {
  const { owner, remote } = await withRemote(world, options);
  owner.rawGit("push", ...EVERYTHING);
  const clone = cloneOf(remote, options.init);
  clone.db = await clone.open();
  await clone.db.join({ trust: owner.chainId });
  for (const pull of [["pull"], ["pull", "--rebase", "origin", "main"]]) {
    const { commit } = await owner.land({ "src/a.txt": `${pull}\n` });
    owner.rawGit("push", ...EVERYTHING);
    clone.git(...pull);
    assert.equal(clone.git("rev-parse", "main", "refs/awbs/trusted"), `${commit}\n${commit}`);
  }
  owner.commit({ "src/b.txt": "outside\n" });
  owner.git(...FORCE, "main");
  rejected(clone, ["pull"], /not a trusted commit/);
  assert.deepEqual(await findingCodes(clone), []);
});

test("a pull from a successor chain points to join, not to adopt", async (world) => {
  const { owner, remote } = await withRemote(world);
  owner.rawGit("push", ...EVERYTHING);
  const clone = cloneOf(remote);
  await (await clone.open()).join({ trust: owner.chainId });
  rmSync(join(world.home, "keys"), { recursive: true });
  await owner.db.bootstrap({ succeed: true });
  await owner.land({ "src/a.txt": "landed\n" });
  owner.rawGit("push", ...EVERYTHING);
  assert.doesNotMatch(rejected(clone, ["pull"], /git awbs join --trust/), /adopt/);
});

test("a clone with hooks and no ledger can fetch it as the message says", async (world) => {
  const owner = await world.database();
  const clone = cloneOf(owner);
  clone.db = await clone.open();
  await clone.db.installHooks();
  follow(clone, (await refusal("E_NOT_INITIALIZED", clone.db.status())).hint, "git fetch");
  await clone.db.verifyLedger({ trust: owner.chainId });
  rejected(clone, ["commit", "--allow-empty", "-m", "x"], /is protected/);
});

test("a server takes only what the trusted ledger explains", async (world) => {
  const { owner, remote } = await withRemote(world);
  // With a core.hooksPath the server also gets hooks that only forward, and those must not guard.
  remote.git("config", "core.hooksPath", world.freshPath("shared"));
  assert.ok(remote.ok("hooks", "install", "--server", "--trust", owner.chainId).server);
  const foreign = await world.database();
  foreign.git("remote", "add", "origin", remote.dir);
  rejected(foreign, [...FORCE, LEDGER], /holds no entry/);
  rejected(owner, [...FORCE, "main"], /no ledger yet/);
  await owner.land({ "src/a.txt": "landed\n" });
  await owner.db.sync();
  const before = remote.git("for-each-ref");
  rejected(foreign, [...FORCE, LEDGER], /rewind or fork/);
  rejected(owner, [...FORCE, `${LEDGER}^:${LEDGER}`], /rewind or fork/);
  rejected(owner, [...FORCE, `:${LEDGER}`], /cannot be deleted/);
  rejected(owner, [...FORCE, "main^:refs/heads/main"], /cannot go back/);
  rejected(owner, [...FORCE, "main^:refs/awbs/trusted"], /repeats the ledger/);
  const outside = owner.commit({ "src/b.txt": "outside\n" });
  rejected(owner, [...FORCE, "main"], /not a trusted commit/);
  assert.equal(remote.git("for-each-ref"), before);
  assert.notEqual(remote.run("git", ["cat-file", "-e", outside]).status, 0);
  owner.git(...FORCE, "main:topic");

  rmSync(join(world.home, "keys"), { recursive: true });
  const { chainId } = await owner.db.bootstrap({ succeed: true });
  assert.match(
    (await refusal("E_REMOTE", owner.db.sync())).message,
    /replace the server's chain[^]*uninstall/,
  );
  remote.ok("hooks", "uninstall");
  await owner.db.sync();
  assert.ok(remote.ok("hooks", "install", "--server", "--trust", chainId).server);
});

test("a server refuses a well-signed entry that breaks the rules, and so does the CI job", async (world) => {
  const { owner, remote } = await withRemote(world);
  await owner.land({ "src/a.txt": "landed\n" });
  owner.rawGit("push", ...EVERYTHING);
  const db = await remote.open();
  await refusal("E_UNKNOWN_CHAIN", db.installHooks({ server: true, trust: "f".repeat(64) }));
  await refusal("E_USAGE", owner.db.installHooks({ server: true, trust: owner.chainId }));
  await db.installHooks({ server: true, trust: owner.chainId });
  const job = cloneOf(remote);
  const runJob = (commit) =>
    job.run(join(PROJECT, "templates/ci/check-push.sh"), [owner.chainId, "refs/heads/main", commit]);
  const trusted = job.git("rev-parse", "main");
  assert.equal(runJob(trusted).status, 0);
  const outside = owner.commit({ "src/b.txt": "outside\n" });
  assert.match(runJob(job.commit({ "src/b.txt": "outside\n" })).stderr, /not a trusted commit/);

  const { operation } = (await owner.db.inspectLedger()).entry;
  await forgeEntry(owner, async ({ head, batch, signer, time }) => {
    const { changes } = operation;
    const lie = { type: "commit", changesetId: "0".repeat(64), baseCommit: trusted, changes };
    return (await appendEntry(batch, head, { operation: lie, trustedCommit: outside, time }, signer)).commit;
  });
  rejected(owner, [...FORCE, LEDGER], /does not verify: entry \d+ \(commit\)/);
  await db.uninstallHooks();
  owner.git(...FORCE, LEDGER);
  assert.match(runJob(trusted).stderr, /does not verify: entry \d+ \(commit\)/);
});
