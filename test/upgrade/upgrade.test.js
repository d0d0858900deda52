// What the real 0.1.0 stored must work with this version. `npm run test:upgrade` runs it.
import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT, RELEASE } from "../support/programs.js";
import { printed } from "../support/running.js";
import { SAMPLE } from "../support/world.js";
import { installRelease, old, upgradeTest } from "./release.js";

function oldDatabase(world, files = SAMPLE, options = {}) {
  const upgrade = installRelease(world);
  const repo = world.repository(files, options);
  old(repo, "init");
  const view = (...terms) => world.place(old(repo, "view", "create", ...terms).workspace);
  return { repo, view, upgrade };
}

function assertSound(repo) {
  repo.ok("ledger", "verify", "--deep");
  // The changelog's one step for a clone. All that a test does before it runs with the hooks of 0.1.0.
  repo.ok("hooks", "install");
  assert.deepEqual(repo.json("db", "audit").findings, []);
}

upgradeTest("a database with its index, tasks and pending changesets goes on", (world) => {
  const { repo, view, upgrade } = oldDatabase(world);
  const { taskId } = old(repo, "task", "open", "Write the guide");
  const landed = old(repo, "apply", "--workspace", view("--write", "lib").write({ "lib/d": "d\n" }).dir);
  const workspace = view("--write", "docs", "--task", taskId).write({ "docs/guide.md": "pending\n" });
  const { changesetId } = old(repo, "changeset", "collect", "--workspace", workspace.dir, "-m", "Pending");
  old(repo, "changeset", "export", changesetId, "--out", world.place().path("fix.awbs"));
  old(repo, "index", "query", "guide");
  upgrade();

  assert.equal(repo.ok("changeset", "import", world.place().path("fix.awbs")).changesetId, changesetId);
  assert.equal(repo.ok("changeset", "inspect", changesetId).landing.state, "ready");
  assert.equal(repo.ok("changeset", "collect", "--workspace", workspace.dir).changesetId, changesetId);
  repo.ok("run", "--from", changesetId, "--discard", "--", "grep", "-q", "pending", "docs/guide.md");
  repo.ok("apply", changesetId);
  repo.ok("revert", landed.changesetId);
  assert.deepEqual([repo.read("docs/guide.md"), repo.has("lib/d")], ["pending\n", false]);
  assert.equal(repo.ok("task", "show", taskId).steps[0].status, "landed");
  assert.ok(repo.ok("index", "query", "guide").entries.some(({ path }) => path === "docs/guide.md"));
  repo.ok("view", "prune", "--caches");
  assert.equal(workspace.has("."), false);
  assertSound(repo);
});

for (const kind of [[], ["--standalone"], ["--no-git"]])
  upgradeTest(`a workspace keeps its uncollected work through a grant and a refresh ${kind}`, (world) => {
    const { repo, view, upgrade } = oldDatabase(world);
    const hasGit = !kind.includes("--no-git");
    const workspace = view("--read", "docs", "--write", "src", ...kind).write({ "src/a.txt": "committed\n" });
    if (hasGit) workspace.git("commit", "--quiet", "--all", "-m", "The agent's own");
    workspace.write({ "src/b.txt": null, "src/new.txt": "new\n" });
    old(repo.write({ "docs/guide.md": "newer\n" }), "commit", "--all", "-m", "Meanwhile");
    upgrade();

    assert.equal(workspace.ok("status").changes.length, 3);
    repo.ok("view", "grant", "--workspace", workspace.dir, "--write", "lib");
    repo.ok("view", "refresh", "--workspace", workspace.dir);
    assert.equal(workspace.read("docs/guide.md"), "newer\n");
    if (hasGit) {
      assert.equal(workspace.git("status", "--short"), "M  src/a.txt\n D src/b.txt\n?? src/new.txt");
      workspace.git("fsck");
    }
    repo.ok("apply", "--workspace", workspace.write({ "lib/c.txt": "granted\n" }).dir);
    assert.deepEqual(
      ["src/a.txt", "src/b.txt", "src/new.txt", "lib/c.txt", "docs/guide.md"].map((name) =>
        repo.trusted(name),
      ),
      ["committed\n", "", "new\n", "granted\n", "newer\n"],
    );
    const { trash } = repo.ok("view", "remove", "--workspace", workspace.dir);
    if (hasGit) assert.match(world.place(trash).git("log", "--all", "--patch"), /The agent's own/);
    assertSound(repo);
  });

upgradeTest("undoing edits in an old workspace does not land a filtered file encoded twice", (world) => {
  const files = { ...SAMPLE, ".gitattributes": "*.sec filter=enc\n", "src/k.sec": "password\n" };
  const config = { "filter.enc.clean": "base64", "filter.enc.smudge": "base64 -d" };
  const { repo, view, upgrade } = oldDatabase(world, files, { config });
  const workspace = view("--write", "src");
  upgrade();
  workspace.write({ "src/k.sec": "edited\n" }).git("reset", "--hard");
  const { changes } = repo.ok("apply", "--workspace", workspace.write({ "src/a.txt": "mine\n" }).dir);
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["src/a.txt"],
  );
});

