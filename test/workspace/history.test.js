import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { runWell, sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

const EVERYTHING = { read: ["."], write: ["src"], history: true };

/** A database whose history has tags, a deleted file, a side branch, and a commit that is an anchor of the cache. */
async function databaseWithPast(world) {
  const repo = world.repository();
  repo.git("tag", "light");
  repo.commit({ "old.key": "once a secret" }, "Add a key");
  const text = repo.git("cat-file", "commit", "HEAD");
  for (let n = 0; !repo.git("rev-parse", "HEAD").startsWith("00"); n++) {
    const input = `${text} ${n}\n`;
    if (!createHash("sha1").update(`commit ${input.length}\0${input}`).digest("hex").startsWith("00"))
      continue;
    repo.git(
      "reset",
      "--soft",
      repo.run("git", ["hash-object", "-w", "-tcommit", "--stdin"], { input }).stdout.trim(),
    );
  }
  repo.git("tag", "-am", "One", "v1");
  repo.git("switch", "-c", "side");
  repo.side = repo.commit({ "src/side": "private" });
  repo.git("tag", "-am", "Side", "v-side");
  repo.git("switch", "main");
  repo.commit({ "old.key": null, "src/a.txt": "a\nsecond\n" }, "Add a line");
  return world.initialise(repo);
}

test("--history gives log, blame and describe, and no other branch", async (world) => {
  const repo = await databaseWithPast(world);
  const ws = await repo.view(EVERYTHING);
  const same = () => {
    for (const args of [["log", "--format=%H"], ["blame", "src/a.txt"], ["describe"]])
      assert.equal(ws.git(...args), repo.git(...args));
    assert.equal(ws.git("status", "--porcelain"), "");
    ws.git("fsck", "--strict");
  };
  same();
  assert.equal(ws.git("tag"), "light\nv1");
  assert.notEqual(ws.run("git", ["cat-file", "-e", repo.side]).status, 0);
  await repo.land({ "src/a.txt": "a\nsecond\nthird\n" });
  await repo.land({ "src/b.txt": "later" });
  await repo.db.refreshView({ workspace: ws.dir });
  same();
  assert.equal((await repo.db.removeView({ workspace: ws.dir })).trash, null);
});

test("an old commit that the agent left checked out does not land", async (world) => {
  const repo = await databaseWithPast(world);
  const ws = await repo.view({ write: ["."], history: true });
  ws.git("checkout", "--quiet", "v1");
  const { violations } = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual(
    violations.map(({ path }) => path),
    ["old.key", "src/a.txt"],
  );
});

test("--history is refused where it would reveal a file, also a deleted one", async (world) => {
  const repo = await databaseWithPast(world);
  for (const options of [{ read: [] }, { hide: ["/docs/"] }, { hide: ["*.key"] }, { noGit: true }])
    await refusal("E_USAGE", repo.view({ ...EVERYTHING, ...options }));
  const ws = await repo.view({ ...EVERYTHING, hide: ["*.pem"] });
  await repo.land({ "new.pem": "secret" });
  await refusal("E_USAGE", repo.db.refreshView({ workspace: ws.dir }));
});

test("the history of a shallow clone ends where the clone's does", async (world) => {
  const origin = await databaseWithPast(world);
  const repo = world.place(world.freshPath("shallow"));
  origin.git("clone", "--quiet", "--depth=2", `file://${origin.dir}`, repo.dir);
  const ws = await (await world.initialise(repo, { initOptions: { fresh: true } })).view(EVERYTHING);
  assert.equal(ws.git("log", "--format=%H"), repo.git("log", "--format=%H"));
});

test("the messages of the agent's commits describe its changeset, until they have landed", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"], isolation: "file" });
  const message = async (options) =>
    (await repo.db.apply({ workspace: ws.dir, refresh: true, ...options })) &&
    repo.git("log", "-1", "--format=%B");
  ws.commit({ "src/a.txt": "1" }, "Fix the parser\n\nIt lost the last line.");
  await repo.land({ "src/b.txt": "theirs" });
  await repo.db.refreshView({ workspace: ws.dir });
  ws.commit({ "src/c.txt": "2" }, "Add a test");
  ws.git("gc", "--quiet");
  assert.match(await message(), /^Fix the parser\n\nIt lost the last line\.\n\nAdd a test\n/);
  ws.commit({ "src/a.txt": "3" }, "Second round");
  assert.match(await message(), /^Second round\n(?![^]*parser)/);
  ws.commit({ "src/a.txt": "4" }, "Not this");
  assert.match(await message({ message: "But this" }), /^But this\n(?![^]*Not this)/);
});

for (const files of ["copy", "mount"]) {
  sandboxTest(`a run has the history, and lands with the agent's message (${files})`, async (world) => {
    const repo = await databaseWithPast(world);
    const script =
      "git describe; git log --oneline | wc -l; echo x >> src/a.txt; git commit -qam 'From inside'";
    const expected = `${repo.git("describe")}\n3\n`;
    const { output, trash } = await runWell(repo, script, { ...EVERYTHING, files, apply: true });
    assert.deepEqual([output, repo.git("log", "-1", "--format=%s")], [expected, "From inside"]);
    world.place(trash).git("fsck");
  });
}
