import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

const INDEXES = {
  plain: [],
  "version 3": ["update-index", "--skip-worktree", "README.md"],
  "version 4": ["update-index", "--index-version", "4"],
  split: ["update-index", "--split-index"],
  "with an untracked cache": ["config", "core.untrackedCache", "true"],
  "with offsets": ["config", "index.threads", "4"],
};

for (const [kind, setUp] of Object.entries(INDEXES)) {
  test(`Git agrees with the files and the index after small landings: ${kind}`, async (world) => {
    const repo = await world.database({ ...SAMPLE, "src/deep/é/file": "0", "src-other/deep/file": "0" });
    if (setUp.length > 0) repo.git(...setUp);
    let expected = repo.files();
    for (const edits of [
      { "src/a.txt": { executable: "1" }, "src/deep/é/file": "1" },
      { "src/[a].txt": "2", "new/deep/file": "2", "src/b.txt": "2" },
      { "new/deep/file": "3\r\n" },
    ]) {
      repo.git("status");
      assert.equal((await repo.land(edits)).checkout, "updated");
      assert.deepEqual(repo.files(), (expected = { ...expected, ...edits }));
      assert.equal(repo.git("diff-files", "--name-only"), "");
      assert.equal(repo.git("status", "--porcelain"), "");
      assert.equal(repo.git("write-tree"), repo.git("rev-parse", "HEAD^{tree}"));
    }
    repo.git("fsck");
  });
}

test("a file whose edits Git was told to overlook is not overwritten", async (world) => {
  const repo = await world.database();
  for (const [round, hide] of ["--no-assume-unchanged", "--assume-unchanged", "--skip-worktree"].entries()) {
    repo.git("update-index", hide, "src/b.txt");
    repo.write({ "src/b.txt": "mine" });
    assert.equal((await repo.land({ "src/b.txt": `theirs ${round}` })).checkout, "behind");
    assert.equal(repo.read("src/b.txt"), "mine");
  }
});

test("under core.ignoreStat a landed file is marked as Git marks it", async (world) => {
  const repo = await world.database();
  repo.git("config", "core.ignoreStat", "true");
  const { workspace } = await repo.db.createView({ write: ["src"] });
  world.place(workspace).write({ "src/b.txt": "theirs" });
  repo.ok("apply", "--workspace", workspace);
  assert.equal(repo.git("ls-files", "-v", "src/b.txt"), "h src/b.txt");
});

test("a new file does not arrive over one that is only staged", async (world) => {
  const repo = await world.database();
  const blob = repo.git("rev-parse", "HEAD:src/a.txt");
  repo.git("update-index", "--add", "--cacheinfo", `100644,${blob},src/staged`);
  assert.equal((await repo.land({ "src/staged": "theirs" })).checkout, "behind");
  assert.equal(repo.git("rev-parse", ":src/staged"), blob);
});

test("an edit from the second in which the index was written is still seen after a landing", async (world) => {
  const repo = await world.database(
    { mine: "old", theirs: "old" },
    { config: { "core.trustctime": "false" } },
  );
  const backdate = (path) => utimesSync(repo.path(path), 1e9, 1e9);
  backdate("mine");
  repo.git("update-index", "--refresh");
  repo.write({ mine: "new" });
  for (const path of ["mine", ".git/index"]) backdate(path);
  assert.equal((await repo.land({ theirs: "new" })).checkout, "updated");
  assert.equal(repo.git("status", "--porcelain"), " M mine");
});

for (const [source, files, config] of [
  ["tracked attributes", { ".gitattributes": "*.txt text eol=crlf\n" }, {}],
  ["attributes beside it", { "src/.gitattributes": "*.txt text eol=crlf\n" }, {}],
  ["a setting", {}, { "core.autocrlf": "true" }],
]) {
  test(`a file that is converted by ${source} is converted both ways`, async (world) => {
    const repo = await world.database({ ...files, "src/a.txt": "old\n" }, { config });
    await repo.land({ "src/a.txt": "one\r\ntwo\r\n", "src/new.txt": "three\n" });
    assert.equal(repo.git("cat-file", "-s", "HEAD:src/a.txt"), "8");
    assert.deepEqual([repo.read("src/a.txt"), repo.read("src/new.txt")], ["one\r\ntwo\r\n", "three\r\n"]);
    assert.equal(repo.git("status", "--porcelain"), "");
  });
}
