import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

async function violationsOf(repo, scope, edits) {
  const ws = (await repo.view(scope)).write(edits);
  return (await repo.db.collect({ workspace: ws.dir })).violations.map(({ path }) => path);
}

test("a view holds only its paths, from the trusted commit and not the work tree", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "uncommitted", "src/untracked": "x" });
  const ws = await repo.view({ read: ["./docs/"], write: ["src//"] });
  assert.deepEqual(ws.files(), { "docs/guide.md": "guide\n", "src/a.txt": "a\n", "src/b.txt": "b\n" });
  assert.deepEqual([ws.view.scope.read, ws.view.scope.write], [["docs"], ["src"]]);
  assert.equal(fs.statSync(ws.path("src/a.txt")).nlink, 1);
});

test("paths are relative to the directory that was opened, or absolute", async (world) => {
  const repo = await world.database();
  const db = await repo.at("src").open();
  const { scope } = await db.createView({ read: ["../docs", repo.path("lib")], write: ["."] });
  assert.deepEqual([scope.read, scope.write], [["docs", "lib"], ["src"]]);
});

test("paths are literal, and a sibling with the same start is outside", async (world) => {
  const repo = await world.database({ "app/[id]/page": "1", "app/i/page": "2", "B/x": "3" });
  const edits = { "app/[id]/page": "ok", "app/i/page": "no", "B/y": "ok", "B2/y": "no" };
  assert.deepEqual(await violationsOf(repo, { write: ["app/[id]", "B"] }, edits), ["B2/y", "app/i/page"]);
});

test("the deeper path wins, and read wins a tie", async (world) => {
  const repo = await world.database({ "B/x": "1", "B/ro/y": "2", "B/ro/rw/z": "3", "C/x": "4" });
  const scope = { write: ["B", "B/ro/rw", "C"], read: ["B/ro", "C"] };
  const edits = { "B/x": "", "B/ro/y": null, "B/ro/new": "", "B/ro/rw/z": "", "C/x": "" };
  assert.deepEqual(await violationsOf(repo, scope, edits), ["B/ro/new", "B/ro/y", "C/x"]);
});

test("reserved names are violations in every spelling", async (world) => {
  const repo = await world.database();
  const names = [
    ".AWBS/x",
    ".Awbs-View.json",
    "src/.GIT/config",
    "src/.git. /x",
    "src/.g\u200cit/x",
    "src/GIT~1/x",
    "src/a\\.git",
  ];
  const violations = await violationsOf(
    repo,
    { write: ["."] },
    Object.fromEntries(names.map((name) => [name, "x"])),
  );
  assert.equal(violations.length, names.length);
  assert.deepEqual(
    await violationsOf(
      repo,
      { write: ["."] },
      { "src/.awbs/x": "", ".github/x": "", ".gitmodules": { link: "x" } },
    ),
    [".gitmodules"],
  );
});

test("a new name may not collide by case or Unicode form with what the view cannot write", async (world) => {
  const repo = await world.database({ "s/Locked.md": "1", "s/caf\u00e9": "2", "s/ro/x": "3", "s/free": "4" });
  const scope = { write: ["s"], read: ["s/Locked.md", "s/caf\u00e9", "s/ro"] };
  const edits = { "s/locked.md": "", "s/cafe\u0301": "", "s/RO/new": "", "s/FREE": "" };
  assert.deepEqual(await violationsOf(repo, scope, edits), ["s/RO/new", "s/cafe\u0301", "s/locked.md"]);
});

test("a file cannot take the place of a directory that holds files outside the view", async (world) => {
  const repo = await world.database({ "a/in": "1", "a/out": "2" });
  assert.deepEqual(await violationsOf(repo, { write: ["a"], hide: ["out"] }, { a: "file" }), ["a", "a/out"]);
});

test("a bad path or option gets a clear error and leaves nothing behind", async (world) => {
  const repo = await world.database();
  const out = world.freshPath("deep/er");
  for (const [code, options, message] of [
    ["E_NOT_FOUND", { read: ["missing"] }, /not in the trusted commit/],
    ["E_NOT_FOUND", { write: ["README.md/below"] }, /under the file README.md/],
    ["E_NOT_FOUND", { write: ["src\r"] }, /Did you mean "src"/],
    ["E_NOT_FOUND", { write: [":/src"] }, /Did you mean "src"/],
    ["E_NOT_FOUND", { write: ["SRC"] }, /Did you mean "src"/],
    ["E_USAGE", { write: ["../elsewhere"] }, /outside the repository/],
    ["E_USAGE", { write: [".git/hooks"] }, /reserved/],
    ["E_USAGE", { write: [""] }, /empty/],
    ["E_USAGE", { write: "src" }, /must be array/],
    ["E_USAGE", { write: ["src"], colour: true }, /"colour" is unknown/],
    ["E_USAGE", {}, /selects nothing/],
    ["E_LIMIT", { write: ["src"], label: "x".repeat(300) }, /label/],
    ["E_CONFLICT", { write: ["src"], expect: "0".repeat(40) }, /as expected/],
    ["E_WORKSPACE", { write: ["src"], out: repo.path("docs") }, /not empty/],
    ["E_WORKSPACE", { write: ["src"], out: repo.path(".git/ws") }, /Git directory/],
  ]) {
    const error = await refusal(code, repo.db.createView({ out, ...options }));
    assert.match(`${error.message} ${error.hint}`, message);
  }
  assert.ok(!world.place().has("deep"));
  assert.deepEqual((await repo.db.listViews({ all: true })).views, []);
  assert.deepEqual(repo.files(), SAMPLE);
});

