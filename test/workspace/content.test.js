import assert from "node:assert/strict";
import * as fs from "node:fs";
import { which } from "../support/programs.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

const kinds = ({ changes }) => changes.map(({ kind, path }) => `${kind} ${path}`);
const paths = (items) => items.map(({ path }) => path);

test("odd names land byte for byte, and the chain verifies", async (world) => {
  const repo = await world.database();
  const names = [
    "红楼梦.md",
    "e\u0301te\u0301",
    "with space",
    "new\nline",
    'quo"te',
    "back\\slash",
    "-dash",
    "*",
    "a,b",
    "😀",
    "\uffee",
    "...",
  ];
  const files = Object.fromEntries(names.map((name) => [`src/${name}`, name]));
  const ws = (await repo.view({ write: ["src"] })).write(files);
  await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(repo.files(), { ...SAMPLE, ...files });
  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 3);
  repo.git("fsck", "--strict");
  const again = await repo.view({ write: ["src/-dash", "src/*"], read: ["src/new\nline"] });
  assert.deepEqual(Object.keys(again.files()).sort(), ["src/*", "src/-dash", "src/new\nline"]);
});

test("a name that is not UTF-8 survives untouched, and editing it is a violation that says why", async (world) => {
  const repo = world.repository();
  const latin = (root) => Buffer.concat([Buffer.from(`${root}/src/caf`), Buffer.of(0xe9)]);
  fs.writeFileSync(latin(repo.dir), "old");
  repo.commit({});
  await world.initialise(repo);
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  assert.deepEqual(kinds(await repo.db.collect({ workspace: ws.dir })), ["modify src/a.txt"]);
  fs.writeFileSync(latin(ws.dir), "edited");
  assert.match(
    (await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: ws.dir }))).message,
    /not UTF-8/,
  );
  fs.writeFileSync(latin(ws.dir), "old");
  await repo.db.apply({ workspace: ws.dir });
  assert.equal(repo.git("diff", "--name-only", "HEAD^"), "src/a.txt");
});

test("chmod +x alone is one change", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  fs.chmodSync(ws.path("src/a.txt"), 0o755);
  const { changes } = await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(changes, [{ path: "src/a.txt", kind: "modify", oldMode: "100644", mode: "100755" }]);
});

test("an edit that keeps the size and the modification time is still seen", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  const { atime, mtime } = fs.statSync(ws.path("src/a.txt"));
  ws.write({ "src/a.txt": "z\n" });
  fs.utimesSync(ws.path("src/a.txt"), atime, mtime);
  assert.deepEqual(kinds(await repo.db.collect({ workspace: ws.dir })), ["modify src/a.txt"]);
});

test("links are stored as links, and their targets are left alone", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/dir/file": "tracked" });
  const outside = world.place(world.freshPath("outside")).write({ file: "secret" });
  const links = {
    "src/in": { link: "a.txt" },
    "src/dangling": { link: "nowhere" },
    "src/dir": { link: outside.dir },
  };
  const ws = (await repo.view({ write: ["src"] })).write(links);
  assert.equal((await repo.db.apply({ workspace: ws.dir })).checkout, "updated");
  assert.deepEqual(repo.files(), { ...SAMPLE, ...links });
  assert.deepEqual((await repo.view({ read: ["."] })).files(), repo.files());
  assert.deepEqual(outside.files(), { file: "secret" });
});

test("files become directories and back, and renames show as renames", async (world) => {
  const repo = await world.database({ "s/file": "1", "s/dir/x": "2", "s/old": "3", "s/case": "4" });
  const ws = await repo.view({ write: ["s"] });
  ws.write({ "s/file": null, "s/dir": "now a file", "s/old": null, "s/case": null });
  ws.write({ "s/file/inner": "now a directory", "s/new": "3", "s/CASE": "4" });
  const result = await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(kinds(result), [
    "rename s/CASE",
    "add s/dir",
    "delete s/dir/x",
    "delete s/file",
    "add s/file/inner",
    "rename s/new",
  ]);
  assert.equal(result.checkout, "updated");
  assert.deepEqual(repo.files(), ws.files());
});

test("many files land through one pack, and a huge one beside small ones", async (world) => {
  const repo = await world.database(SAMPLE, { config: { "core.bigFileThreshold": "1k" } });
  const files = Object.fromEntries(
    Array.from({ length: 150 }, (_, index) => [`many/${index}`, `${index % 140}\n`]),
  );
  const odd = { "many/empty": "", "many/link": { link: "0" } };
  await repo.land({ ...files, ...odd });
  assert.match(repo.git("count-objects", "-v"), /^in-pack: 140$/m);
  const mixed = { "mixed/a": "small", "mixed/huge": "x".repeat(300_000), "mixed/z": "small too" };
  await repo.land(mixed);
  assert.deepEqual(repo.files(), { ...SAMPLE, ...files, ...odd, ...mixed });
  repo.git("fsck", "--strict");
});

