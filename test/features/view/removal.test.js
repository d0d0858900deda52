import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const IGNORING = { ...SAMPLE, ".gitignore": "dist/\n.env\nnode_modules/\n" };
const stateOf = async (repo, { view }) => (await repo.db.inspectView({ viewId: view.viewId })).state;

test("a view with uncollected work is not removed; --force saves a changeset that still lands", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "work", "src/b.txt": null });
  const [listed] = repo.ok("view", "list").views;
  assert.ok(listed.uncollected && listed.bytes > 4);
  await refusal("E_UNCOLLECTED_WORK", repo.db.removeView({ workspace: ws.dir }));
  await refusal("E_UNCOLLECTED_WORK", repo.db.removeView({ workspace: ws.dir, discard: true }));
  assert.ok((await repo.db.removeView({ workspace: ws.dir, force: true, dryRun: true })).changesetId);
  assert.deepEqual([ws.read("src/a.txt"), (await repo.db.listChangesets()).changesets], ["work", []]);

  const { changesetId, pending, revoked, trash } = repo.ok("view", "remove", ws.view.viewId, "--force");
  assert.deepEqual([pending, revoked, trash, ws.has(".")], [[changesetId], false, null, false]);
  repo.git("gc", "--quiet", "--prune=now");
  await repo.db.apply({ changesetId });
  assert.equal(repo.read("src/a.txt"), "work");
});

test("an idle view is revoked, and leaves no trace", async (world) => {
  const repo = await world.database();
  const exclude = repo.read(".git/info/exclude");
  const ws = await repo.view({ out: repo.path("ws"), write: ["src", "new/deep/file"] });
  ws.git("status");
  assert.equal((await repo.db.listViews()).views[0].uncollected, false);
  await refusal("E_UNAUTHORIZED", (await ws.open()).removeView({ viewId: ws.view.viewId }));
  await refusal("E_WORKSPACE", repo.db.removeView({ workspace: repo.path("src") }));
  await refusal("E_USAGE", repo.db.removeView({}));
  const { revoked, leftovers, trash } = await repo.db.removeView({ workspace: ws.dir });
  assert.deepEqual([revoked, leftovers, trash, await stateOf(repo, ws)], [true, [], null, "revoked"]);
  assert.deepEqual(
    [repo.read(".git/info/exclude"), repo.has("ws"), repo.at(".git/awbs/workspaces").files()],
    [exclude, false, {}],
  );
});

test("what did not land goes to the trash, and no link is followed", async (world) => {
  const repo = await world.database(IGNORING);
  repo.write({ ".env": "key", "node_modules/a/index.js": "a", "node_modules/b/index.js": "b" });
  const outside = world.place().at("outside").write({ precious: "kept" });
  const ws = await repo.view({
    read: ["docs"],
    write: ["src"],
    mode: "lenient",
    provide: [".env", "node_modules"],
  });
  ws.write({ "src/a.txt": "stashed" }).git("stash");
  const unlanded = {
    "docs/guide.md": "dropped",
    "src/dist/out.js": "built",
    "src/clone/file": "nested",
    "node_modules/b/index.js": "patched",
    away: { link: outside.dir },
  };
  ws.write({
    ...unlanded,
    "src/clone/.git/HEAD": "",
    "src/b.txt": "landed",
    "src/link": { link: outside.dir },
  });
  await repo.db.apply({ workspace: ws.dir });
  const { trash, leftovers } = await repo.db.removeView({ viewId: ws.view.viewId });
  assert.deepEqual(leftovers, [
    ".git",
    "away",
    "docs",
    "node_modules/b/index.js",
    "src/clone/.git",
    "src/dist",
  ]);
  assert.deepEqual(fs.readdirSync(trash).sort(), [".git", "away", "docs", "node_modules", "src"]);
  const kept = world.place(trash);
  assert.deepEqual(
    [kept.git("show", "stash:src/a.txt"), kept.read("docs/guide.md"), kept.read("src/dist/out.js")],
    ["stashed", "dropped", "built"],
  );
  assert.deepEqual([outside.files(), ws.has(".")], [{ precious: "kept" }, false]);

  const second = (await repo.view({ write: ["src"] })).write({ "src/dist/out.js": "built" });
  assert.equal((await repo.db.removeView({ workspace: second.dir, discard: true })).trash, null);
  assert.equal(fs.readdirSync(repo.path(".git/awbs/trash")).length, 1);
  fs.utimesSync(trash, 0, Date.now() / 1000 - 8 * 86_400);
  await repo.db.pruneViews({ discard: true });
  assert.deepEqual(fs.readdirSync(repo.path(".git/awbs/trash")), []);
});

