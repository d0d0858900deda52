import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { findingCodes } from "../support/hooks.js";
import { which } from "../support/programs.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"5".repeat(64)}\nsize 9\n`;

const testWithLfs = (name, body) =>
  test.needs("git-lfs", which("git-lfs"), name, async (world) => {
    world.place().git("lfs", "install", "--skip-repo");
    await body(await world.database({ ...SAMPLE, ".gitattributes": "*.bin filter=lfs -text\n" }));
  });

async function collect(repo, files) {
  const workspace = (await repo.view({ write: ["src"] })).write(files);
  return (await repo.db.collect({ workspace: workspace.dir })).changesetId;
}

testWithLfs("a pending changeset keeps its content through `git lfs prune`", async (repo) => {
  const changesetId = await collect(repo, { "src/model.bin": "weights\n" });
  repo.git("lfs", "prune", "--recent");
  await repo.db.apply({ changesetId });
  assert.equal(repo.read("src/model.bin"), "weights\n");
  assert.match(repo.trusted("src/model.bin"), /^version /);
  const next = await collect(repo, { "src/next.bin": "more\n" });
  assert.deepEqual(readdirSync(repo.path(".git/awbs/lfs")), [next]);
});

testWithLfs(
  "a pointer without content does not land, though the same text may in a plain file",
  async (repo) => {
    const error = await refusal("E_CORRUPT", repo.land({ "src/model.bin": POINTER }));
    assert.deepEqual(error.details.paths, ["src/model.bin"]);
    repo.write({ "src/mine.bin": POINTER }).git("add", "src/mine.bin");
    await refusal("E_CORRUPT", repo.db.commit({ message: "Mine" }));
    repo.git("rm", "--quiet", "--force", "src/mine.bin");
    await repo.land({ "src/sample.txt": POINTER });
    assert.deepEqual(await findingCodes(repo), []);
  },
);

testWithLfs(
  "the audit reports a pointer whose content is lost, but not one that a remote has",
  async (repo) => {
    await repo.land({ "src/model.bin": "weights\n" });
    const { findings } = await repo.db.audit();
    assert.deepEqual(findings, []);
    repo.git("switch", "--quiet", "--detach");
    for (const store of ["lfs/objects", "awbs/lfs-recent"])
      rmSync(repo.path(".git", store), { recursive: true });
    assert.deepEqual(await findingCodes(repo), ["LFS_CONTENT_MISSING"]);
    repo.git("update-ref", "refs/remotes/origin/main", "main");
    assert.deepEqual(await findingCodes(repo), []);
  },
);

for (const branch of ["main", "feature"])
  testWithLfs(`what landed on ${branch} keeps its content while the checkout is behind`, async (repo) => {
    repo.git("switch", "--quiet", ...(branch === "main" ? [] : ["--create"]), branch);
    repo.write({ "src/model.bin": "in the way\n" });
    const land = async (files) =>
      repo.db.apply({ workspace: (await repo.view({ write: ["src"], branch })).write(files).dir });
    assert.equal((await land({ "src/model.bin": "weights\n" })).checkout, "behind");
    repo.git("lfs", "prune");
    await land({ "src/next.bin": "more\n" });
    repo.git("lfs", "prune");
    repo.write({ "src/model.bin": null }).ok("db", "checkout");
    assert.deepEqual([repo.read("src/model.bin"), repo.read("src/next.bin")], ["weights\n", "more\n"]);
    assert.deepEqual(readdirSync(repo.path(".git/awbs/lfs-waiting")), []);
  });

testWithLfs("a view fetches pruned content from a remote that has a relative path", async (repo) => {
  await repo.land({ "src/model.bin": "weights\n" });
  repo.git("init", "--quiet", "--bare", "../host.git");
  repo.git("remote", "add", "origin", "../host.git");
  repo.ok("sync");
  for (const store of ["lfs/objects", "awbs/lfs-recent"])
    rmSync(repo.path(".git", store), { recursive: true });
  const { workspace } = repo.ok("view", "create", "--read", "src");
  assert.equal(repo.world.place(workspace).read("src/model.bin"), "weights\n");
});
