import assert from "node:assert/strict";
import * as fs from "node:fs";
import { Scope } from "../../../dist/scope/scope.js";
import { which } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const paths = (items) => items.map(({ path }) => path);

test("--provide copies what a build needs, and none of it is collected", async (world) => {
  const repo = await world.database();
  const modules = {
    "src/node_modules/tool/cli.js": { executable: "run" },
    "src/node_modules/.bin/tool": { link: "../tool/cli.js" },
  };
  world.place().write({ "shared.env": "KEY=1" });
  repo.write({
    ...modules,
    "src/node_modules/key.pem": "secret",
    "conf/.env": { link: world.place().path("shared.env") },
  });
  fs.utimesSync(repo.path("src/node_modules/tool/cli.js"), 1000, 1000);
  assert.deepEqual(Object.keys((await repo.view({ write: ["src"] })).files()), ["src/a.txt", "src/b.txt"]);

  const flags = [
    "--write",
    ".",
    "--hide",
    "*.pem",
    "--provide",
    "./node_modules/",
    "--provide",
    "../conf/.env",
  ];
  const { workspace, added } = repo.at("src").ok("view", "create", ...flags);
  const ws = world.place(workspace);
  assert.deepEqual(added, ["src/node_modules", "conf/.env"]);
  assert.deepEqual(ws.files(), { ...modules, "conf/.env": "KEY=1", "src/a.txt": "a\n", "src/b.txt": "b\n" });
  assert.equal(fs.statSync(ws.path("src/node_modules/tool/cli.js")).mtimeMs, 1_000_000);
  ws.write({ "conf/.env": "KEY=2", "src/node_modules/new.js": "", "src/a.txt": "edit" });
  assert.equal(ws.git("status", "--porcelain"), " M src/a.txt");
  assert.deepEqual(paths((await repo.db.apply({ workspace })).changes), ["src/a.txt"]);
  assert.equal(repo.read("conf/.env"), "KEY=1");
});

test("--provide refuses what is tracked, hidden, missing, reserved or meant to be written", async (world) => {
  const repo = (await world.database()).write({ ".env": "key", "out/old": "" });
  const provide = (path, options) => repo.view({ write: ["src"], provide: [path], ...options });
  for (const path of ["docs", "README.md", ".", ".git/config", "../home"])
    await refusal("E_USAGE", provide(path));
  await refusal("E_NOT_FOUND", provide("absent"));
  await refusal("E_USAGE", provide(".env", { hide: ["./.env"] }));
  await refusal("E_USAGE", provide("out", { write: ["out/new"] }));
  await refusal("E_USAGE", provide("out", { out: repo.path("out/ws") }));
  assert.deepEqual([(await repo.db.listViews()).views, repo.has("out/ws")], [[], false]);
});

test("a preset's paths start at the top; paths add to it, and other options replace its own", async (world) => {
  const repo = await world.database();
  await repo.db.setPolicy({
    preset: "docs",
    read: ["README.md"],
    write: ["docs"],
    mode: "review",
    maxFiles: 1,
    ttl: "2h",
  });
  const db = await repo.at("src").open();
  const { viewId, scope } = await db.createView({ preset: "docs", read: ["a.txt"], maxFiles: 3 });
  assert.deepEqual([scope.read, scope.write], [["README.md", "src/a.txt"], ["docs"]]);
  const { mode, maxFiles, createdAt, expiresAt } = (await db.inspectView({ viewId })).contract;
  assert.deepEqual([mode, maxFiles, Date.parse(expiresAt) - Date.parse(createdAt)], ["review", 3, 7_200_000]);
  assert.match((await refusal("E_NOT_FOUND", db.createView({ preset: "toString" }))).hint, /docs/);
  await refusal("E_USAGE", db.createView({ preset: "docs", step: "draft" }));
});

