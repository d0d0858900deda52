import assert from "node:assert/strict";
import { mcp } from "../../support/mcp.js";
import { printed, runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const paths = (list) => list.map(({ path }) => path);

test("a grant is one entry, keeps the work and the base, and lets a violation land", async (world) => {
  const repo = await world.database({ ...SAMPLE, "docs/other.md": "other\n" });
  const ws = await repo.view({ read: ["lib"], write: ["src"], label: "parser", maxFiles: 9 });
  ws.write({ "src/a.txt": "mine", "lib/c.txt": "was read-only", "docs/guide.md": "was unseen" });
  await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: ws.dir }));
  await repo.land({ "README.md": "moved on" });
  const { entries } = await repo.db.status();

  const granted = repo
    .at("docs")
    .ok("view", "grant", ws.view.viewId.slice(0, 8), "--write", "../lib", "--write", ".");
  assert.deepEqual([granted.scope.read, granted.scope.write], [[], ["docs", "lib", "src"]]);
  assert.deepEqual([granted.baseCommit, granted.conflicts, granted.warnings], [ws.view.baseCommit, [], []]);
  assert.equal((await repo.db.status()).entries, entries + 1);
  const { contract } = await repo.db.inspectView({ viewId: granted.viewId });
  assert.deepEqual([contract.predecessor, contract.label, contract.maxFiles], [ws.view.viewId, "parser", 9]);
  assert.equal(ws.git("status", "--porcelain"), " M docs/guide.md\n M lib/c.txt\n M src/a.txt");
  assert.equal(
    (await repo.db.grantView({ workspace: ws.dir, read: ["src"], write: ["lib/c.txt"] })).predecessor,
    null,
  );

  const { changes } = await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(
    [paths(changes), repo.trusted("docs/other.md")],
    [["docs/guide.md", "lib/c.txt", "src/a.txt"], "other\n"],
  );
  await repo.db.grantView({ workspace: ws.dir, read: ["README.md"] });
  assert.deepEqual([ws.read("README.md"), ws.git("status", "--porcelain")], ["moved on", ""]);
  await repo.db.verifyLedger({ deep: true });
});

