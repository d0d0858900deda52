import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { PROJECT, which } from "../../support/programs.js";
import { printed, runScript, runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const SCOPE = { read: ["docs"], write: ["src"] };
const paths = ({ changes }) => changes.map(({ path }) => path);
const openViews = async (repo) => (await repo.db.listViews()).views;

test("run has every option of view create", () => {
  const optionsOf = (name) =>
    JSON.parse(readFileSync(join(PROJECT, `schemas/options/${name}.json`))).properties;
  const run = optionsOf("run");
  for (const name of Object.keys(optionsOf("view-create")))
    assert.equal(run[name]?.$ref, `view-create.json#/properties/${name}`);
});

sandboxTest("a command's work lands, and nothing is left behind", async (world) => {
  const repo = await world.database();
  const result = await runWell(repo, "cat docs/guide.md > src/a.txt; echo done > /dev/stdout", {
    ...SCOPE,
    apply: true,
    message: "Copy the guide",
    map: ["src/a.txt=out/copy.txt"],
  });
  assert.deepEqual([result.checkout, repo.read("out/copy.txt"), result.trash], ["updated", "guide\n", null]);
  assert.equal(repo.git("log", "-1", "--format=%s"), "Copy the guide");
  assert.equal(result.run.outputHash, createHash("sha256").update("done\n").digest("hex"));
  const idle = await runWell(repo, "true", { ...SCOPE, apply: true });
  assert.deepEqual([idle.commit, idle.changes, await openViews(repo)], [null, [], []]);
  assert.deepEqual(readdirSync(join(world.home, "workspaces")), []);
});

sandboxTest(
  "a failed command's work is kept with its run record, and its exit status is ours",
  async (world) => {
    const repo = await world.database();
    const args = [
      "run",
      "--write",
      "src",
      "--apply",
      "--json",
      "--",
      "sh",
      "-c",
      "cat > src/n; echo private-word; exit 7",
    ];
    const { status, stdout, stderr } = repo.run("git", ["awbs", ...args], { input: "typed\n" });
    const { error, changesetId, commit } = JSON.parse(stdout);
    assert.deepEqual([status, stderr, error.code, commit], [7, "private-word\n", "E_COMMAND_FAILED", null]);
    assert.equal((await repo.db.inspectChangeset({ changesetId })).run.exitStatus, 7);
    await repo.db.apply({ changesetId });
    assert.equal(repo.read("src/n"), "typed\n");
    assert.doesNotMatch(repo.git("log", "--all", "-p"), /private-word/);
    assert.equal((await runScript(repo, "exec no-such-program", SCOPE)).run.exitStatus, 127);
  },
);

sandboxTest("standard output is the command's alone, and it starts where the user is", async (world) => {
  const repo = await world.database();
  const { status, stdout, stderr } = repo
    .at("src")
    .awbs("run", "--write", ".", "--", "sh", "-c", "ls; rm a.txt");
  assert.deepEqual([status, stdout], [0, "a.txt\nb.txt\n"]);
  assert.match(stderr, /Kept 1 change[^]*D src\/a.txt[^]*git awbs apply \w+/);
  assert.ok(repo.ok("run", "--write", "src", "--apply", "--", "rm", "src/b.txt").commit);
});

sandboxTest("work that cannot land is kept, and so is ignored output", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.o\n" });
  const script = "echo 1 > src/a.txt; echo 2 > stray; echo 3 > src/a.o";
  const { details, hint } = await refusal(
    "E_SCOPE_VIOLATION",
    runScript(repo, script, { ...SCOPE, apply: true }),
  );
  assert.match(hint, /kept as changeset/);
  assert.deepEqual(paths(await repo.db.inspectChangeset({ changesetId: details.changesetId })), [
    "src/a.txt",
    "stray",
  ]);
  assert.equal(world.place(details.kept.workspace).read("src/a.o"), "3\n");
  const lenient = await runWell(repo, script, { ...SCOPE, apply: true, mode: "lenient" });
  assert.deepEqual([paths(lenient), world.place(lenient.trash).read("stray")], [["src/a.txt"], "2\n"]);
});

sandboxTest("an operation id runs its command once, and a dry run never", async (world) => {
  const repo = await world.database();
  const options = { ...SCOPE, apply: true, operationId: "job" };
  assert.equal((await runScript(repo, "exit 9", { ...options, dryRun: true })).run, null);
  const first = await runWell(repo, "echo more >> src/a.txt", options);
  const again = await runScript(repo, "echo more >> src/a.txt", options);
  assert.deepEqual([again.replayed, again.commit, repo.read("src/a.txt")], [true, first.commit, "a\nmore\n"]);
});

sandboxTest("Ctrl-C reaches the command, which may tidy up, and nothing lands", async (world) => {
  const repo = await world.database();
  const script =
    "trap 'echo tidy > src/b.txt; exit 0' INT; echo half > src/a.txt; echo ready; while :; do sleep 0.1; done";
  const child = repo.start("git-awbs", ["run", "--write", "src", "--apply", "--", "sh", "-c", script]);
  await printed(child, "ready");
  process.kill(-child.pid, "SIGINT");
  const { status, stderr } = await child.ended;
  assert.equal(status, 130, stderr);
  const [{ changesetId }] = (await repo.db.listChangesets()).changesets;
  assert.deepEqual(paths(await repo.db.inspectChangeset({ changesetId })), ["src/a.txt", "src/b.txt"]);
  assert.equal(repo.trusted("src/a.txt"), "a\n");
});

