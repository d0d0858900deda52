// Our hooks beside those of the user and of other tools.
import assert from "node:assert/strict";
import { cpSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { findingCodes, follow, rejected } from "../../support/hooks.js";
import { CURRENT_GIT, PROJECT, which } from "../../support/programs.js";
import { test } from "../../support/suite.js";

const COMMIT = ["commit", "--allow-empty", "-m", "x"];
const TOOLS = join(PROJECT, "node_modules", ".bin");
const script = (body) => ({ executable: `#!/bin/sh\n${body}\n` });
const LOG = 'echo "${0##*/}" >> "$HOME/ran"';

function tool(repo, name, ...args) {
  const { status, stdout, stderr } = repo.run(join(TOOLS, name), args);
  assert.equal(status, 0, stdout + stderr);
}

/** Ours refuses a commit on main, and theirs runs, once, for one on another branch. */
async function assertBothRun(repo, expected = "pre-commit\n", state = "installed") {
  const home = repo.world.place(repo.world.env.HOME).write({ ran: "" });
  rejected(repo, COMMIT, /moves only along the trusted chain/);
  repo.git("switch", "-qC", "topic");
  repo.git(...COMMIT);
  repo.git("switch", "-q", "main");
  assert.equal(home.read("ran"), expected);
  assert.equal((await repo.db.hooksStatus()).state, state);
}

async function assertDisplacedThenMend(repo) {
  assert.equal((await repo.db.status()).hooks, "displaced");
  const [finding] = (await repo.db.audit()).findings;
  assert.equal(finding.code, "HOOKS_DISPLACED");
  assert.match(finding.hint, /git awbs hooks install/);
  assert.equal((await repo.db.installHooks()).state, "installed");
}

test("hand-written hooks keep their name, neighbours, input and verdict, and come back on uninstall", async (world) => {
  const repo = world.repository();
  const hooks = repo.at(".git", "hooks").write({
    "helper.sh": `${LOG}\n`,
    "pre-commit": script('. "$(dirname "$0")/helper.sh"; test ! -e "$HOME/veto"'),
    "post-commit": { link: "pre-commit" },
    "reference-transaction": script('[ "$1" != prepared ] || cat >> "$HOME/updates"'),
  });
  const before = hooks.files();
  await world.initialise(repo);
  await repo.db.installHooks();
  await assertBothRun(repo, "pre-commit\npost-commit\n");
  const home = world.place(world.env.HOME).write({ veto: "" });
  assert.match(home.read("updates"), /^\w{40} \w{40} refs\/heads\/topic$/m);
  repo.git("switch", "-q", "topic");
  rejected(repo, COMMIT, /^$/);
  repo.ok("hooks", "uninstall");
  assert.deepEqual(hooks.files(), before);
  assert.ok(!repo.has(".git/hooks.chained"));
  assert.equal(repo.json("hooks", "status").findings[0].code, "HOOKS_MISSING");
});

test("a hook written over ours is reported and chained; lines appended to ours run and are kept", async (world) => {
  const repo = await world.database();
  const hooks = repo.at(".git", "hooks").write({ "pre-commit": script(LOG) });
  rejected(repo, COMMIT, /is protected/);
  assert.match(repo.awbs("status").stdout, /displaced.*git awbs hooks install/);
  assert.match((await repo.db.doctor()).findings.find(({ code }) => code === "HOOKS").hint, /hooks install/);
  await assertDisplacedThenMend(repo);
  hooks.write({ "pre-commit": `${hooks.read("pre-commit")}echo appended >> "$HOME/ran"\n` });
  await repo.db.installHooks();
  await assertBothRun(repo, "pre-commit\nappended\n");
  await repo.db.uninstallHooks();
  const home = world.place(world.env.HOME).write({ ran: "" });
  repo.git(...COMMIT);
  assert.equal(home.read("ran"), "pre-commit\nappended\n");
});

const HUSKY = { ".husky/pre-commit": `${LOG}\n` };

test("husky, installed first, survives a rebuild and does not displace us by installing again", async (world) => {
  const repo = world.repository(HUSKY);
  tool(repo, "husky");
  const config = repo.read(".git/config");
  await world.initialise(repo);
  tool(repo, "husky");
  await assertBothRun(repo);
  await repo.db.cleanRebuild();
  await assertBothRun(repo);
  repo.git("switch", "-q", "--detach");
  repo.git("worktree", "add", `${repo.dir}-linked`, "main");
  rejected(world.place(`${repo.dir}-linked`), COMMIT, /is protected/);
  await repo.db.uninstallHooks();
  assert.equal(repo.read(".git/config"), config);
  assert.ok(!repo.has(".git/hooks.awbs"));
});

test.needs("a current Git", CURRENT_GIT, "husky, installed second, is reported and joined", async (world) => {
  world.usePrograms(CURRENT_GIT);
  const repo = await world.database(HUSKY, { init: ["--ref-format=reftable"] });
  tool(repo, "husky");
  await assertDisplacedThenMend(repo);
  await assertBothRun(repo);
});

test("installing this project does not run lefthook's script, which would put its hooks in our clone", () => {
  const { packages } = JSON.parse(readFileSync(join(PROJECT, "package-lock.json"), "utf8"));
  const hint =
    "npm runs the script only if package-lock.json announces it: delete lefthook's hasInstallScript there";
  assert.ok(!packages["node_modules/lefthook"].hasInstallScript, hint);
});

test("lefthook runs, whether it comes first or second", async (world) => {
  world.usePrograms(TOOLS);
  const files = {
    "lefthook.yml": 'pre-commit:\n  commands:\n    log:\n      run: echo pre-commit >> "$HOME/ran"\n',
  };
  const [first, second] = [world.repository(files), await world.database(files)];
  tool(first, "lefthook", "install");
  await world.initialise(first);
  tool(second, "lefthook", "install");
  await assertDisplacedThenMend(second);
  for (const repo of [first, second]) {
    rejected(repo, COMMIT, /moves only along the trusted chain/);
    const home = world.place(world.env.HOME).write({ ran: "" });
    repo.git("switch", "-qc", "topic");
    repo.write({ "new.txt": "new\n" }).git("add", ".");
    repo.git(...COMMIT);
    assert.equal(home.read("ran"), "pre-commit\n");
    assert.equal((await repo.db.hooksStatus()).state, "installed");
  }
});

test.needs(
  "git-lfs",
  which("git-lfs"),
  "Git LFS uploads, whether it comes first or second",
  async (world) => {
    const files = { ".gitattributes": "*.bin filter=lfs -text\n" };
    const [first, second] = [world.repository(files), await world.database(files)];
    first.git("lfs", "install", "--local");
    await world.initialise(first);
    second.run("git", ["lfs", "install", "--local"]);
    const third = world
      .repository(files)
      .write({ ".git/hooks/pre-push": script('[ -z "$REFUSE" ] || { echo mine >&2; exit 1; }') });
    await world.initialise(third);
    third.git("lfs", "install", "--local", "--skip-repo");
    third.git("config", "lfs.storage", world.freshPath("storage"));
    for (const repo of [first, second, third]) {
      const remote = world.place(world.freshPath("remote"));
      repo.git("init", "-q", "--bare", remote.dir);
      repo.git("remote", "add", "origin", `file://${remote.dir}`);
      repo.git("switch", "-qc", "topic");
      repo.commit({ "big.bin": "content\n" });
      rejected(repo, ["push", "origin", "topic:main"], /not a trusted commit/);
      if (repo === third) rejected(repo, ["push", "origin", "topic"], /mine/, { env: { REFUSE: "1" } });
      assert.ok(!remote.has("lfs"));
      repo.git("push", "origin", "topic");
      assert.deepEqual(Object.values(remote.at("lfs", "objects").files()), ["content\n"]);
    }
    const tools = world
      .place(world.freshPath("bin"))
      .write({ git: { link: which("git") }, cat: { link: which("cat") } });
    rejected(second, ["push", "origin", "topic:other"], /git-lfs is not on PATH/, {
      env: { PATH: tools.dir },
    });
    second.git("lfs", "update", "--force");
    assert.equal((await second.db.hooksStatus()).state, "displaced");
    const { state, hooks } = await second.db.installHooks();
    assert.equal(state, "installed");
    assert.match(second.read(".git/hooks.chained/pre-push"), /git lfs pre-push/);
    assert.ok(hooks.find(({ name }) => name === "pre-push").alsoRuns && second.has(".git/hooks/post-merge"));
  },
);

test("a tracked, a shared and a linked hooks directory are never written, and keep running", async (world) => {
  const shared = world.place(world.freshPath("shared")).write({ "pre-commit": script(LOG) });
  const tracked = world.repository(
    { ".githooks/pre-commit": script(LOG) },
    { config: { "core.hooksPath": ".githooks" } },
  );
  const linked = world.repository().write({ ".git/hooks": { link: shared.dir } });
  for (const repo of [tracked, linked]) await assertBothRun(await world.initialise(repo));
  tracked.git("config", "core.hooksPath", shared.dir);
  tracked.at(".githooks").run("chmod", ["-x", "pre-commit"]);
  const home = world.place(world.env.HOME).write({ ran: "" });
  tracked.git("switch", "-q", "topic");
  tracked.git(...COMMIT);
  assert.equal(home.read("ran"), "pre-commit\n");
  assert.equal((await tracked.db.hooksStatus()).state, "outdated");
  tracked.git("config", "--global", "core.hooksPath", shared.dir);
  await assertBothRun(await world.database());
  assert.deepEqual(shared.files(), { "pre-commit": script(LOG) });
});

test("a moved or copied repository with a core.hooksPath stays guarded", async (world) => {
  const repo = await world.database(
    { ".githooks/pre-commit": script(LOG) },
    { config: { "core.hooksPath": ".githooks" } },
  );
  const [copied, moved] = ["copied", "moved [1]"].map((name) => world.place(world.freshPath(name)));
  cpSync(repo.dir, copied.dir, { recursive: true });
  renameSync(repo.dir, moved.dir);
  for (const place of [moved, copied]) {
    place.db = await place.open();
    await assertBothRun(place, "pre-commit\n", "outdated");
    assert.equal((await place.db.installHooks()).state, "installed");
  }
});

test("a linked work tree with a core.hooksPath of its own is reported", async (world) => {
  const repo = await world.database(undefined, { config: { "extensions.worktreeConfig": "true" } });
  const linked = world.place(world.freshPath("linked tree"));
  repo.git("worktree", "add", "--detach", linked.dir);
  linked.git("config", "--worktree", "user.name", "Other");
  assert.deepEqual(await findingCodes(repo), []);
  linked.git("config", "--worktree", "core.hooksPath", ".githooks");
  const [{ code, hint }] = (await repo.db.audit()).findings;
  assert.equal(code, "HOOKS_DISPLACED");
  follow(repo, hint, "git -C");
  assert.deepEqual(await findingCodes(repo), []);
});

test("init --no-hooks installs none, and that is no finding", async (world) => {
  const repo = world.repository();
  assert.equal(repo.ok("init", "--no-hooks").hooks, "off");
  await world.initialise(repo);
  assert.deepEqual(await findingCodes(repo), []);
  assert.ok(!repo.has(".git/hooks/pre-commit"));
  assert.equal(repo.ok("hooks", "install").state, "installed");
  rejected(repo, COMMIT, /is protected/);
});
