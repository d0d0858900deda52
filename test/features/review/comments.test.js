import assert from "node:assert/strict";
import { published, writerOf } from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

async function propose(repo, files, options) {
  const workspace = (await repo.view({ write: ["src"], ...options })).write(files);
  return { workspace, ...(await repo.db.collect({ workspace: workspace.dir })) };
}

const textsOn = async ({ db }, changesetId) =>
  (await db.inspectChangeset({ changesetId })).comments.map(({ text }) => text);

test("comments stay with a changeset, as text, and an agent sees only those on its files", async (world) => {
  const repo = await world.database();
  const { changesetId, workspace } = await propose(repo, { "src/a.txt": "new\n" });
  repo
    .at("src")
    .ok(
      "changeset",
      "comment",
      changesetId.slice(0, 8),
      "--path",
      "./a.txt",
      "--line",
      "1",
      "-m",
      "Why?\r\n\u001b[2J",
    );
  await repo.db.commentOnChangeset({ changesetId, path: "lib/c.txt", message: "About lib" });
  const [first] = (await repo.db.inspectChangeset({ changesetId })).comments;
  assert.deepEqual(
    [first.author, first.path, first.line, first.text],
    ["Tester", "src/a.txt", 1, "Why?\n\u001b[2J"],
  );
  assert.match(
    repo.awbs("changeset", "inspect", changesetId).stdout,
    /Tester on src\/a.txt:1\n +Why\?\n +\\u001b/,
  );
  assert.deepEqual(await textsOn({ db: await workspace.open() }, changesetId), [first.text]);

  await refusal("E_USAGE", repo.db.commentOnChangeset({ changesetId, message: " \n" }));
  await refusal("E_USAGE", repo.db.commentOnChangeset({ changesetId, message: "Here", line: 3 }));
  await refusal("E_NOT_FOUND", repo.db.commentOnChangeset({ changesetId, message: "Here", path: "src/z" }));
  await repo.db.apply({ changesetId });
  await refusal("E_VIEW_APPLIED", repo.db.commentOnChangeset({ changesetId, message: "Late" }));
  await repo.db.pruneViews();
  assert.equal(repo.git("for-each-ref", "refs/awbs/comments"), "");
  repo.git("fsck", "--strict");
});

test("comments from both sides travel with sync --changesets, until the work lands", async (world) => {
  const owner = await published(world);
  const reviewer = await writerOf(owner);
  const { changesetId } = await propose(owner, { "src/a.txt": "new\n" });
  await owner.db.commentOnChangeset({ changesetId, message: "Ready" });
  await owner.db.sync({ changesets: true });
  await reviewer.db.sync({ changesets: true });
  await reviewer.db.commentOnChangeset({ changesetId, message: "Not yet" });
  owner.bare.git("update-ref", `refs/awbs/comments/${changesetId}/ab`, owner.git("rev-parse", "main"));
  await reviewer.db.sync({ changesets: true });
  await owner.db.sync({ changesets: true });
  for (const clone of [owner, reviewer])
    assert.deepEqual(await textsOn(clone, changesetId), ["Ready", "Not yet"]);

  await owner.db.apply({ changesetId });
  await owner.db.sync({ changesets: true });
  assert.equal(owner.bare.git("for-each-ref", "refs/awbs/comments"), "");
});

test("two attempts are compared without what landed between them, and rejected together", async (world) => {
  const repo = await world.database();
  const first = await propose(repo, {
    "src/a.txt": "one\n",
    "src/same.txt": "same\n",
    "src/only.txt": "only\n",
  });
  await repo.land({ "src/b.txt": "landed between\n" });
  const second = await propose(repo, { "src/a.txt": "two\n", "src/same.txt": "same\n" });
  const ids = [first.changesetId, second.changesetId];
  const { diff } = repo.ok("changeset", "diff", ...ids);
  assert.deepEqual(diff.match(/^[-+](?![-+]).*/gm), ["-one", "+two", "-only"]);

  const landed = await repo.land({ "lib/c.txt": "x\n" });
  assert.equal(repo.json("changeset", "reject", ...ids, landed.changesetId).ok, false);
  assert.equal((await repo.db.listChangesets()).changesets.length, 2);
  const reject = ["changeset", "reject", ...ids, "--operation-id", "both"];
  assert.deepEqual(repo.ok(...reject).changesetIds, ids);
  assert.deepEqual((await repo.db.listChangesets()).changesets, []);
  assert.equal(repo.ok(...reject).replayed, true);
});