sandboxTest("a host can stop a run, and nothing outlives the command", async (world) => {
  const repo = await world.database();
  const [stop, stdout] = [new AbortController(), new PassThrough()];
  stdout.once("data", () => stop.abort());
  const script = "setsid sleep 600 & echo 1 > src/a.txt; echo ready; exec sleep 600";
  const result = await runScript(repo, script, { ...SCOPE, apply: true, signal: stop.signal, stdout });
  assert.deepEqual([result.run.exitStatus, result.interrupted, result.commit], [143, "SIGTERM", null]);
  assert.deepEqual(paths(result), ["src/a.txt"]);
});

sandboxTest("on a terminal the command gets a terminal, and its output is still logged", async (world) => {
  const repo = await world.database();
  const inner = "test -t 0 && test -t 1 && echo ready > /dev/tty && read name && echo $name > src/a.txt";
  const child = repo.start("script", [
    "-qefc",
    `git awbs run --write src --apply -- sh -c '${inner}'`,
    "/dev/null",
  ]);
  await printed(child, "ready");
  child.stdin.write("Ada\r");
  const { status, stdout } = await child.ended;
  assert.deepEqual([status, repo.read("src/a.txt")], [0, "Ada\n"], stdout);
  const log = readdirSync(repo.path(".git/awbs/runs")).find((name) => name.endsWith(".log"));
  assert.match(repo.read(`.git/awbs/runs/${log}`), /ready/);
});

sandboxTest("an npm project's tests pass in a view, and only source edits land", async (world) => {
  const repo = await world.database({
    ".gitignore": "node_modules\ndist\n",
    "package.json": JSON.stringify({
      scripts: { pretest: "mkdir dist && cp src/*.js dist", test: "node --test test/sum.js" },
    }),
    "src/sum.js": "module.exports = (a, b) => a - b;\n",
    "test/sum.js": 'require("assert").equal(require("../dist/sum.js")(require("two"), 2), 4);\n',
  });
  repo.write({ "node_modules/two/index.js": "module.exports = 2;\n" });
  const options = {
    read: ["."],
    write: ["src"],
    provide: ["node_modules"],
    apply: true,
    noNetwork: true,
    env: ["npm_config_update_notifier=false"],
    files: "mount",
  };
  const result = await runWell(repo, "sed -i 's/a - b/a + b/' src/sum.js; npm test", options);
  assert.match(result.output, /pass 1/);
  assert.deepEqual([paths(result), repo.has("dist")], [["src/sum.js"], false]);
});

sandboxTest("make builds and checks in a view, and only source edits land", async (world) => {
  const repo = await world.database({
    ".gitignore": "*.o\n/program\n",
    Makefile: "check: program\n\t./program\nprogram: src/main.o\n\t$(CC) -o $@ $^\n",
    "src/main.c": "int main(void) { return 1; }\n",
  });
  const result = await runWell(repo, "sed -i s/1/0/ src/main.c; make", {
    read: ["Makefile"],
    write: ["src"],
    apply: true,
  });
  assert.deepEqual(
    [paths(result), result.skipped],
    [["src/main.c"], [{ path: "src/main.o", reason: "ignored" }]],
  );
});

test("without bubblewrap, run refuses and names both ways on", async (world) => {
  const repo = await world.database();
  const bin = world.place(world.freshPath("bin")).write({ keep: "" });
  for (const name of ["git", "mkfifo", "touch"]) symlinkSync(which(name), bin.path(name));
  const db = await repo.open({ env: { ...world.env, PATH: bin.dir } });
  const options = { ...SCOPE, command: ["touch", "src/new"], apply: true };
  assert.match((await refusal("E_SANDBOX_UNAVAILABLE", db.run(options))).hint, /bubblewrap.*--no-sandbox/);
  assert.deepEqual(await openViews(repo), []);
  await refusal("E_USAGE", db.run({ ...options, noSandbox: true, noNetwork: true }));
  assert.equal((await db.run({ ...options, noSandbox: true })).sandboxed, false);
  assert.ok(repo.has("src/new"));
});

sandboxTest("a run with nothing to land leaves no changeset", async (world) => {
  const repo = await world.database();
  const options = { ...SCOPE, apply: true };
  const dropped = await runWell(repo, "echo x > outside", { ...options, mode: "lenient" });
  assert.deepEqual([dropped.changesetId, dropped.violations.length], [null, 1]);
  const { hint } = await refusal("E_SCOPE_VIOLATION", runScript(repo, "git init -q src/nested", options));
  assert.match(hint, /trash/);
  assert.deepEqual((await repo.db.listChangesets()).changesets, []);
});

test("a failed run is named in its error, and its changeset is marked and not recommended", async (world) => {
  const repo = await world.database();
  const fail = (...options) =>
    repo.awbs(
      "run",
      "--no-sandbox",
      "--write",
      "src",
      ...options,
      "--",
      "sh",
      "-c",
      "echo x >src/a.txt; exit 1",
    ).stderr;
  const output = fail("-m", "Fix a");
  assert.match(output, /The command of "Fix a" exited with status 1/);
  assert.doesNotMatch(output, /Land it/);
  assert.match(fail("-m", "Fix a", "--label", "second"), /The command of "second" exited/);
  assert.match(repo.awbs("changeset", "list").stdout, /valid \(command failed\)/);
  assert.equal(repo.ok("changeset", "list").changesets[0].run.exitStatus, 1);
});
