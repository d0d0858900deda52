// A file must not land in a form that its filter would not give it, whatever has changed since its view was made.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { which } from "../support/programs.js";
import { sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

const cryptTest = (name, body) => test.needs("git-crypt", which("git-crypt"), name, body);

async function encryptedDatabase(world) {
  const repo = world.repository();
  const key = world.freshPath("key");
  repo.git("crypt", "init");
  repo.git("crypt", "export-key", key);
  repo.commit({ ".gitattributes": "*.sec filter=git-crypt\n", "src/k.sec": "password\n" });
  await world.initialise(repo);
  return { repo, lock: () => repo.git("crypt", "lock"), unlock: () => repo.git("crypt", "unlock", key) };
}

function assertEncrypted(repo, path, text) {
  assert.ok(repo.trusted(path).startsWith("\0GITCRYPT"));
  assert.equal(repo.read(path), text);
}

const ENCODING = { config: { "filter.enc.clean": "base64", "filter.enc.smudge": "base64 -d" } };

cryptTest(
  "after `git-crypt lock`, a decrypted file waits for the unlock, and other work lands",
  async (world) => {
    const { repo, lock, unlock } = await encryptedDatabase(world);
    const view = async (files) => (await repo.view({ write: ["src"], isolation: "file" })).write(files);
    const [edited, rewritten, other] = [
      await view({ "src/k.sec": "changed\n" }),
      await view({ "src/k.sec": "password\n" }),
      await view({ "src/a.txt": "changed\n" }),
    ];
    lock();
    for (const { dir } of [edited, rewritten]) {
      const { code, hint } = repo.json("apply", "--workspace", dir).error;
      assert.deepEqual([code, hint.includes("git-crypt unlock")], ["E_FILTER", true]);
    }
    assert.doesNotMatch(repo.git("cat-file", "--batch-all-objects", "--batch"), /^password$/m);
    repo.ok("apply", "--workspace", other.dir);
    repo.ok("view", "list");
    assert.equal(repo.json("view", "remove", "--workspace", rewritten.dir).error.code, "E_FILTER");
    const { trash } = repo.ok("view", "remove", "--force", "--workspace", rewritten.dir);
    assert.equal(world.place(trash).read("src/k.sec"), "password\n");
    unlock();
    repo.ok("apply", "--workspace", edited.dir);
    assertEncrypted(repo, "src/k.sec", "changed\n");
  },
);

cryptTest(
  "a view of a locked repository lands neither plain text nor twice encrypted files",
  async (world) => {
    const { repo, lock, unlock } = await encryptedDatabase(world);
    lock();
    const view = () =>
      world.place(repo.ok("view", "create", "--write", "src", "--isolation", "file").workspace);
    const [added, moved] = [view().write({ "src/new.sec": "new\n" }), view()];
    renameSync(moved.path("src/k.sec"), moved.path("src/moved.sec"));
    assert.equal(repo.json("apply", "--workspace", added.dir).error.code, "E_FILTER");
    unlock();
    added.git("rm", "--quiet", "src/k.sec");
    added.git("reset", "--hard");
    assert.equal(repo.ok("apply", "--workspace", added.dir).changes.length, 1);
    assert.match(repo.json("apply", "--workspace", moved.dir).error.hint, /git-crypt lock/);
    lock();
    repo.ok("apply", "--workspace", moved.dir);
    unlock();
    assertEncrypted(repo, "src/new.sec", "new\n");
    assertEncrypted(repo, "src/moved.sec", "password\n");
  },
);

for (const files of which("git-crypt") ? ["copy", "mount"] : [])
  sandboxTest(`a run that writes a secret while git-crypt is locked is kept (${files})`, async (world) => {
    const { repo, lock, unlock } = await encryptedDatabase(world);
    lock();
    const terms = ["--write", "src", "--files", files, "--label", "locked", "--apply"];
    const { error } = repo.json("run", ...terms, "--", "sh", "-c", "echo new > src/new.sec");
    assert.match(error.hint, /run's workspace.*git-crypt unlock.*changeset collect/);
    unlock();
    repo.ok("run", "--resume", "locked", "--apply", "--", "true");
    assertEncrypted(repo, "src/new.sec", "new\n");
    assertEncrypted(repo, "src/k.sec", "password\n");
  });

test("a file is not collected without the filter that it was checked out with", async (world) => {
  const repo = await world.database({ ".gitattributes": "*.sec filter=enc\n", "k.sec": "one\n" }, ENCODING);
  const { dir } = (await repo.view({ write: ["."] })).write({ "k.sec": "two\n" });
  repo.git("config", "--rename-section", "filter.enc", "filter.off");
  assert.match(repo.json("apply", "--workspace", dir).error.message, /k.sec needs the filter enc/);
  repo.git("config", "--rename-section", "filter.off", "filter.enc");
  repo.ok("apply", "--workspace", dir);
  assert.equal(repo.trusted("k.sec"), "dHdvCg==\n");
});

test("a file that has got a filter since its view was made lands only after a refresh", async (world) => {
  const repo = await world.database(SAMPLE, ENCODING);
  const { dir } = (await repo.view({ write: ["src"] })).write({ "src/new.sec": "two\n" });
  const unaffected = (await repo.view({ write: ["lib"] })).write({ "lib/new": "new\n" });
  await repo.land({ ".gitattributes": "*.sec filter=enc\n" });
  await repo.db.apply({ workspace: unaffected.dir });
  for (const merge of [false, true])
    assert.match(
      (await refusal("E_CONFLICT", repo.db.apply({ workspace: dir, merge }))).hint,
      /view refresh/,
    );
  assert.equal((await repo.db.collect({ workspace: dir })).landing.state, "conflict");
  await repo.db.refreshView({ workspace: dir });
  await repo.db.apply({ workspace: dir });
  assert.equal(repo.trusted("src/new.sec"), "dHdvCg==\n");
});

test("--map keeps a file under the filter that it was collected with", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitattributes": "*.sec filter=enc\n" }, ENCODING);
  const { dir } = (await repo.view({ write: ["out"] })).write({ "out/plain": "one\n", "out/k.sec": "two\n" });
  const apply = (map) => repo.json("apply", "--workspace", dir, "--map", map);
  for (const map of ["out/plain=src/k.sec", "out/k.sec=src/plain"])
    assert.match(apply(map).error.message, /--map cannot land .* the filter enc/);
  assert.ok(apply("out=kept").ok);
  assert.deepEqual([repo.trusted("kept/k.sec"), repo.read("kept/k.sec")], ["dHdvCg==\n", "two\n"]);
});

cryptTest("a secret that is renamed, edited and moved out of scope is not deleted", async (world) => {
  const { repo } = await encryptedDatabase(world);
  const ws = await repo.view({ write: ["src"], mode: "lenient" });
  ws.write({ "src/k.sec": null, "shared/key.sec": "password\nmore\n", "src/b.txt": null });
  const { changes } = await repo.db.apply({ workspace: ws.dir });
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["src/b.txt"],
  );
  assertEncrypted(repo, "src/k.sec", "password\n");
});
