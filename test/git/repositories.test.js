import assert from "node:assert/strict";
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CURRENT_GIT, which } from "../support/programs.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

async function wholeCycle(world, repo, checkout = "updated") {
  await world.initialise(repo);
  const ws = (await repo.view({ read: ["docs"], write: ["src"] })).write({ "src/a.txt": "new" });
  assert.equal(ws.git("status", "--porcelain"), " M src/a.txt");
  const result = await repo.db.apply({
    changesetId: (await repo.db.collect({ workspace: ws.dir })).changesetId,
  });
  assert.deepEqual([result.checkout, result.warnings], [checkout, []]);
  assert.equal(repo.git("show", "HEAD:src/a.txt"), "new");
  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 3);
  assert.deepEqual((await repo.db.audit()).findings, []);
  repo.git("fsck", "--strict");
}

function cloneOf(world, ...options) {
  const origin = world.repository();
  origin.commit({ more: "history" });
  const clone = world.place(world.freshPath("clone"));
  origin.git("clone", "--quiet", ...options, `file://${origin.dir}`, clone.dir);
  return clone;
}

test("SHA-256 objects", (world) =>
  wholeCycle(world, world.repository(SAMPLE, { init: ["--object-format=sha256"] })));
test("a bare repository", (world) => wholeCycle(world, cloneOf(world, "--bare"), "none"));
test("a shallow clone", (world) => wholeCycle(world, cloneOf(world, "--depth=1")));
test("a Git directory kept elsewhere", (world) =>
  wholeCycle(world, cloneOf(world, `--separate-git-dir=${world.freshPath("git")}`)));
test("a sparse checkout", (world) => wholeCycle(world, cloneOf(world, "--sparse")));

test("a linked work tree", (world) => {
  const linked = world.place(world.freshPath("linked"));
  world.repository().git("worktree", "add", "--quiet", "-b", "work", linked.dir);
  return wholeCycle(world, linked);
});

test("no user.name, and settings that change the index", (world) => {
  const repo = world.repository(SAMPLE, {
    config: { "feature.manyFiles": "true", "core.splitIndex": "true", "commit.gpgSign": "false" },
  });
  repo.git("config", "--global", "--remove-section", "user");
  return wholeCycle(world, repo);
});

for (const format of ["files", "reftable"]) {
  test.needs("Git 2.45 or later", CURRENT_GIT, `a current Git with ${format} refs`, (world) => {
    world.usePrograms(CURRENT_GIT);
    return wholeCycle(
      world,
      world.repository(SAMPLE, { init: [`--ref-format=${format}`], config: { "feature.manyFiles": "true" } }),
    );
  });
}

for (const format of ["sha1", "sha256"]) {
  test.needs(
    "ssh-keygen",
    which("ssh-keygen"),
    `stock Git reads our notes and verifies our ${format} commits`,
    async (world) => {
      const repo = await world.database(SAMPLE, { init: [`--object-format=${format}`] });
      const { changesetId } = await repo.land({ "src/a.txt": "new" });
      assert.match(repo.git("log", "-1", "--notes=awbs"), new RegExp(`Changeset: ${changesetId}`));
      const signers = world
        .place()
        .write({ signers: repo.awbs("authority", "key", "export", "--allowed-signers").stdout })
        .path("signers");
      const verifies = (revision) =>
        repo.run("git", ["-c", `gpg.ssh.allowedSignersFile=${signers}`, "verify-commit", revision]).status ===
        0;
      assert.deepEqual(["main", "refs/awbs/ledger", "refs/awbs/ledger~2", "main^"].map(verifies), [
        true,
        true,
        true,
        false,
      ]);
    },
  );
}

test("stash, reset, clean and gc lose no view, revocation or changeset", async (world) => {
  const repo = await world.database();
  const [kept, revoked] = [await repo.view({ write: ["src"] }), await repo.view({ write: ["lib"] })];
  const { changesetId } = await repo.db.collect({ workspace: kept.write({ "src/a.txt": "new" }).dir });
  await repo.db.revokeView({ viewId: revoked.view.viewId });
  repo.write({ "README.md": "dirty" });
  for (const command of [
    "stash",
    "reset --hard",
    "clean -fdx",
    "reflog expire --expire=now --all",
    "gc --quiet --prune=now",
  ])
    repo.git(...command.split(" "));
  assert.equal(kept.git("diff", "--name-only"), "src/a.txt");
  assert.equal((await repo.db.inspectView({ viewId: revoked.view.viewId })).state, "revoked");
  assert.equal(repo.ok("apply", changesetId).checkout, "updated");
});