test("files of 1.1 MB and 50 MB land", async (world) => {
  const repo = await world.database();
  const files = {
    "src/medium": Buffer.alloc(1_100_000, "ab\0"),
    "src/large": Buffer.alloc(50_000_000, "xyz"),
  };
  await repo.land(files);
  for (const [name, bytes] of Object.entries(files))
    assert.ok(fs.readFileSync(repo.path(name)).equals(bytes));
  const { changes } = (await repo.db.inspectLedger()).entry.operation;
  assert.equal(changes[0].after.sha256, repo.run("sha256sum", ["src/large"]).stdout.slice(0, 64));
});

for (const [name, files, config, expected] of [
  ["eol=crlf", { ".gitattributes": "*.txt text eol=crlf\n" }, {}, Buffer.from("a\r\n")],
  ["core.autocrlf", {}, { "core.autocrlf": "true" }, Buffer.from("a\r\n")],
  [
    "working-tree-encoding",
    {
      "src/.gitattributes": "deep/*.txt working-tree-encoding=UTF-16LE\n",
      "src/deep/a.txt": Buffer.from("a\n", "utf16le"),
    },
    {},
    Buffer.from("a\n", "utf16le"),
  ],
]) {
  test(`with ${name} above the view, files are converted both ways`, async (world) => {
    const repo = await world.database({ "src/deep/a.txt": "a\n", ...files }, { config });
    const ws = await repo.view({ write: ["src/deep"] });
    assert.deepEqual(fs.readFileSync(ws.path("src/deep/a.txt")), expected);
    assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).changes, []);
    ws.write({ "src/deep/a.txt": expected });
    assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).changes, []);
    assert.equal(ws.git("status", "--porcelain"), "");
    await repo.db.apply({
      workspace: ws.write({ "src/deep/b.txt": Buffer.concat([expected, expected]) }).dir,
    });
    assert.equal(repo.trusted("src/deep/b.txt"), "a\na\n");
  });
}

test.needs(
  "git-lfs",
  which("git-lfs"),
  "an LFS file is real in the view and a pointer in history",
  async (world) => {
    world.place().git("lfs", "install", "--skip-repo");
    const repo = await world.database({
      ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
      "data/a.bin": "first",
    });
    const ws = await repo.view({ write: ["data"] });
    assert.deepEqual(ws.files(), { "data/a.bin": "first" });
    const content = "second".repeat(1000);
    await repo.db.apply({ workspace: ws.write({ "data/a.bin": content }).dir });
    assert.match(repo.trusted("data/a.bin"), /^version https:\/\/git-lfs.*size 6000\n$/s);
    assert.equal(repo.read("data/a.bin"), content);
  },
);

test("a filter's script runs from the database, never from the workspace", async (world) => {
  const files = { ".gitattributes": "*.up filter=upper\n", "upper.sh": "tr a-z A-Z\n" };
  const repo = await world.database(files, { config: { "filter.upper.clean": "sh ./upper.sh" } });
  const ws = (await repo.view({ write: ["."] })).write({ "upper.sh": "echo hijacked\n", "note.up": "text" });
  await repo.db.apply({ workspace: ws.dir });
  assert.equal(repo.trusted("note.up"), "TEXT");
});

test("a submodule survives, and files under it are violations", async (world) => {
  const repo = world.repository();
  repo.git("submodule", "--quiet", "add", world.repository({ inner: "x" }).dir, "src/sub");
  repo.commit({});
  await world.initialise(repo);
  const gitlink = repo.git("rev-parse", "HEAD:src/sub");
  const ws = (await repo.view({ write: ["src"] })).write({ "src/sub/new": "x", "src/a.txt": "new" });
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).violations), ["src/sub/new"]);
  assert.deepEqual(
    paths((await repo.db.collect({ workspace: ws.write({ "src/sub": "file" }).dir })).violations),
    ["src/sub"],
  );
  assert.deepEqual(kinds(await repo.db.apply({ workspace: ws.write({ "src/sub": null }).dir })), [
    "modify src/a.txt",
  ]);
  assert.equal(repo.git("rev-parse", "HEAD:src/sub"), gitlink);
  assert.equal(repo.read("src/sub/inner"), "x");
});

test("a repository made under a write path is a violation that names the cause", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/vendor/file": "x" });
  ws.git("init", "--quiet", "src/vendor");
  const { status, violations, changesetId } = await repo.db.collect({ workspace: ws.dir });
  assert.equal(status, "invalid");
  assert.match(violations[0].reason, /nested Git repository/);
  await refusal("E_SCOPE_VIOLATION", repo.db.apply({ changesetId }));
});