test("--hide hides what was meant, from a subdirectory or as an absolute path", async (world) => {
  const repo = await world.database({ "[app]/conf/key": "", "[app]/main": "", "top/key": "" });
  const db = await repo.at("[app]").open();
  const view = (hide) => db.createView({ out: world.freshPath("ws"), read: [".."], hide });
  const shown = async (...hide) => Object.keys(world.place((await view(hide)).workspace).files()).sort();
  assert.deepEqual(await shown("./conf/", "../top/k*"), ["[app]/main"]);
  assert.deepEqual(await shown(repo.path("top"), "main"), ["[app]/conf/key"]);
  assert.deepEqual(await shown("top/key", "."), []);
  assert.match((await refusal("E_USAGE", view(["conf/key"]))).hint, /\.\/conf\/key for here/);
  await refusal("E_USAGE", view(["../../key"]));
  await db.setPolicy({ hidden: ["./conf"] });
  assert.deepEqual(await shown(), ["[app]/main", "top/key"]);
});

test("a pattern that hides or protects is tidied, and refused if it looks like a typing mistake", async (world) => {
  const repo = await world.database({
    "app/[id]/page": "",
    "src/conf/key": "",
    "secrets/key": "",
    "a,b": "",
    ".env": "",
  });
  const shown = async (...hide) => Object.keys((await repo.view({ read: ["."], hide })).files()).sort();
  for (const typed of ["src//conf", "src/./conf/", "/src/conf/.", "\uFEFFsrc/conf", "\uFEFF./src//conf//"])
    assert.deepEqual(await shown(typed, "app/\\[id\\]", "a,b", "*.[oa]", "secrets//"), [".env"], typed);
  for (const [typed, meant] of [
    ["app/[id]", "'app/\\[id\\]'"],
    ["[id]/", "'\\[id\\]/'"],
    ["Secrets", "secrets"],
    [".env,secrets", "each of .env and secrets"],
    ["*.{pem,key}", "each of '*.pem' and '*.key'"],
  ]) {
    for (const attempt of [
      () => shown(typed),
      () => repo.db.setPolicy({ hidden: [typed] }),
      () => repo.db.setPolicy({ readOnly: [typed] }),
      () => repo.db.setPolicy({ preset: "p", read: ["."], hide: [typed] }),
    ])
      assert.ok((await refusal("E_USAGE", attempt())).hint.startsWith(`Give ${meant}`), typed);
  }
  assert.ok(!(await shown("Secrets", "secrets")).includes("secrets/key"));
  assert.match((await refusal("E_USAGE", shown("secrets\r"))).message, /CRLF/);
});

test("a pattern that is right as it stands is not questioned", async (world) => {
  const repo = await world.database({
    "data/a,b.csv": "",
    "lib/b.csv": "",
    "tpl/{a,b}": "",
    "lib/data/c": "",
  });
  const shown = async (options) => Object.keys((await repo.view(options)).files()).sort();
  assert.deepEqual(await shown({ read: ["."], hide: ["data/a,b.csv", "tpl/{a\\,b}", "*\\,v"] }), [
    "lib/b.csv",
    "lib/data/c",
  ]);
  assert.deepEqual(await shown({ writeGlob: ["data/."] }), ["data/a,b.csv"]);

  await repo.db.setPolicy({ hidden: ["/secrets/"] });
  await repo.land({ "Secrets/key": "" });
  const { policy } = await repo.db.showPolicy();
  const from = world
    .place()
    .write({ policy: JSON.stringify(policy) })
    .path("policy");
  assert.deepEqual((await repo.db.setPolicy({ from })).changed, []);
  await repo.db.setPolicy({ hidden: ["Secrets"] });
  assert.deepEqual((await repo.db.setPolicy({ hidden: ["SECRETS"] })).changed, ["hidden"]);
});
