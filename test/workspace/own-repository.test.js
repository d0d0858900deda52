import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { runWell, sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

const paths = (list) => list.map(({ path }) => path);
const many = (directory, amount) =>
  Object.fromEntries(
    Array.from({ length: amount }, (_, n) => [`${directory}/${n % 7}/f${n}`, `${directory} ${n}\n`]),
  );

/** The objects that the repository stores, and those that its current commit needs. */
function objectsOf(ws) {
  const stored = ws.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split("\n");
  const needed = ws.git("rev-list", "--objects", "--no-object-names", "HEAD").split("\n");
  return [stored.sort(), needed.sort()];
}

test("a workspace's repository holds exactly what its view shows, whatever other views have cached", async (world) => {
  const repo = await world.database({ ...SAMPLE, ...many("big", 900), "big/3/key": "secret" });
  const check = async (options) => {
    const ws = await repo.view(options);
    assert.deepEqual(...objectsOf(ws));
    assert.equal(ws.git("status", "--porcelain"), "");
    assert.deepEqual(ws.git("ls-files").split("\n").filter(Boolean).sort(), Object.keys(ws.files()).sort());
    ws.git("fsck", "--strict");
  };
  await check({ read: ["."] });
  await check({ read: ["."], hide: ["key"] });
  await check({ read: ["big/3"], write: ["src/a.txt"] });
  await check({ write: ["nothing"] });
  await repo.land({ "big/3/key": null, "big/4/f4": "changed" });
  await check({ read: ["."] });
});

test("a large directory whose packs are cached together brings exactly its own objects", async (world) => {
  const repo = await world.database({ ...SAMPLE, ...many("huge", 1900), "huge/3/key": "secret" });
  const check = async (options) =>
    assert.deepEqual(...objectsOf(await repo.view({ read: ["."], ...options })));
  await check();
  await repo.land({ "src/a.txt": "changed" });
  await check();
  await check({ hide: ["key"] });
  await repo.land({ "huge/3/key": null });
  await check();
});

test("an agent cannot spoil the cached packs, and a damaged one is made again", async (world) => {
  const repo = await world.database();
  const packsUnder = (place) =>
    fs
      .readdirSync(place.dir, { recursive: true })
      .flatMap((path) => (path.endsWith(".pack") ? place.path(path) : []));
  for (const place of [(await repo.view({ write: ["."] })).at(".git"), repo.at(".git/awbs/cache")]) {
    for (const pack of packsUnder(place)) {
      fs.chmodSync(pack, 0o644);
      if (place.dir.endsWith("cache")) fs.truncateSync(pack);
      else fs.writeFileSync(pack, Buffer.alloc(fs.statSync(pack).size));
    }
    (await repo.view({ write: ["."] })).git("fsck", "--strict");
  }
});

const UNDO = [
  "git reset -q --hard",
  "git checkout -q -- .",
  "git stash -q",
  "git commit -qam x; git reset -q --hard HEAD^",
];
const CONVERTED = {
  "src/k.sec": "one\r\ntwo\r\n",
  'src/odd "name".sec': "three\n",
  "src/dos.bat": "a\r\nb\r\n",
};

/** Shell text that edits every converted file, undoes that in each way, and fails if a byte differs. */
const undoScript = `
  test -z "$(git status --porcelain)"
  sums() { cat src/*.sec src/*.bat | cksum; }
  before=$(sums)
  ${UNDO.map((undo) => `for f in src/*.sec src/*.bat; do echo edit >> "$f"; done; ${undo}; test "$(sums)" = "$before"`).join("\n")}
  touch src/*; test -z "$(git status --porcelain)"
  grep -q one src/k.sec`;

const has = (program) => spawnSync(program, ["version"]).error === undefined;
const FILTERS = {
  "a filter that never repeats itself": [
    "sh",
    (repo) => {
      repo.git("config", "filter.enc.clean", "echo $$; base64");
      repo.git("config", "filter.enc.smudge", "tail -n +2 | base64 -d");
      return "filter=enc -text";
    },
  ],
  "git-crypt": ["git-crypt", (repo) => (repo.git("crypt", "init"), "filter=git-crypt diff=git-crypt -text")],
  "Git LFS": ["git-lfs", (repo) => (repo.git("lfs", "install"), "filter=lfs diff=lfs merge=lfs -text")],
};

async function filteredDatabase(world, configure) {
  const repo = world.repository();
  repo.commit({ ".gitattributes": `* text=auto\n*.bat eol=crlf\n*.sec ${configure(repo)}\n`, ...CONVERTED });
  return world.initialise(repo);
}

for (const [name, [program, configure]] of Object.entries(FILTERS)) {
  test.needs(
    program,
    has(program),
    `with ${name}, undoing an edit brings back the view's bytes`,
    async (world) => {
      const repo = await filteredDatabase(world, configure);
      const ws = await repo.view({ write: ["src"] });
      const undoAll = async () => {
        const { status, stderr } = ws.run("sh", ["-exc", undoScript]);
        assert.equal(status, 0, stderr);
        assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).changes, []);
        ws.git("fsck", "--strict");
      };
      await undoAll();
      await repo.land({ "src/k.sec": "one, changed\r\n", "src/new.sec": "new\n" });
      await repo.db.refreshView({ workspace: ws.dir });
      await undoAll();
      await repo.db.apply({ workspace: ws.write({ "src/k.sec": "mine\n" }).dir });
      assert.notEqual(repo.trusted("src/k.sec"), "mine\n");
      assert.equal(repo.git("cat-file", "--filters", "refs/awbs/trusted:src/k.sec"), "mine");
    },
  );

  for (const files of has(program) ? ["copy", "mount"] : []) {
    sandboxTest(`with ${name}, the same holds in the sandbox (${files})`, async (world) => {
      const repo = await filteredDatabase(world, configure);
      const { changes } = await runWell(repo, `${undoScript}\necho b >> src/a.txt`, {
        write: ["src"],
        files,
      });
      assert.deepEqual(paths(changes), ["src/a.txt"]);
    });
  }
}

test("a filtered file keeps its line endings although a rule calls it text", async (world) => {
  const repo = await filteredDatabase(
    world,
    (made) => FILTERS["a filter that never repeats itself"][1](made) && "filter=enc",
  );
  const ws = await repo.view({ write: ["src"] });
  assert.equal(ws.read("src/k.sec"), CONVERTED["src/k.sec"]);
  assert.equal(ws.run("sh", ["-ec", undoScript]).status, 0);
});

test("an ignored file that the agent added lands, also after a refresh; one out of scope is a violation", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.patch\nbuild/\n" });
  const ws = await repo.view({ write: ["src"] });
  ws.write({ "src/fix.patch": "x", "src/other.patch": "y", "src/build/keep": "z", "src/build/junk": "j" });
  ws.git("add", "--force", "src/fix.patch", "src/build/keep");
  const collected = async () => paths((await repo.db.collect({ workspace: ws.dir })).changes);
  for (const form of [["--index-version", "4"], ["--split-index"]]) {
    ws.git("update-index", ...form);
    assert.deepEqual(await collected(), ["src/build/keep", "src/fix.patch"]);
  }
  await repo.land({ "src/b.txt": "theirs" });
  await repo.db.refreshView({ workspace: ws.dir });
  assert.deepEqual(await collected(), ["src/build/keep", "src/fix.patch"]);
  ws.write({ "top.patch": "t" }).git("add", "--force", "top.patch");
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).violations), ["top.patch"]);
  ws.write({ ".git/index": "junk" });
  assert.deepEqual(await collected(), []);
});

test("after a refresh the branch `view` is new too, and an older branch cannot undo what others landed", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  ws.git("switch", "-c", "early");
  ws.commit({ "src/early": "early" });
  ws.git("switch", "-c", "late", "view");
  ws.commit({ "src/late": "late" });
  await repo.land({ "src/theirs": "theirs", "src/b.txt": "b\ntheirs\n" });
  await repo.db.refreshView({ workspace: ws.dir });
  const collect = () => repo.db.collect({ workspace: ws.dir });

  ws.git("rm", "--force", "src/late");
  ws.git("switch", "view");
  assert.deepEqual((await collect()).changes, []);

  ws.git("switch", "early");
  ws.git("gc", "--quiet");
  const { violations } = await collect();
  assert.deepEqual(paths(violations), ["src/b.txt", "src/theirs"]);
  await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: ws.dir }));
  await repo.land({ "src/a.txt": "more" });
  await refusal("E_WORKSPACE", repo.db.refreshView({ workspace: ws.dir }));

  ws.git(.../`git (.*)`/.exec(violations[0].reason)[1].split(" "));
  await repo.db.refreshView({ workspace: ws.dir });
  await repo.db.apply({ workspace: ws.write({ "src/theirs": null }).dir });
  assert.deepEqual(
    ["src/early", "src/b.txt", "src/theirs"].map((path) => repo.trusted(path)),
    ["early", "b\ntheirs\n", ""],
  );
});

test("the files of a nested repository are in the changeset, which names its .git as the violation", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["."] });
  ws.git("init", "--quiet", "app");
  ws.at("app").commit({ "main.js": "x", ".gitignore": "out\n" });
  const { changes, violations } = await repo.db.collect({ workspace: ws.write({ "app/out": "built" }).dir });
  assert.deepEqual([paths(changes), paths(violations)], [["app/.gitignore", "app/main.js"], ["app/.git"]]);
  const { trash } = await repo.db.removeView({ workspace: ws.dir });
  assert.equal(world.place(trash).at("app").git("show", "HEAD:main.js"), "x");
});

test("content that was only staged survives removal, and an untouched repository leaves no trash", async (world) => {
  const repo = await world.database();
  const [staged, untouched] = [await repo.view({ write: ["src"] }), await repo.view({ write: ["src"] })];
  staged.write({ "src/a.txt": "staged only" }).git("add", "src");
  staged.write({ "src/a.txt": SAMPLE["src/a.txt"] });
  const { trash } = await repo.db.removeView({ workspace: staged.dir });
  assert.equal(world.place(trash).git("show", ":src/a.txt"), "staged only");
  await repo.land({ "src/b.txt": "new" });
  await repo.db.refreshView({ workspace: untouched.dir });
  untouched.git("status");
  assert.equal((await repo.db.removeView({ workspace: untouched.dir })).trash, null);
});

test("a change to the attributes that cannot land does not make a secret land in plain text", async (world) => {
  const repo = await filteredDatabase(world, FILTERS["a filter that never repeats itself"][1]);
  const ws = await repo.view({ write: ["src"], mode: "lenient" });
  ws.write({ ".gitattributes": "* text=auto\n", "src/k.sec": "plain", "src/a.txt": "edit" });
  const { changes, violations } = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual([paths(changes), paths(violations)], [["src/a.txt"], [".gitattributes", "src/k.sec"]]);
});

test("a branch whose first commit was amended cannot undo what others landed either", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  ws.git("switch", "-c", "amended");
  ws.write({ "src/a.txt": "mine\n" }).git("commit", "--all", "--amend", "-m", "Mine");
  ws.git("switch", "view");
  await repo.land({ "src/theirs": "theirs", "src/b.txt": null });
  await repo.db.refreshView({ workspace: ws.dir });
  ws.git("switch", "amended");
  const { violations } = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual(paths(violations), ["src/b.txt", "src/theirs"]);
  for (const { reason } of violations) ws.git(.../`git (.*)`/.exec(reason)[1].split(" "));
  assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), ["src/a.txt"]);
});

for (const index of ["--no-sparse-index", "--sparse-index"]) {
  const script = `git sparse-checkout set ${index} src; test ! -e lib; rm src/b.txt; echo x > src/x.log; git add -f src/x.log`;
  const files = { ...SAMPLE, ".gitignore": "*.log\n" };

  test(`what a sparse checkout leaves out is not deleted (${index})`, async (world) => {
    const repo = await world.database(files);
    const ws = await repo.view({ write: ["."] });
    assert.equal(ws.run("sh", ["-ec", script]).status, 0);
    assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), ["src/b.txt", "src/x.log"]);
    await refusal("E_WORKSPACE", repo.db.refreshView({ workspace: ws.dir }));
    ws.git("sparse-checkout", "disable");
    await repo.db.refreshView({ workspace: ws.dir });
    assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).changes, []);
  });

  sandboxTest(`nor is it in a mounted view (${index})`, async (world) => {
    const { changes } = await runWell(await world.database(files), script, { write: ["."], files: "mount" });
    assert.deepEqual(paths(changes), ["src/b.txt", "src/x.log"]);
  });
}