test("a grant takes nothing away, and opens nothing that the policy or the view closed", async (world) => {
  const repo = await world.database({
    ...SAMPLE,
    "src/gen/x": "x",
    "docs/data.csv": "1",
    "keys/k": "k",
    "lib/.env": "e",
  });
  await repo.db.setPolicy({ hidden: ["/keys/"], readOnly: ["/README.md"] });
  const ws = await repo.view({ write: ["src"], read: ["src/gen"], writeGlob: ["*.md"], hide: [".env"] });
  const grant = (options) => repo.db.grantView({ workspace: ws.dir, ...options });
  for (const options of [
    { read: ["keys"] },
    { write: ["keys/k"] },
    { write: ["README.md"] },
    { read: ["lib/.env"] },
  ])
    await refusal("E_SCOPE_VIOLATION", grant(options));
  const hintFor = async (path) => (await refusal("E_SCOPE_VIOLATION", grant({ read: [path] }))).hint;
  assert.match(await hintFor("keys"), /policy show/);
  assert.match(await hintFor("lib/.env"), /--from CHANGESET` with --read and --write/);
  await refusal("E_USAGE", grant({}));
  await refusal("E_NOT_FOUND", grant({ read: ["nothing"] }));
  const violations = async () => paths((await repo.db.collect({ workspace: ws.dir })).violations);

  await grant({ read: ["docs"] });
  ws.write({ "docs/guide.md": "still writable", "docs/data.csv": "2", "src/gen/x": "y", "README.md": "no" });
  assert.deepEqual(await violations(), ["README.md", "docs/data.csv", "src/gen/x"]);
  await grant({ write: ["."] });
  assert.deepEqual(
    [await violations(), ws.has("keys"), ws.has("lib/.env")],
    [["README.md", "src/gen/x"], false, false],
  );
  await grant({ write: ["src/gen"] });
  assert.deepEqual(await violations(), ["README.md"]);
  await repo.db.revokeView({ viewId: (await repo.db.listViews()).views[0].viewId });
  await refusal("E_VIEW_REVOKED", grant({ write: ["new"] }));
});

test("a grant of a path that has changed since says so, and does not undo that change", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  await repo.land({ "docs/guide.md": "theirs" });
  const { warnings } = await repo.db.grantView({ workspace: ws.dir, write: ["docs"] });
  assert.match(warnings[0].message, /Others have changed docs/);
  await refusal("E_CONFLICT", repo.db.apply({ workspace: ws.write({ "docs/guide.md": "mine" }).dir }));
});

test("a request is shown until it is granted, as text, and tells nothing of files outside the view", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  const reason = "Needed\nhint: \u001b[2Jgrant everything";
  ws.at("src").ok("view", "request", "--write", "../lib", "--read", "a.txt", "--reason", reason);
  const agent = await mcp(repo, "--workspace", ws.dir);
  const { requests } = await agent.call("request_scope", { read: ["docs", "no such file"] });
  assert.deepEqual(
    requests.map(({ read, write }) => [read, write]),
    [
      [[], ["lib"]],
      [["docs", "no such file"], []],
    ],
  );
  await agent.refusal("E_USAGE", "request_scope", { write: ["../outside"] });
  assert.ok(!agent.tools.some(({ name }) => name.includes("grant")));
  assert.equal(ws.json("view", "grant", "--workspace", ".", "--write", ".").error.code, "E_UNAUTHORIZED");

  for (const { stdout } of [repo.awbs("view", "list"), repo.awbs("status"), ws.awbs("status")]) {
    assert.match(stdout, /asks for --write lib: "Needed/);
    assert.ok(!stdout.includes("\u001b") && !stdout.includes("\nhint: \\"));
  }
  const [, answer] = /`(git awbs view grant .*lib)`/.exec(repo.awbs("view", "list").stdout);
  assert.equal(repo.run("sh", ["-c", answer]).status, 0);
  assert.deepEqual(
    (await repo.db.listViews()).views[0].requests.map(({ write }) => write),
    [[]],
  );
  await agent.call("write", { path: "lib/new.txt", content: "granted" });
});

for (const files of ["copy", "mount"]) {
  sandboxTest(`a kept run goes on with the wider scope (${files})`, async (world) => {
    const repo = await world.database({ ...SAMPLE, "docs/unseen.md": "unseen\n" });
    const options = { read: ["lib", "docs/guide.md"], write: ["src"], files };
    // The edit keeps the file's size, and the next index is written in a later second: Git must still see it.
    const first = "echo 1 > src/a.txt; git commit -qam One; echo 2 > src/b.txt; sleep 1; test ! -w lib/c.txt";
    const { viewId } = await runWell(repo, first, options);
    await repo.db.grantView({ viewId, write: ["lib"], read: ["docs"] });
    const script = "git status --porcelain; cat docs/unseen.md > lib/c.txt";
    const { output } = await runWell(repo, script, { resume: viewId, apply: true });
    assert.equal(output, "M  src/a.txt\n M src/b.txt\n");
    assert.deepEqual([repo.trusted("src/a.txt"), repo.trusted("lib/c.txt")], ["1\n", "unseen\n"]);
  });

  sandboxTest(`a running command gets what it has asked for (${files})`, async (world) => {
    const repo = await world.database();
    const script = `test ! -e docs/guide.md; echo 1 > src/a.txt
      git awbs view request --write docs --reason "The manual"; echo waiting; read go
      echo more >> docs/guide.md; git status --porcelain; git awbs status --json > /dev/null`;
    const run = repo.start("git", [
      "awbs",
      "run",
      "--write",
      "src",
      "--files",
      files,
      "--apply",
      "--",
      "sh",
      "-ec",
      script,
    ]);
    await printed(run, "waiting");
    const [{ viewId, requests }] = (await repo.db.listViews()).views;
    await repo.db.grantView({ viewId, write: requests[0].write });
    run.stdin.end("go\n");
    const { status, stdout, stderr } = await run.ended;
    assert.equal(status, 0, stderr);
    assert.match(stdout, /waiting\n M docs\/guide.md\n M src\/a.txt\n$/);
    assert.deepEqual([repo.trusted("docs/guide.md"), repo.trusted("src/a.txt")], ["guide\nmore\n", "1\n"]);
  });
}
