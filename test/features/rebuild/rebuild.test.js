import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { controllerToken, sealCheaply, startSession } from "../../support/authority.js";
import { gitWrapper, killAtGit, killAtRename } from "../../support/crash.js";
import { CURRENT_GIT, which } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const REBUILD = ["db", "clean-rebuild"];

const siblings = (repo, kind) =>
  fs
    .readdirSync(repo.world.root)
    .filter((name) => name.startsWith(`${basename(repo.dir)}.${kind}-`))
    .map((name) => repo.world.place(join(repo.world.root, name)));

const inodesUnder = (place) =>
  fs.readdirSync(place.dir, { recursive: true }).map((name) => fs.lstatSync(place.path(name)).ino);

const entryTypes = async (db) => (await db.log()).entries.map(({ type }) => type);

test("everything that Git and the ledger hold survives, and the rest is in the backup", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  repo.git("remote", "add", "origin", "../elsewhere");
  repo.git("branch", "side");
  repo.write({ "src/a.txt": "stashed" }).git("stash", "--quiet");
  const linked = [world.freshPath("linked"), repo.path("trees/inner")].map((dir) => {
    repo.git("worktree", "add", "--quiet", "--detach", dir);
    return world.place(dir).write({ "README.md": "linked" });
  });
  const inside = (await repo.view({ write: ["docs"], out: repo.path("ws") })).write({
    "docs/guide.md": "inside",
  });
  const beside = (await repo.view({ write: ["lib"] })).write({ "lib/c.txt": "pending" });
  const { changesetId } = await db.collect({ workspace: beside.dir });
  repo.write({ "README.md": "outside" }).rawGit("commit", "--quiet", "-am", "Outside");
  const outside = repo.git("rev-parse", "HEAD");
  repo.git("switch", "--quiet", "--detach");
  repo.git("commit", "--quiet", "--allow-empty", "-m", "Detached");
  const detached = repo.git("rev-parse", "HEAD");
  repo.git("replace", "side", outside, "--force");
  repo.write({ "src/b.txt": "dirty", untracked: "mine", ".git/index.lock": "", ".git/MERGE_HEAD": outside });

  assert.equal((await db.cleanRebuild({ dryRun: true })).entryHash, null);
  assert.deepEqual(siblings(repo, "backup"), []);
  const result = await db.cleanRebuild();
  const backup = world.place(result.backup);
  assert.deepEqual(result.carried.toSorted(), ["trees/inner", "ws"]);
  assert.deepEqual([backup.read("src/b.txt"), backup.read("untracked")], ["dirty", "mine"]);
  const old = new Set(inodesUnder(backup));
  assert.deepEqual(
    inodesUnder(repo).filter((inode) => old.has(inode)),
    [],
  );

  await db.purgeBackups({ names: [result.backup], yes: true });
  assert.equal(repo.git("status", "--porcelain", "--branch"), "## main\n?? trees/");
  assert.equal(repo.git("rev-parse", result.outsideBranch, result.detachedBranch), `${outside}\n${detached}`);
  assert.deepEqual([repo.git("remote"), repo.git("show", "stash:src/a.txt")], ["origin", "stashed"]);
  for (const place of linked) assert.equal(place.git("status", "--porcelain"), " M README.md");
  assert.equal(beside.ok("status").view.viewId, beside.view.viewId);
  assert.equal((await db.apply({ changesetId })).checkout, "updated");
  assert.equal((await db.apply({ workspace: inside.dir })).checkout, "updated");
  repo.git("worktree", "remove", "--force", linked[1].dir);
  assert.deepEqual((await db.audit()).findings, []);
  assert.ok((await entryTypes(db)).includes("rebuild"));
  await db.verifyLedger({ deep: true });
  repo.git("fsck", "--no-dangling");
});

test("generated hooks are carried over, through a link too, and no other ignored file", async (world) => {
  const files = { ".gitignore": "_\n", tools: { link: "scripts" }, "scripts/kept": "" };
  const repo = await world.database(files, { config: { "core.hooksPath": "tools/_" } });
  await repo.write({ "scripts/_/pre-commit": "generated", _: "other" }).db.cleanRebuild();
  assert.deepEqual([repo.read("tools/_/pre-commit"), repo.has("_")], ["generated", false]);
});

test("a backup can be read but not signed in, and leads no workspace astray", async (world) => {
  const repo = await world.database();
  const workspace = await repo.view({ write: ["src"] });
  const backup = world.place(repo.ok(...REBUILD).backup);
  const db = await backup.open();
  const error = await refusal("E_UNAUTHORIZED", db.openTask({ goal: "Fork" }));
  assert.ok(error.hint.includes(`cd ${repo.dir}\``));
  await refusal("E_UNAUTHORIZED", db.cleanRebuild());
  assert.equal((await db.doctor()).findings[0].hint, error.hint);
  const [there, here] = [await db.status(), await (await workspace.open()).status()];
  assert.equal(here.entries, there.entries + 1);
  assert.equal((await db.listBackups()).backups.length, 1);
});

