import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const paths = (items) => items.map(({ path }) => path);

test("--map places files and directories, and the deepest FROM wins", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["out", "src"] })).write({
    "out/1.md": "1",
    "out/img/a": "a",
    "out/intro": "i",
    "src/b.txt": null,
  });
  const map = ["./out/=book", "out/intro=README.md"];
  const { changes, changesetId } = await repo.db.apply({ workspace: ws.dir, map });
  assert.deepEqual(paths(changes), ["README.md", "book/1.md", "book/img/a", "src/b.txt"]);
  assert.deepEqual([repo.read("README.md"), repo.has("out")], ["i", false]);
  assert.ok((await repo.db.apply({ changesetId, map: map.toReversed() })).replayed);
  await refusal("E_VIEW_APPLIED", repo.db.apply({ changesetId, map: ["out=elsewhere"] }));
  await repo.db.verifyLedger({ deep: true });
});

test("--map lands on nothing that is read-only, hidden, reserved, changed or in the way", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ read: ["docs"], write: ["out"], hide: ["*.pem"] })).write({
    "out/a": "a",
    "out/b": "b",
  });
  await repo.land({ "lib/c.txt": "changed" });
  await repo.db.setPolicy({ readOnly: ["locked/"] });
  for (const [code, ...map] of [
    ...["docs/guide.md", "docs/new", "DOCS/guide.md", "key.pem", "locked/x"].map((to) => [
      "E_SCOPE_VIOLATION",
      `out/a=${to}`,
    ]),
    ...["lib/c.txt", "README.md/below"].map((to) => ["E_CONFLICT", `out/a=${to}`]),
    ...["out/a=.git/config", "out/a=../up", "out/a", "out/none=x", "out/a=out/b", "out/a=."].map((pair) => [
      "E_USAGE",
      pair,
    ]),
    ["E_USAGE", "out/a=src"],
    ["E_USAGE", "out/a=chapters/"],
    ["E_USAGE", "out/a=x", "out/b=x/y"],
  ])
    await refusal(code, repo.db.apply({ workspace: ws.dir, map }));
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  const { hint } = await refusal("E_USAGE", repo.db.apply({ changesetId, map: ["out/a=chapters/"] }));
  assert.match(hint, /as in DIR\/a\./);
  assert.equal((await repo.db.inspectView({ viewId: ws.view.viewId })).state, "open");
});

test("review keeps what is out of scope for reading, and --approve lands only the rest", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ read: ["docs"], write: ["src"], mode: "review" });
  const { changesetId, status } = await repo.db.collect({
    workspace: ws.write({ "src/a.txt": "in", "docs/guide.md": "out" }).dir,
  });
  assert.equal(status, "review");
  await refusal("E_REVIEW_REQUIRED", repo.db.apply({ changesetId }));
  const { changes, dropped } = await repo.db.apply({ changesetId, approve: true });
  assert.deepEqual(
    [paths(changes), paths(dropped), repo.trusted("docs/guide.md")],
    [["src/a.txt"], ["docs/guide.md"], "guide\n"],
  );
  assert.match((await repo.db.diffChangeset({ changesetId })).diff, /^\+out/m);
});

test("an expired view lands nothing, but its work can be collected", async (world) => {
  let now = Date.now();
  const repo = await world.database(undefined, { clock: () => new Date(now) });
  const ws = (await repo.view({ write: ["src"], ttl: "1h30m" })).write({ "src/a.txt": "late" });
  now += 5_399_999;
  assert.equal((await repo.db.apply({ workspace: ws.dir, dryRun: true })).changes.length, 1);
  now += 1;
  const { details } = await refusal("E_VIEW_EXPIRED", repo.db.apply({ workspace: ws.dir }));
  assert.match((await repo.db.diffChangeset({ changesetId: details.changesetId })).diff, /^\+late/m);
  assert.equal((await repo.db.listViews()).views[0].state, "expired");
  await refusal("E_USAGE", repo.view({ write: ["src"], ttl: "soon" }));
});

test("--max-files counts a rename once, and holds in every mode", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"], maxFiles: 1, maxBytes: 0, mode: "lenient" });
  ws.write({ "src/a.txt": null, "src/moved": "a\n", "src/b.txt": null, stray: "not counted" });
  assert.equal((await repo.db.collect({ workspace: ws.dir })).status, "invalid");
  await refusal("E_BUDGET_EXCEEDED", repo.db.apply({ workspace: ws.dir }));
  assert.ok((await repo.db.apply({ workspace: ws.write({ "src/b.txt": "b\n" }).dir })).commit);
});