for (const files of ["copy", "mount"]) {
  async function killedRun(world) {
    const { repo, upgrade } = oldDatabase(world);
    const script =
      "echo edited > src/a.txt; git commit -qam Mine; rm src/b.txt; echo new > src/new.txt; echo ready; sleep 600";
    const terms = ["--read", ".", "--write", "src", "--files", files];
    const child = repo.start("git", ["awbs", "run", ...terms, "--", "sh", "-ec", script]);
    await printed(child, "ready");
    process.kill(-child.pid, "SIGKILL");
    await child.ended;
    upgrade();
    const [{ viewId, workspace }] = repo.ok("view", "list").views;
    return { repo, viewId, workspace };
  }
  const WORK = { "a.txt": "edited\n", "new.txt": "new\n" };

  upgradeTest(`the work of a killed run lands, with --files ${files}`, async (world) => {
    const { repo, workspace } = await killedRun(world);
    repo.ok("run", "--read", ".", "--write", "lib", "--files", files, "--apply", "--", "touch", "lib/d");
    repo.ok("apply", "--workspace", workspace);
    assert.deepEqual(repo.at("src").files(), WORK);
    const { trash } = repo.ok("view", "remove", "--workspace", workspace);
    assert.match(world.place(trash).git("log", "--all", "--patch"), /\+edited/);
    assert.deepEqual(world.place(dirname(workspace)).files(), {});
    assertSound(repo);
  });

  upgradeTest(`the work of a killed run outlives the caches, with --files ${files}`, async (world) => {
    const { repo, viewId } = await killedRun(world);
    repo.ok("view", "prune", "--caches");
    const { changesetId } = repo.ok("view", "remove", "--force", viewId);
    repo.ok("run", "--from", changesetId, "--apply", "--", "true");
    assert.deepEqual(repo.at("src").files(), WORK);
  });
}

upgradeTest("the changelog's steps replace a workspace that can print hidden files", (world) => {
  const { repo, view, upgrade } = oldDatabase(world);
  const hidden = `${repo.git("rev-parse", "HEAD").trim()}:docs/guide.md`;
  const leaky = view("--read", ".", "--write", "src", "--hide", "/docs/").write({ "src/a.txt": "first\n" });
  upgrade();
  leaky.git("show", hidden);

  const { changesetId, viewId } = repo.ok("changeset", "collect", "--workspace", leaky.dir);
  const workspace = world.place(repo.ok("view", "create", "--from", changesetId).workspace);
  repo.ok("view", "revoke", viewId);
  repo.ok("view", "remove", viewId);
  assert.throws(() => workspace.git("show", hidden));

  workspace.write({ "src/a.txt": "second\n" });
  repo.ok("changeset", "collect", "--workspace", workspace.dir);
  repo.ok("apply", "--all");
  assert.equal(repo.at("src").files()["a.txt"], "second\n");
  assertSound(repo);
});