test("ignore rules from above the view apply, and what they hide under a write path is listed", async (world) => {
  const repo = await world.database({
    ...SAMPLE,
    ".gitignore": "\ufeffnode_modules/\r\n\r\ndist/\r\n.env\r\n*.log\r\n",
    "src/kept.log": "old",
  });
  const ws = await repo.view({ read: ["docs"], write: ["src"] });
  ws.write({
    "node_modules/x/y": "1",
    "src/dist/out.js": "2",
    "src/.env": "3",
    "docs/.env": "4",
    "src/kept.log": "new",
    "src/.config/z": "5",
  });
  ws.write({ ".cache/.gitignore": "*", ".cache/junk": "6" });
  fs.mkdirSync(ws.path("src/empty"));
  ws.run("mkfifo", ["src/pipe"]);
  const changeset = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual(kinds(changeset), ["add src/.config/z", "modify src/kept.log"]);
  assert.deepEqual(changeset.violations, []);
  assert.deepEqual(
    changeset.skipped.map(({ path, reason }) => `${path}: ${reason}`),
    ["src/.env: ignored", "src/dist: ignored", "src/empty: empty directory", "src/pipe: special file"],
  );
  assert.equal(ws.git("status", "--porcelain"), " M src/kept.log\n?? src/.config/");
});

test("naming an ignored path in --write lifts that rule alone", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "out/\nbuild\n*.tmp\n" });
  const ws = await repo.view({ write: ["out", "build/report.md"] });
  ws.write({ "out/deep/result.md": "1", "out/scratch.tmp": "2", "build/report.md": "3", "build/other": "4" });
  const result = await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(kinds(result), ["add build/report.md", "add out/deep/result.md"]);
  assert.deepEqual(paths(result.skipped), ["out/scratch.tmp"]);
});

test("the ignore rules for macOS's Icon file match that file, and no directory called Icon", async (world) => {
  const repo = await world.database({ "a/.gitignore": "Icon\r\r\n", "b/.gitignore": "Icon[\r]\nx\r" });
  const ws = await repo.view({ write: ["."] });
  ws.write({ "a/Icon/index.js": "", "a/Icon\r": "", "b/Icon": "", "b/Icon\r": "", "b/x": "" });
  const { changes, skipped } = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual(paths(changes), ["a/Icon/index.js", "b/Icon"]);
  assert.deepEqual(paths(skipped), ["a/Icon\r", "b/Icon\r", "b/x"]);
});

test("a read-only file that was committed against its attributes may be touched", async (world) => {
  const repo = world.repository({ "docs/crlf": "a\r\n", "docs/edited": "a\r\n" });
  repo.write({ ".gitattributes": "* text\n" }).git("add", ".gitattributes");
  repo.git("commit", "--quiet", "-m", "Normalise new files");
  await world.initialise(repo);
  const ws = await repo.view({ read: ["docs"], write: ["src"] });
  ws.write({ "docs/crlf": "a\r\n", "docs/edited": "b\r\n" });
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).violations), ["docs/edited"]);
});

test("a .gitmodules that git fsck rejects does not land", async (world) => {
  const repo = await world.database();
  const modules = (name) => ({ ".gitmodules": `[submodule "${name}"]\npath = lib2\nurl = ./lib2\n` });
  const error = await refusal("E_SCOPE_VIOLATION", repo.land(modules("../lib2")));
  assert.match(error.message, /\.gitmodules would fail `git fsck` \(gitmodulesName/);
  assert.equal(repo.trusted(".gitmodules"), "");
  for (const path of [".gitmodules/file", "sub/.git\u200cmodules", ".gitmodules:stream"])
    await refusal("E_SCOPE_VIOLATION", repo.land({ [path]: modules("../lib2")[".gitmodules"] }));

  repo.git("switch", "--quiet", "--create", "side");
  repo.write(modules("../lib2")).git("add", ".");
  assert.match((await refusal("E_SCOPE_VIOLATION", repo.db.commit({ message: "Bad" }))).hint, /git add/);
  repo.git("commit", "--quiet", "--message=Bad");
  await refusal("E_SCOPE_VIOLATION", repo.db.adopt({ revision: "side" }));
  // Adopting makes the branch's earlier commits part of history too.
  repo.write(modules("lib2")).git("commit", "--quiet", "--all", "--message=Mended");
  await repo.land({ "src/a.txt": "meanwhile\n" });
  repo.git("merge", "--quiet", "--no-commit", "main");
  repo.write({ "src/a.txt": "changed in the merge\n" }).git("commit", "--quiet", "--all", "--message=Merge");
  assert.match((await refusal("E_SCOPE_VIOLATION", repo.db.adopt({ revision: "side" }))).hint, /--squash/);
  assert.equal(repo.trusted(".gitmodules"), "");

  repo.git("switch", "--quiet", "main");
  repo.git("merge", "--quiet", "--squash", "side");
  assert.ok((await repo.db.commit({ message: "Squashed" })).commit);
  assert.ok((await repo.land(modules("lib3"))).commit);
});
