import assert from "node:assert/strict";
import { findingCodes, follow, rejected, testOnBothBackends } from "../../support/hooks.js";
import { CURRENT_GIT } from "../../support/programs.js";
import { test } from "../../support/suite.js";

const EMPTY_COMMIT = ["commit", "--allow-empty", "-m", "x"];
const LEDGER = "refs/awbs/ledger";

/** Leaves the hooks a Git, a shell's usual tools, and no git-awbs. */
function withoutProgram(repo) {
  const settings = ".git/hooks/awbs/settings.sh";
  repo.write({ [settings]: `${repo.read(settings)}awbs_program=/gone\n` });
  repo.world.env.PATH = repo.world.env.PATH.split(":")
    .filter((entry) => !repo.world.place(entry).has("git-awbs"))
    .join(":");
}

async function everydayWork(world, options) {
  const repo = await world.database(undefined, options);
  await repo.land({ "src/a.txt": "landed\n" });
  await repo.view({ write: ["src"] });
  const other = world.repository();
  for (let number = 0; number < 12; number++) other.git("tag", `v${number}`);
  withoutProgram(repo);
  repo.write({ "src/b.txt": "edit\n" }).git("stash");
  repo.git("worktree", "add", "-b", "topic", `${repo.dir}-linked`);
  world.place(`${repo.dir}-linked`).git(...EMPTY_COMMIT);
  repo.git("fetch", "--tags", other.dir, "main:imported");
  for (const command of [
    "pack-refs --all",
    "gc --prune=now",
    "reset --hard",
    "stash pop",
    "branch -D imported",
  ])
    repo.git(...command.split(" "));
  rejected(repo, ["commit", "-am", "x"], /git-awbs guards this ref/);
  rejected(repo, ["update-ref", "-d", LEDGER], /git-awbs guards this ref/);
  return repo;
}

testOnBothBackends(
  "everyday work never starts git-awbs, and guarded refs fail closed without it",
  everydayWork,
);

test.needs("a current Git", CURRENT_GIT, "the refs can be migrated", async (world) => {
  world.usePrograms(CURRENT_GIT);
  const repo = await everydayWork(world, {});
  repo.git("worktree", "remove", `${repo.dir}-linked`);
  repo.git("refs", "migrate", "--ref-format=reftable");
  rejected(repo, ["commit", "--no-verify", "-am", "x"], /git-awbs guards this ref/);
});

test("a client with neither Node on its PATH nor AWBS_HOME is held to the rules", async (world) => {
  const repo = await world.database();
  const tools = world.place(world.freshPath("bin")).write({ git: { link: "/usr/bin/git" } });
  const options = { env: { PATH: tools.dir, AWBS_HOME: undefined } };
  rejected(repo, EMPTY_COMMIT, /Branch main is protected/, options);
  repo.git("switch", "-qc", "topic");
  assert.equal(repo.run("git", EMPTY_COMMIT, options).status, 0);
});

test("each refusal names a way on that works", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "mine\n" }).git("add", ".");
  follow(
    repo,
    rejected(repo, ["commit", "--no-verify", "-m", "x"], /not a trusted commit/),
    "git awbs commit",
  );
  assert.equal(repo.trusted("src/a.txt"), "mine\n");

  repo.git("switch", "-qc", "topic");
  repo.commit({ "src/b.txt": "topic\n" });
  repo.git("switch", "-q", "main");
  const message = rejected(repo, ["merge", "topic"], /not a trusted commit/);
  follow(repo, message, "git stash");
  assert.equal(repo.git("status", "--porcelain"), "");
  follow(repo, message, "git awbs adopt");
  assert.equal(repo.trusted("src/b.txt"), "topic\n");
  assert.deepEqual(await findingCodes(repo), []);
});

test("a guarded ref is found late in a long transaction, and in a linked work tree", async (world) => {
  const repo = await world.database();
  const lines = Array.from({ length: 20 }, (_, number) => `create refs/tags/t${number} HEAD\n`);
  rejected(repo, ["update-ref", "--stdin"], /is protected/, {
    input: `${lines.join("")}delete refs/heads/main\n`,
  });
  repo.git("switch", "-q", "--detach");
  repo.git("worktree", "add", `${repo.dir}-linked`, "main");
  rejected(world.place(`${repo.dir}-linked`), EMPTY_COMMIT, /moves only along the trusted chain/);
});

test("the ledger only grows, its mirrors only agree with it, and both can be restored", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "landed\n" });
  const { view } = await repo.view({ write: ["src"] });
  const foreign = await world.database();
  rejected(repo, ["update-ref", LEDGER, `${LEDGER}^`], /ledger only grows/);
  rejected(repo, ["update-ref", "-d", LEDGER], /would delete it/);
  rejected(repo, ["fetch", foreign.dir, `+${LEDGER}:${LEDGER}`], /ledger only grows/);
  rejected(repo, ["update-ref", "refs/awbs/trusted", "main^"], /repeats the ledger/);
  rejected(repo, ["update-ref", "-d", `refs/awbs/views/${view.viewId}`], /repeats the ledger/);
  rejected(repo, ["notes", "--ref=awbs", "add", "-f", "-m", "forged"], /repeats the ledger/);
  for (const damage of [
    ["update-ref", LEDGER, `${LEDGER}^`],
    ["update-ref", "-d", LEDGER],
  ]) {
    repo.rawGit(...damage);
    follow(repo, rejected(repo, EMPTY_COMMIT, /until the ledger verifies/), "git update-ref");
  }
  assert.deepEqual(await findingCodes(repo), []);
});

testOnBothBackends("a new policy holds at once", async (world, options) => {
  const repo = await world.database(undefined, options);
  repo.git("switch", "-qc", "topic");
  repo.git(...EMPTY_COMMIT);
  await repo.db.setPolicy({ guardAllBranches: true });
  repo.git("pack-refs", "--all");
  rejected(repo, EMPTY_COMMIT, /guards every branch/);
  rejected(repo, [...EMPTY_COMMIT, "--no-verify"], /takes no new commit/);
  repo.git("branch", "copy");
  await repo.db.setPolicy({ guardAllBranches: false, protectedBranch: 'tr"unk/数据' });
  repo.git("switch", "-q", "main");
  repo.git(...EMPTY_COMMIT);
  repo.git("switch", "-q", 'tr"unk/数据');
  rejected(repo, EMPTY_COMMIT, /is protected/);
});

test("hooks installed before the first commit let it through, then guard it", async (world) => {
  const repo = world.place(world.freshPath("new")).write({ "a.txt": "a\n" });
  assert.equal(repo.ok("init").hooks, "installed");
  repo.git(...EMPTY_COMMIT);
  repo.ok("ledger", "bootstrap");
  rejected(repo, EMPTY_COMMIT, /is protected/);
});