test("a renamed database still opens, and its views still land", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const moved = world.place(world.freshPath("moved"));
  fs.renameSync(repo.dir, moved.dir);
  assert.match(ws.json("status").error.hint, /git awbs status/);
  moved.ok("status");
  assert.equal(moved.ok("apply", ws.ok("changeset", "collect").changesetId).checkout, "updated");
});

test("init is safe to repeat, and works for a new project at an old path", async (world) => {
  const repo = await world.database();
  const again = await repo.db.init();
  assert.deepEqual([again.chainId, again.created, again.authority], [repo.chainId, false, "ready"]);
  assert.equal(repo.git("status", "--porcelain", "--ignored"), "");
  fs.rmSync(repo.dir, { recursive: true });
  fs.renameSync(world.repository().dir, repo.dir);
  assert.notEqual(repo.ok("init").chainId, repo.chainId);
});

test("init makes a repository if need be, and bootstrap starts the chain after the first commit", (world) => {
  const place = world.place(world.freshPath("new")).write({ file: "x" });
  assert.equal(place.json("status").error.code, "E_NOT_A_REPOSITORY");
  assert.match(place.awbs("init").stdout, /git awbs ledger bootstrap/);
  assert.equal(place.json("ledger", "bootstrap").error.code, "E_NOT_FOUND");
  place.git("add", "file");
  place.git("commit", "--quiet", "-m", "First");
  assert.equal(place.ok("ledger", "bootstrap").chainId, place.ok("ledger", "bootstrap").chainId);
});

test("init refuses a repository with traces of an earlier chain", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" });
  const clone = world.place(world.freshPath("clone"));
  repo.git("clone", "--quiet", ".", clone.dir);
  const db = await clone.open();
  assert.match(
    (await refusal("E_NOT_INITIALIZED", db.status())).hint,
    /git awbs join.*git fetch origin refs\/awbs\/ledger/,
  );
  await refusal("E_EARLIER_CHAIN", db.init());
  assert.ok((await db.init({ fresh: true })).created);

  for (const ref of repo.git("for-each-ref", "--format=%(refname)", "refs/awbs", "refs/notes").split("\n"))
    repo.rawGit("update-ref", "-d", ref);
  fs.rmSync(repo.path(".git/awbs"), { recursive: true });
  await refusal("E_EARLIER_CHAIN", repo.db.init({ fresh: true }));
});

test("refs that pile up are packed, so that the user's gc need not run the hook for each", async (world) => {
  const repo = await world.database();
  const input = Array.from({ length: 201 }, (_, at) => `create refs/awbs/closed/${at} HEAD\n`).join("");
  repo.run("git", ["-c", "core.hooksPath=/dev/null", "update-ref", "--stdin"], { input });
  repo.git("config", "maintenance.auto", "true");
  repo.ok("view", "create", "--write", "src");
  const isPacked = () => !repo.has(".git/refs/awbs/closed") && !repo.has(".git/refs/awbs/ledger");
  for (let tries = 0; tries < 600 && !isPacked(); tries++) await sleep(50);
  assert.ok(isPacked());
  assert.equal(repo.git("for-each-ref", "refs/awbs/closed").split("\n").length, 201);
});

test("writes start Git's automatic maintenance, unless it is turned off", async (world) => {
  const repo = await world.database(SAMPLE, { config: { "gc.autoPackLimit": "1" } });
  const packs = () => fs.readdirSync(repo.path(".git/objects/pack")).filter((name) => name.endsWith(".pack"));
  for (const content of ["1", "2", "3"]) {
    await repo.land({ file: content });
    repo.git("repack", "--quiet", "-d");
  }
  const before = packs();
  assert.equal(before.length, 3);
  repo.git("config", "maintenance.auto", "true");
  repo.ok("view", "create", "--write", "src");
  const packed = () => !packs().includes(before[0]) && !repo.has(".git/gc.pid");
  for (let tries = 0; tries < 600 && !packed(); tries++) await sleep(50);
  assert.ok(packed());
  repo.ok("ledger", "verify", "--deep");
});