for (const [place, config] of [
  [".git/hooks", {}],
  ["hooks", { "core.hooksPath": "hooks" }],
])
  upgradeTest(`the hooks still guard, and run the user's own from ${place}`, (world) => {
    const upgrade = installRelease(world);
    const repo = world.repository(SAMPLE, { config });
    repo.write({ [`${place}/pre-commit`]: { executable: "#!/bin/sh\necho my own hook >&2\n" } });
    old(repo, "init");
    upgrade();

    const commit = (...options) => repo.run("git", ["commit", "--allow-empty", "-m", "Mine", ...options]);
    for (const hooks of ["old", "reinstalled"]) {
      assert.match(commit().stderr, /git awbs commit/);
      assert.notEqual(commit("--no-verify").status, 0);
      repo.write({ "src/a.txt": hooks }).ok("commit", "--all", "-m", "Mine");
      repo.git("gc", "--quiet");
      repo.git("switch", "--quiet", "--create", hooks);
      assert.match(commit().stderr, /^my own hook\n$/);
      repo.git("switch", "--quiet", "main");
      assertSound(repo);
    }
  });

upgradeTest("0.1.0 answers an entry of this version by asking for an upgrade", (world) => {
  const repo = world.repository();
  repo.ok("init");
  installRelease(world);
  for (const command of [["status"], ["ledger", "verify", "--deep"], ["view", "create", "--write", "src"]])
    assert.match(repo.awbs(...command).stderr, /E_FORMAT_TOO_NEW/);
});

upgradeTest("the README of 0.1.0 works word for word", (world) => {
  const repo = world.repository({ ...SAMPLE, "src/parser.ts": "" });
  const readme = readFileSync(join(RELEASE, "README.md"), "utf8");
  const [, byHand, byRun, program] = Array.from(
    readme.matchAll(/^```(?:sh|js)\n([^]*?)^```$/gm),
    ([, block]) => block,
  );
  world.place().write({ "node_modules/git-awbs": { link: PROJECT }, "host.mjs": program });
  const { status, stderr } = repo.run("sh", ["-ec", `${byHand}${byRun}node ../host.mjs`]);
  assert.equal(status, 0, stderr);
  assert.deepEqual(
    [repo.read("src/parser.ts"), repo.read("src/NOTES.md")],
    ["// the agent's work\n", "notes\n"],
  );
});

upgradeTest("the recipes of 0.1.0 pass that release's own test of them", (world) => {
  const mixed = world.place(world.freshPath("project"));
  for (const part of ["docs", "test/support", "test/recipes.test.js"])
    cpSync(join(RELEASE, part), mixed.path(part), { recursive: true });
  for (const part of ["bin", "dist", "schemas", "node_modules", "package.json"])
    symlinkSync(join(PROJECT, part), mixed.path(part));
  const { status, stdout, stderr } = mixed.run(process.execPath, ["test/recipes.test.js"], {
    env: { NO_COLOR: "1" },
  });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /Passed: +4/);
});

upgradeTest("every command, option and method in the manual of 0.1.0 is still there", async (world) => {
  const optionsIn = (project) =>
    readFileSync(join(project, "docs/commands.md"), "utf8")
      .split(/^## /m)
      .flatMap((section) => {
        const command = /^[a-z -]*/.exec(section)[0].trim();
        return [
          command,
          ...Array.from(section.matchAll(/^\| `(?:-\w, )?(--[\w-]+)/gm), ([, flag]) => `${command} ${flag}`),
        ];
      });
  const today = new Set(optionsIn(PROJECT));
  assert.ok(optionsIn(RELEASE).includes("run --allow-read"));
  assert.deepEqual(
    optionsIn(RELEASE).filter((option) => !today.has(option)),
    [],
  );
  const [table] = /^\| Subject [^]*?\n\n/m.exec(readFileSync(join(RELEASE, "docs/library.md"), "utf8"));
  const { db } = await world.database();
  assert.deepEqual(
    table.match(/(?<=`)\w+(?=`)/g).filter((method) => typeof db[method] !== "function"),
    [],
  );
});

upgradeTest("a copy of a profile of 0.1.0 still opens what it names", (world) => {
  const { repo, upgrade } = oldDatabase(world);
  upgrade();
  world.place(world.env.HOME).write({ ".codex/config.toml": "mine\n" });
  const profile = join(RELEASE, "templates/sandbox/codex.json");
  const script = "cp ~/.codex/config.toml src/a.txt";
  repo.ok("run", "--write", "src", "--profile", profile, "--apply", "--", "sh", "-c", script);
  assert.equal(repo.read("src/a.txt"), "mine\n");
});
