import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

test("a workspace is a repository of its own, whose commits do not touch the database", async (world) => {
  const repo = await world.database();
  const refs = () => repo.git("for-each-ref");
  const ws = await repo.view({ read: ["docs"], write: ["src"] });
  const before = refs();
  assert.equal(ws.git("status", "--porcelain"), "");
  assert.equal(ws.git("ls-tree", "-r", "--name-only", "HEAD"), "docs/guide.md\nsrc/a.txt\nsrc/b.txt");
  ws.git("fsck", "--strict");
  ws.commit({ "src/a.txt": "committed there" });
  assert.equal(refs(), before);
  await repo.db.apply({ workspace: ws.dir });
  assert.equal(repo.read("src/a.txt"), "committed there");
});

test("--standalone needs no database and holds nothing outside the view; --no-git has no repository", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ read: ["docs"], write: ["src/a.txt"], standalone: true });
  ws.git("fsck", "--strict");
  assert.ok(!ws.has(".git/objects/info/alternates"));
  assert.notEqual(ws.run("git", ["cat-file", "-e", repo.git("rev-parse", "HEAD:src/b.txt")]).status, 0);
  assert.ok(!(await repo.view({ write: ["src"], noGit: true })).has(".git"));
});

test("the workspace's config and hooks never run", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["."] });
  const trap = `touch ${world.place().path("sprung")}`;
  for (const name of ["core.fsmonitor", "filter.trap.clean", "core.pager"]) ws.git("config", name, trap);
  ws.write({ ".gitattributes": "* filter=trap\n", "src/a.txt": "new" });
  assert.equal(ws.at("src").ok("status").changes.length, 2);
  repo.ok("apply", ws.ok("changeset", "collect").changesetId);
  assert.ok(!world.place().has("sprung"));
});

test("editing the manifest, or copying in another view's, gains nothing", async (world) => {
  const repo = await world.database();
  const [narrow, wide] = [
    await repo.view({ read: ["docs"], write: ["src"] }),
    await repo.view({ write: ["."] }),
  ];
  narrow.write({ "docs/guide.md": "changed", ".awbs-view.json": wide.read(".awbs-view.json") });
  const fromInside = narrow.json("changeset", "collect");
  assert.deepEqual([fromInside.status, fromInside.viewId], ["invalid", narrow.view.viewId]);
  narrow.write({ ".awbs-view.json": "junk" });
  assert.equal(narrow.json("status").error.code, "E_WORKSPACE");
  await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: narrow.dir }));
});

test("commands that sign are refused inside a workspace", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  const db = await ws.at("src").open();
  for (const call of [
    () => db.apply({ workspace: ws.dir }),
    () => db.createView({ write: ["."] }),
    () => db.init(),
    () => db.revokeView({ viewId: "0" }),
  ]) {
    assert.match((await refusal("E_UNAUTHORIZED", call())).hint, /changeset collect.*controller/);
  }
  assert.equal((await db.inspectView()).viewId, ws.view.viewId);
});

test("a renamed workspace still lands; a copy, or a new directory in its place, does not", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const [moved, copy] = [world.freshPath("moved"), world.freshPath("copy")];
  fs.renameSync(ws.dir, moved);
  fs.cpSync(moved, copy, { recursive: true });
  fs.mkdirSync(ws.dir);
  await refusal("E_WORKSPACE", repo.db.apply({ workspace: ws.dir }));
  await refusal("E_WORKSPACE", repo.db.apply({ workspace: copy }));
  assert.equal((await repo.db.apply({ workspace: `${moved}/` })).changes.length, 1);
});

test("the default place is outside the work tree, and a workspace inside it stays out of git status", async (world) => {
  const repo = await world.database();
  assert.ok((await repo.db.createView({ write: ["src"] })).workspace.startsWith(world.home));
  const ws = await repo.view({ write: ["src"], out: repo.path("work [1]/ws"), noGit: true });
  assert.equal(repo.git("status", "--porcelain"), "");
  await repo.db.apply({ workspace: ws.write({ "src/a.txt": "new" }).dir });
  assert.equal(repo.read("src/a.txt"), "new");
  await refusal("E_WORKSPACE", repo.db.createView({ write: ["src"], out: ws.path("src/nested") }));
  // On Linux, mkdir answers ENOENT there although the parent exists.
  if (process.platform === "linux")
    await refusal("E_IO", repo.db.createView({ write: ["src"], out: "/proc/x/y" }));
});

test("repeated views come from a cache that shares no file with them and that cannot go stale or bad", async (world) => {
  const files = { ...SAMPLE, "src/run": { executable: "x" }, "src/link": { link: "a.txt" } };
  for (let index = 0; index < 250; index++) files[`src/many/${index}.txt`] = `${index}\n`;
  const repo = await world.database(files);
  const expectFresh = async (view = repo.view({ write: ["."] })) =>
    assert.deepEqual((await view).files(), repo.files());
  for (let round = 0; round < 3; round++) await repo.land({ [`src/many/${round}.txt`]: "edited\n" });
  const ws = await repo.view({ write: ["."] });
  await expectFresh(ws);
  assert.equal(fs.statSync(ws.path("src/many/9.txt")).nlink, 1);

  const cache = repo.path(".git/awbs/cache");
  const cached = fs.readdirSync(cache, { recursive: true }).filter((name) => /many\/(9|10)\.txt$/.test(name));
  assert.equal(cached.length, 2);
  world.place(cache).write({ [cached[0]]: "", [cached[1]]: null });
  await expectFresh();

  await repo.land({ ".gitattributes": "*.txt eol=crlf\n" });
  for (let round = 0; round < 3; round++)
    assert.equal((await repo.view({ write: ["."] })).read("src/many/9.txt"), "9\r\n");
  fs.rmSync(cache, { recursive: true });
  assert.deepEqual(
    (await repo.db.collect({ workspace: ws.write({ "src/b.txt": null }).dir })).changes.map(
      ({ path }) => path,
    ),
    ["src/b.txt"],
  );
});