test("purge deletes only what is named, confirmed and truly a backup", async (world) => {
  const repo = await world.database(SAMPLE, { clock: () => new Date("2026-03-01T09:30:00Z") });
  const { db } = repo;
  const first = await db.cleanRebuild({ operationId: "once" });
  assert.equal((await db.cleanRebuild({ operationId: "once" })).replayed, true);
  const second = await db.cleanRebuild();
  const lookAlike = world.place(`${repo.dir}.backup-20200101T000000Z`).write({ precious: "x" });
  assert.deepEqual(
    repo.ok("db", "backups", "list").backups.map(({ path, createdAt }) => [path, createdAt]),
    [
      [first.backup, "2026-03-01T09:30:00.000Z"],
      [second.backup, "2026-03-01T09:30:01.000Z"],
    ],
  );
  await refusal("E_USAGE", db.purgeBackups({ names: [first.backup] }));
  for (const other of [lookAlike.dir, repo.dir, ".."])
    await refusal("E_NOT_FOUND", db.purgeBackups({ names: [first.backup, other], yes: true }));
  repo.ok("db", "backups", "purge", `${basename(first.backup)}/`, "--yes");
  assert.deepEqual(
    siblings(repo, "backup").map(({ dir }) => dir),
    [lookAlike.dir, second.backup],
  );
});

test("a rebuild that cannot succeed leaves nothing behind", async (world) => {
  const repo = await world.database();
  const loose = (path) => repo.git("rev-parse", `HEAD:${path}`).replace(/^../, ".git/objects/$&/");
  const [a, b] = [repo.path(loose("src/a.txt")), repo.path(loose("src/b.txt"))];
  fs.rmSync(a);
  fs.copyFileSync(b, a);
  assert.deepEqual((await refusal("E_CORRUPT", repo.db.cleanRebuild())).details.paths, ["src/a.txt"]);
  fs.rmSync(join(world.home, "keys"), { recursive: true });
  await refusal("E_AUTHORITY_UNAVAILABLE", repo.db.cleanRebuild());
  assert.deepEqual([...siblings(repo, "backup"), ...siblings(repo, "rebuild")], []);
});

test("a branch made during the copy stops the rebuild, so that it is not left in the backup", async (world) => {
  const repo = await world.database();
  const late = `env -i PATH="\${PATH#*:}" git -C ${repo.dir} branch late`;
  world.usePrograms(gitWrapper(world, "read-tree --reset", late));
  await refusal("E_LOCKED", (await repo.open()).cleanRebuild());
  assert.deepEqual([...siblings(repo, "backup"), ...siblings(repo, "rebuild")], []);
});

test.needs("git-lfs", which("git-lfs"), "LFS files are checked out from the copied store", async (world) => {
  const repo = world.repository();
  repo.git("lfs", "install", "--local");
  repo.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "data.bin": "large" });
  const { db } = await world.initialise(repo);
  await db.cleanRebuild();
  assert.deepEqual([repo.read("data.bin"), repo.git("status", "--porcelain")], ["large", ""]);
});

test.needs("a current Git", CURRENT_GIT, "reftable, SHA-256, and a cherry-pick under way", async (world) => {
  world.usePrograms(CURRENT_GIT);
  const repo = await world.database(SAMPLE, { init: ["--ref-format=reftable", "--object-format=sha256"] });
  repo.git("switch", "--quiet", "-c", "side");
  const picked = repo.commit({ "src/a.txt": "one" });
  repo.commit({ "src/a.txt": "two" });
  assert.equal(repo.run("git", ["cherry-pick", picked]).status, 1);
  await repo.db.cleanRebuild();
  assert.deepEqual(repo.files(), SAMPLE);
  assert.doesNotMatch(repo.git("status"), /cherry/);
  assert.equal((await repo.land({ x: "x" })).checkout, "updated");
});

for (const [step, kill] of Object.entries({
  "while the draft is checked out": (repo) => killAtGit(repo, "read-tree --reset", REBUILD),
  "before the first rename": (repo) => killAtRename(repo, /\.backup-\w+$/, REBUILD),
  "between the renames": (repo) => killAtRename(repo, /\/repo-\d+$/, REBUILD),
  "before a workspace is moved over": (repo) => killAtRename(repo, /\/ws$/, REBUILD),
  "before the backup has its own id": (repo) => killAtRename(repo, /\.backup-.*clone-id$/, REBUILD),
  "before the entry is stored": (repo) => killAtRename(repo, /\/objects\/\w\w\/\w+$/, REBUILD),
  "after the entry": (repo) => {
    fs.rmSync(repo.path(".git/awbs/maintained"));
    return killAtGit(repo, "maintenance run", REBUILD);
  },
})) {
  test(`killed ${step}, it is finished by running it again`, async (world) => {
    const repo = await world.database(SAMPLE, { config: { "maintenance.auto": "true" } });
    const workspace = (await repo.view({ write: ["src"], out: repo.path("ws") })).write({
      "src/a.txt": "work",
    });
    repo.write({ untracked: "mine" });
    assert.ok(kill(repo));
    const shell = await (siblings(repo, "backup")[0] ?? repo).open();
    await shell.status();
    const { backup } = await shell.cleanRebuild();
    assert.deepEqual([siblings(repo, "backup").length, siblings(repo, "rebuild").length], [1, 0]);
    assert.equal(world.place(backup).read("untracked"), "mine");
    assert.equal((await (await workspace.open()).status()).entries, 3);
    const db = await repo.open();
    assert.deepEqual(await entryTypes(db), ["rebuild", "view-create", "genesis"]);
    await db.apply({ workspace: workspace.dir });
    assert.deepEqual((await db.audit()).findings, []);
  });
}

test("the command takes a session's token", async (world) => {
  const repo = await world.database();
  await sealCheaply(repo);
  await startSession(repo);
  assert.equal(repo.json(...REBUILD).error.code, "E_UNAUTHORIZED");
  const { status, stderr } = repo.run("git", ["awbs", ...REBUILD, "--control-token-stdin"], {
    input: controllerToken,
  });
  assert.equal(status, 0, stderr);
  assert.equal(repo.ok("log").entries[0].type, "rebuild");
});
