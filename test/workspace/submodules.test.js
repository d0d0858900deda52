import assert from "node:assert/strict";
import * as fs from "node:fs";
import { runWell, sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";

const paths = (list) => list.map(({ path }) => path);

async function databaseWithSubmodule(world) {
  const inner = world.repository({ "deep.c": "deep\n" });
  const library = world.repository({ "lib.c": "one\n", "key.pem": "secret", ".gitignore": "*.o\n" });
  library.git("submodule", "--quiet", "add", inner.dir, "inner");
  library.commit({});
  const repo = world.repository();
  repo.git("submodule", "--quiet", "add", library.dir, "vendor/library");
  repo.git("submodule", "--quiet", "update", "--init", "--recursive");
  repo.commit({});
  return Object.assign(await world.initialise(repo), { library });
}

test("a submodule is there at its recorded commit, whatever the user has checked out", async (world) => {
  const repo = await databaseWithSubmodule(world);
  const recorded = repo.git("rev-parse", "HEAD:vendor/library");
  repo.at("vendor/library").commit({ "lib.c": "the user's own\n" });
  const ws = await repo.view({ write: ["."] });
  const sub = ws.at("vendor/library");
  assert.deepEqual([sub.read("lib.c"), sub.read("inner/deep.c"), ws.view.warnings], ["one\n", "deep\n", []]);
  assert.deepEqual([sub.git("log", "--format=%H"), ws.git("status", "--porcelain")], [recorded, ""]);
  assert.deepEqual(fs.readdirSync(repo.path(".git/modules/vendor/library")).includes("awbs"), false);

  ws.git("submodule", "update", "--init", "--recursive");
  sub.write({ "lib.o": "built", "lib.c": "one\n" });
  assert.deepEqual((await repo.db.collect({ workspace: ws.dir })).violations, []);
  sub.write({ "lib.c": "edited", "new.c": "new", "inner/deep.c": "edited" });
  const { changes, violations } = await repo.db.collect({ workspace: ws.dir });
  const edited = ["inner/deep.c", "lib.c", "new.c"].map((path) => `vendor/library/${path}`);
  assert.deepEqual([changes, paths(violations)], [[], edited]);
  const { leftovers } = await repo.db.removeView({ workspace: ws.dir });
  assert.deepEqual(
    leftovers.filter((path) => !path.includes(".git/")),
    [...edited, "vendor/library/lib.o"].sort(),
  );
});

test("a file that is hidden in a submodule is in none of its objects", async (world) => {
  const repo = await databaseWithSubmodule(world);
  await repo.view({ read: ["."] });
  const sub = (await repo.view({ read: ["."], hide: ["*.pem"] })).at("vendor/library");
  assert.deepEqual([sub.has("key.pem"), sub.has("lib.c")], [false, true]);
  assert.doesNotMatch(sub.git("cat-file", "--batch-all-objects", "--batch"), /secret|key\.pem/);
  assert.ok(!(await repo.view({ write: ["src"] })).has("vendor"));
});

test("a file that is deleted in a submodule is a violation, and a hidden one is not missed", async (world) => {
  const repo = await databaseWithSubmodule(world);
  const ws = await repo.view({ write: ["."], hide: ["*.pem"] });
  ws.run("sh", ["-c", "sleep 0.05; rm vendor/library/lib.c"]);
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).violations), [
    "vendor/library/lib.c",
  ]);
});

test("a submodule that this clone lacks is named, and the agent may fetch it", async (world) => {
  const repo = await databaseWithSubmodule(world);
  repo.git("submodule", "--quiet", "deinit", "--all");
  fs.rmSync(repo.path(".git/modules"), { recursive: true });
  const ws = await repo.view({ write: ["."] });
  assert.match(ws.view.warnings[0].message, /submodule vendor\/library is empty/);
  ws.git("submodule", "--quiet", "update", "--init", "--recursive");
  await repo.db.apply({ workspace: ws.write({ "src/a.txt": "edit" }).dir });
  assert.equal(repo.run("sh", ["-c", /`(.*)`/.exec(ws.view.warnings[0].hint)[1]]).status, 0);
  assert.ok((await repo.view({ read: ["vendor"] })).has("vendor/library/lib.c"));
});