test("a link or another directory in a workspace's place is left alone", async (world) => {
  const repo = await world.database();
  const outside = world.place().at("outside").write({ precious: "kept" });
  for (const replacement of [{ ws: { link: outside.dir } }, { "ws/precious": "kept" }]) {
    const ws = await repo.view({ out: world.place().write({ ws: null }).path("ws"), write: ["src"] });
    world.place().write({ ws: null }).write(replacement);
    await repo.db.removeView({ viewId: ws.view.viewId, force: true, discard: true });
    assert.equal(ws.read("precious"), "kept");
  }
});

test("prune clears what is closed or expired, and keeps open views and uncollected work", async (world) => {
  const repo = await world.database();
  const make = (name, options) =>
    repo.view({ write: [name], ...options }).then((ws) => ws.write({ [name]: name }));
  const [open, applied, edited, expired, vanished, moved] = [
    await make("open"),
    await make("applied"),
    await make("edited"),
    await make("expired", { ttl: "1h" }),
    await make("vanished"),
    await make("moved"),
  ];
  for (const ws of [applied, edited, vanished]) await repo.db.apply({ workspace: ws.dir });
  edited.write({ edited: "further" });
  fs.rmSync(vanished.dir, { recursive: true });
  fs.renameSync(moved.dir, `${moved.dir}-elsewhere`);
  const collect = async (ws) => (await repo.db.collect({ workspace: ws.dir })).changesetId;
  const rejected = await collect(open);
  await repo.db.rejectChangeset({ changesetId: rejected });
  const [live, stale] = [await collect(open.write({ open: "better" })), await collect(expired)];
  assert.equal((await repo.db.listViews({ quick: true })).closedWorkspaces, 2);
  assert.equal(repo.ok("view", "prune", "--dry-run").removed.length, 2);

  const later = await repo.open({ clock: () => new Date(Date.now() + 7_200_000) });
  const { removed, kept, changesets, trash } = await later.pruneViews();
  const directories = (items) => items.map(({ workspace, dir }) => workspace ?? dir).sort();
  assert.deepEqual(directories(removed), directories([applied, expired, vanished]));
  assert.deepEqual(directories(kept), directories([edited, moved]));
  assert.deepEqual(
    [open, applied, edited, expired].map((ws) => ws.has(".")),
    [true, false, true, false],
  );
  assert.deepEqual(changesets.toSorted(), [rejected, stale].sort());
  assert.equal(
    repo.git("for-each-ref", "--format=%(refname)", "refs/awbs/changesets", "refs/awbs/closed"),
    `refs/awbs/changesets/${live}`,
  );
  repo.git("gc", "--quiet", "--prune=now");
  assert.equal(
    (await repo.db.importChangeset({ file: `${trash}/${stale.slice(0, 12)}.awbs` })).changesetId,
    stale,
  );
  assert.ok((await repo.db.apply({ workspace: `${moved.dir}-elsewhere` })).commit);
});

test("edits whose changeset can never land go to the trash, and applying it says how to merge", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "landed" });
  await repo.db.apply({ workspace: ws.dir });
  ws.write({ "src/b.txt": "later" });
  const { changesetId } = (await refusal("E_VIEW_APPLIED", repo.db.apply({ workspace: ws.dir }))).details;
  const { trash } = await repo.db.removeView({ workspace: ws.dir });
  assert.equal(world.place(trash).read("src/b.txt"), "later");
  assert.match((await refusal("E_VIEW_APPLIED", repo.db.apply({ changesetId }))).hint, /--from /);
});