test("patterns select new files too, and hidden ones can be neither deleted nor overwritten", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/keys/a.pem": "key", "src/keys/note.txt": "note" });
  const ws = await repo.view({ readGlob: ["*.md", "b.txt"], writeGlob: ["./src/**"], hide: ["*.pem"] });
  assert.deepEqual(Object.keys(ws.files()).sort(), [
    "README.md",
    "docs/guide.md",
    "src/a.txt",
    "src/b.txt",
    "src/keys/note.txt",
  ]);
  const violations = async (files) =>
    paths((await repo.db.collect({ workspace: ws.write(files).dir })).violations);
  assert.deepEqual(await violations({ "src/keys/a.pem": "mine", "src/new.md": "", "src/new/x": "" }), [
    "src/keys/a.pem",
    "src/new.md",
  ]);
  assert.deepEqual(await violations({ "src/keys": "a file now", "src/new.md": null }), [
    "src/keys",
    "src/keys/a.pem",
  ]);
  await repo.db.apply({ workspace: ws.write({ "src/keys": null }).dir });
  assert.deepEqual(
    [repo.read("src/keys/a.pem"), repo.has("src/keys/note.txt"), repo.has("src/new/x")],
    ["key", false, true],
  );
});

test("a pattern that a literal path overrules is pointed out, with flags that do what was meant", async (world) => {
  const paths = ["a.md", "b.txt", "src/c.md", "src/d.txt", "src/gen/e.txt", "src/gen/f.md"];
  const repo = await world.database(Object.fromEntries(paths.map((path) => [path, "text"])));
  const plan = (options) => repo.db.createView({ ...options, dryRun: true });
  for (const [options, kept, access] of [
    [{ read: ["."], writeGlob: ["*.md"] }, "--write-glob '*.md'", "wrwrrw"],
    [{ read: ["."], writeGlob: ["gen/"], readGlob: ["f.*"] }, "--write-glob gen/", "rrrrwr"],
    [{ read: ["src"], writeGlob: ["src/*.md"] }, "--write-glob 'src/*.md'", "nnwrrr"],
    [{ write: ["."], readGlob: ["*.md"] }, "--read-glob '*.md'", "rwrwwr"],
    [{ write: ["src"], readGlob: ["src/gen"] }, "--read-glob src/gen", "nnwwrr"],
  ]) {
    const [{ hint }] = (await plan(options)).warnings;
    const command = `git awbs view create --dry-run --json ${hint.split("`")[1]} ${kept}`;
    const { scope, warnings } = JSON.parse(repo.run("sh", ["-c", command]).stdout);
    assert.deepEqual(
      [paths.map((path) => new Scope(scope).access(path)[0]).join(""), warnings],
      [access, []],
      command,
    );
  }
  assert.deepEqual((await plan({ read: ["src"], writeGlob: ["*.md"] })).warnings, []);
  assert.deepEqual((await plan({ read: ["."], write: ["src"], writeGlob: ["src/*.md"] })).warnings, []);
});

test("a lenient apply keeps the record of what it dropped", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ read: ["docs"], write: ["src"], mode: "lenient" });
  const { changesetId } = await repo.db.apply({
    workspace: ws.write({ "src/a.txt": "in", "docs/guide.md": "out" }).dir,
  });
  repo.git("rev-parse", "--verify", `refs/awbs/closed/${changesetId}`);
  assert.deepEqual(paths((await repo.db.inspectChangeset({ changesetId })).violations), ["docs/guide.md"]);
  assert.deepEqual((await repo.db.listChangesets()).changesets, []);
});

async function assertByteBudget(repo) {
  const ws = (await repo.view({ write: ["src"], maxBytes: 5000 })).write({ "src/big.bin": "x".repeat(5001) });
  const { violations } = await (await ws.open()).status();
  assert.match(violations[0].reason, /5,001 bytes/);
  await refusal("E_BUDGET_EXCEEDED", repo.db.apply({ workspace: ws.dir }));
  assert.ok((await repo.db.apply({ workspace: ws.write({ "src/big.bin": "x".repeat(5000) }).dir })).commit);
  await repo.db.verifyLedger({ deep: true });
}

test("status in a workspace counts bytes as apply does", async (world) =>
  assertByteBudget(await world.database()));

test.needs("git-lfs", which("git-lfs"), "--max-bytes counts the content of an LFS file", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  await assertByteBudget(await world.database({ ...SAMPLE, ".gitattributes": "*.bin filter=lfs -text\n" }));
});