test("a nested submodule that this clone lacks is named too", async (world) => {
  const repo = await databaseWithSubmodule(world);
  repo.at("vendor/library").git("submodule", "--quiet", "deinit", "--all");
  fs.rmSync(repo.path(".git/modules/vendor/library/modules"), { recursive: true });
  const [{ message, hint }] = (await repo.view({ read: ["."] })).view.warnings;
  assert.match(message, /submodule vendor\/library\/inner is empty/);
  assert.equal(repo.run("sh", ["-c", /`(.*)`/.exec(hint)[1]]).status, 0);
  assert.ok((await repo.view({ read: ["."] })).has("vendor/library/inner/deep.c"));
});

test("a refresh follows a submodule to its new commit, and out of the tree", async (world) => {
  const repo = await databaseWithSubmodule(world);
  const ws = await repo.view({ write: ["."] });
  const land = async () => {
    repo.git("add", "--all");
    await repo.db.commit({ message: "Change the submodule" });
    await repo.db.refreshView({ workspace: ws.dir });
    const { changes, violations } = await repo.db.collect({ workspace: ws.dir });
    assert.deepEqual([changes, violations, ws.git("status", "--porcelain")], [[], [], ""]);
  };
  repo.at("vendor/library").commit({ "lib.c": "two\n" });
  await land();
  assert.equal(ws.read("vendor/library/lib.c"), "two\n");
  repo.git("rm", "--quiet", "vendor/library");
  await land();
  assert.ok(!ws.has("vendor"));
});

sandboxTest(
  "a build can write in a submodule at the top, where only that has ignore rules",
  async (world) => {
    const library = world.repository({ "lib.c": "one\n", ".gitignore": "/out/\n" });
    const repo = world.repository();
    repo.git("submodule", "--quiet", "add", library.dir, "library");
    repo.commit({});
    await world.initialise(repo);
    const script = "mkdir library/out; cp library/lib.c library/out; echo new > library/new.c";
    const { violations } = await runWell(repo, script, { read: ["."], write: ["src"] });
    assert.deepEqual(paths(violations), ["library/new.c"]);
  },
);

for (const files of ["copy", "mount"]) {
  for (const write of ["src", "."]) {
    sandboxTest(`a run builds with a submodule (${files}, writing ${write})`, async (world) => {
      const repo = await databaseWithSubmodule(world);
      const script = `git submodule -q update --init --recursive
        for file in lib.c inner/deep.c; do if echo edit >> vendor/library/$file; then exit 1; fi; done
        cat vendor/library/lib.c > vendor/library/lib.o; cat vendor/library/lib.o vendor/library/inner/deep.c > src/a.txt`;
      await runWell(repo, script, {
        read: ["."].filter((path) => path !== write),
        write: [write],
        files,
        apply: true,
      });
      assert.equal(repo.trusted("src/a.txt"), "one\ndeep\n");
    });
  }
}

sandboxTest("--lock closes a submodule whole, wherever it lies", async (world) => {
  const repo = await databaseWithSubmodule(world);
  for (const scope of [{ read: ["."], write: ["src"] }, { write: ["."] }])
    await runWell(repo, "if touch vendor/library/lib.o; then exit 1; fi", { ...scope, lock: true });
});

sandboxTest(
  "in a submodule too large to lock by file, a mounted view's changes are violations",
  async (world) => {
    const repo = await databaseWithSubmodule(world);
    repo
      .at("vendor/library")
      .commit(Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`many/${n}.c`, ""])));
    repo.git("add", "--all");
    await repo.db.commit({ message: "Let the submodule grow" });
    const script = "cd vendor/library; rm many/7.c; echo edit >> lib.c";
    const { violations } = await runWell(repo, script, { write: ["."], files: "mount" });
    assert.deepEqual(paths(violations), ["vendor/library/lib.c", "vendor/library/many/7.c"]);
  },
);