test("a view from the cache follows what was deleted, replaced or added, and takes no more from a wider one", async (world) => {
  const files = { ...SAMPLE, "src/swap": "file", "src/was/directory": "x", "src/secret": "hidden" };
  for (let index = 0; index < 250; index++) files[`src/many/${index}`] = `${index}\n`;
  const repo = await world.database(files);
  for (let round = 0; round < 2; round++) await repo.view({ write: ["."] });
  repo.git("rm", "-rq", "src/swap", "src/was", "src/many/7");
  repo.write({ "src/swap/inner": "1", "src/was": "2", "src/many/8": { executable: "3" }, "src/0": "4" });
  repo.git("add", "-A");
  await repo.db.commit({ message: "Rearrange" });

  const listed = repo.git("ls-files", "--stage").split("\n");
  for (const [scope, shown] of [
    [{ write: ["."] }, /./],
    [{ write: ["src"], hide: ["secret"] }, /\tsrc\/(?!secret)/],
  ]) {
    const ws = await repo.view(scope);
    assert.deepEqual(
      ws.git("ls-files", "--stage").split("\n"),
      listed.filter((line) => shown.test(line)),
    );
    assert.equal(ws.git("status", "--porcelain"), "");
    assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).changes, []);
  }
});

test("a cache that has gone stale serves what it can, and is renewed only if it is asked for again and again", async (world) => {
  const numbered = (length, text) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`src/${index}`, text]));
  const repo = await world.database(numbered(200, "old"));
  const cache = world.place(repo.path(".git/awbs/cache/layers"));
  const cachedAfter = async (views) => {
    while (views-- > 0)
      assert.deepEqual((await repo.view({ write: ["src"], noGit: true })).files(), repo.files());
    const copies = fs.readdirSync(cache.dir, { recursive: true }).filter((name) => name.endsWith("src/0"));
    return copies.map((name) => cache.read(name)).toSorted();
  };
  assert.deepEqual(await cachedAfter(2), ["old"]);
  repo.write(numbered(100, "new")).git("add", "-A");
  await repo.db.commit({ message: "Change half" });
  assert.deepEqual(await cachedAfter(8), ["old"]);
  assert.deepEqual(await cachedAfter(1), ["new", "old"]);
});

test("a workspace is still one after `git clean -x`, and a refresh restores its manifest", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const manifest = JSON.parse(ws.read(".awbs-view.json"));
  ws.git("clean", "-fdxq");
  assert.equal(ws.ok("status").chainId, repo.chainId);
  assert.equal(ws.at("src").ok("changeset", "collect").changes.length, 1);
  assert.equal(ws.json("init").error.code, "E_UNAUTHORIZED");

  const moved = world.place(world.freshPath("moved"));
  fs.renameSync(ws.dir, moved.dir);
  assert.match(moved.json("init").error.message, /has lost its \.awbs-view\.json/);
  await repo.db.refreshView({ workspace: moved.dir });
  assert.deepEqual(JSON.parse(moved.read(".awbs-view.json")), manifest);
  moved.ok("status");
});

const OTHER_FILE_SYSTEM = "/dev/shm";

for (const [name, options, parent] of [
  ["goes to the trash", {}],
  ["can be discarded", { discard: true }],
  ["goes to a trash on another file system", {}, OTHER_FILE_SYSTEM],
]) {
  const isPossible = !parent || fs.existsSync(parent);
  test.needs(
    OTHER_FILE_SYSTEM,
    isPossible,
    `a path too long for the system is a violation, and ${name}`,
    async (world) => {
      const repo = await world.database();
      const out = fs.mkdtempSync(`${parent ?? world.root}/awbs-`);
      // Node cannot delete such paths, and a deletion in the background may not have finished.
      world.onDispose(() =>
        world
          .place()
          .run("rm", ["-rf", out, ...["trash", "leavings"].map((name) => repo.path(".git/awbs", name))]),
      );
      const ws = await repo.view({ write: ["src"], out });
      // A file at each level and of each length, so that some end just short of the limit and some just past it.
      const script = `const fs = require("node:fs"), name = "d".repeat(20);
      for (let level = 0; level < 205; level++) {
        fs.mkdirSync(name);
        process.chdir(name);
        if (level > 188) for (let length = 1; length < 22; length++) fs.writeFileSync("f".repeat(length), "x");
      }
      fs.writeFileSync("last", "precious");`;
      assert.equal(ws.at("src").run(process.execPath, ["-e", script]).stderr, "");
      const { status, violations } = await repo.db.collect({ workspace: ws.dir });
      assert.equal(status, "invalid");
      assert.match(violations[0].reason, /too long/);
      const { trash } = await repo.db.removeView({ workspace: ws.dir, force: true, ...options });
      assert.ok(!ws.has("."));
      if (options.discard) return;
      const found = repo.run("find", [trash, "-name", "last", "-execdir", "cat", "{}", ";"], {
        env: { PATH: "/usr/bin:/bin" },
      });
      assert.equal(found.stdout, "precious");
    },
  );
}
