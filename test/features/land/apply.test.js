import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const entries = async (repo) => (await repo.db.status()).entries;

test("a narrow view leaves every other path as it was", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src/a.txt"] })).write({ "src/a.txt": "new" });
  const result = await repo.db.apply({ workspace: ws.dir, message: "\ufeffSubject\r\n\r\nBody\r\n" });
  assert.deepEqual(repo.files(), { ...SAMPLE, "src/a.txt": "new" });
  assert.deepEqual(
    [result.commit, result.checkout, result.replayed],
    [repo.git("rev-parse", "main"), "updated", false],
  );
  assert.equal(repo.git("log", "-1", "--format=%an|%B"), "Tester|Subject\n\nBody\n");
  assert.equal(repo.git("status", "--porcelain"), "");
});

test("an edit to a read-only file lands nothing, and the changeset is kept for inspection", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ read: ["docs"], write: ["src"] })).write({
    "docs/guide.md": "no",
    "src/a.txt": "yes",
  });
  const { details } = await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: ws.dir }));
  assert.deepEqual(details.violations, [{ path: "docs/guide.md", reason: "read-only" }]);
  assert.equal((await repo.db.inspectChangeset({ changesetId: details.changesetId })).status, "invalid");
  assert.deepEqual(repo.files(), SAMPLE);
});

test("the authority believes nothing in a manifest", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ read: ["docs"], write: ["src"] })).write({ "src/a.txt": "yes" });
  const honest = await repo.db.collect({ workspace: ws.dir });
  const bad = await repo.db.collect({ workspace: ws.write({ "docs/guide.md": "no" }).dir });
  const forge = (changesetId, edit) => {
    const manifest = {
      ...JSON.parse(repo.git("log", "-1", "--format=%b", bad.commit)),
      changesetId,
      status: "valid",
      violations: [],
      ...edit,
    };
    const commit = repo.git(
      "commit-tree",
      `${bad.commit}^{tree}`,
      "-p",
      "HEAD",
      "-m",
      "Forged",
      "-m",
      JSON.stringify(manifest),
    );
    repo.rawGit("update-ref", `refs/awbs/changesets/${changesetId}`, commit);
    return repo.db.apply({ changesetId });
  };
  await refusal("E_SCOPE_VIOLATION", forge(bad.changesetId));
  await refusal("E_CHANGESET_INVALID", forge(honest.changesetId));
  await refusal("E_CHANGESET_INVALID", repo.db.inspectChangeset({ changesetId: honest.changesetId }));
  await refusal(
    "E_CHANGESET_INVALID",
    forge(bad.changesetId, { viewId: (await repo.view({ write: ["."] })).view.viewId }),
  );
  await refusal("E_CHANGESET_INVALID", forge(bad.changesetId, { changes: 7 }));
  assert.equal((await repo.db.listChangesets()).damaged.length, 1);
  assert.deepEqual(repo.files(), SAMPLE);
});

// The view reads docs, may write src, and edits src/a.txt. Each list holds the paths on which another landing conflicts.
const CONFLICTING_PATHS = {
  file: ["src/a.txt"],
  scope: ["src/b.txt", "src/a.txt"],
  serializable: ["docs/guide.md", "src/b.txt", "src/a.txt"],
};

for (const [isolation, expected] of Object.entries(CONFLICTING_PATHS)) {
  test(`${isolation} isolation conflicts on what it covers, and only that`, async (world) => {
    const repo = await world.database();
    const conflicting = [];
    for (const path of ["lib/c.txt", "docs/guide.md", "src/b.txt", "src/a.txt"]) {
      const ws = (await repo.view({ read: ["docs"], write: ["src"], isolation })).write({
        "src/a.txt": `mine, beside ${path}`,
      });
      const other = await repo.land({ [path]: "theirs" });
      const error = await repo.db.apply({ workspace: ws.dir }).then(
        () => undefined,
        (thrown) => thrown,
      );
      if (!error) continue;
      conflicting.push(path);
      assert.equal(error.code, "E_CONFLICT");
      assert.deepEqual(
        error.details.conflicts.map((found) => [found.path, found.commit, found.viewId]),
        [[path, other.commit, other.viewId]],
      );
      assert.equal(repo.git("rev-parse", "main"), other.commit);
    }
    assert.deepEqual(conflicting, expected);
  });
}

test("a file and a directory of one name conflict, even with file isolation", async (world) => {
  const repo = await world.database();
  const make = async (files) => (await repo.view({ write: ["src"], isolation: "file" })).write(files);
  const [asFile, asDirectory] = [await make({ "src/x": "1" }), await make({ "src/y/z": "2" })];
  await repo.land({ "src/x/inner": "3", "src/y": "4" });
  for (const ws of [asFile, asDirectory]) await refusal("E_CONFLICT", repo.db.apply({ workspace: ws.dir }));
});

test("a view lands once: a repeat replays, and further edits are refused", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const { changesetId } = await repo.db.collect({
    workspace: ws.dir,
    message: "From the agent",
    meta: { run: "7" },
  });
  assert.equal((await repo.db.collect({ workspace: ws.dir })).changesetId, changesetId);
  const first = await repo.db.apply({ changesetId: changesetId.slice(0, 8) });
  assert.equal(repo.git("log", "-1", "--format=%s"), "From the agent");
  await repo.land({ "lib/c.txt": "later" });
  for (const again of [await repo.db.apply({ changesetId }), await repo.db.apply({ workspace: ws.dir })]) {
    assert.deepEqual(
      [again.replayed, again.commit, again.entryHash, again.changes],
      [true, first.commit, first.entryHash, first.changes],
    );
  }
  const { state, metadata } = await repo.db.inspectChangeset({ changesetId });
  assert.deepEqual([state, metadata], ["applied", { run: "7" }]);
  assert.deepEqual((await repo.db.listChangesets()).changesets, []);
  await refusal("E_VIEW_APPLIED", repo.db.apply({ workspace: ws.write({ "src/b.txt": "more" }).dir }));
});

test("an operation id replays the same request and refuses another", async (world) => {
  const repo = await world.database();
  const request = { out: world.freshPath("ws"), write: ["src"], operationId: "make" };
  const first = await repo.db.createView(request);
  await repo.land({ "lib/c.txt": "later" });
  const before = await entries(repo);
  const again = await repo.db.createView(request);
  assert.deepEqual([again.replayed, again.viewId, again.workspace], [true, first.viewId, first.workspace]);
  await refusal("E_OPERATION_ID_CONFLICT", repo.db.createView({ ...request, write: ["lib"] }));
  await refusal("E_OPERATION_ID_CONFLICT", repo.db.createView({ ...request, out: world.freshPath("ws") }));
  await refusal("E_OPERATION_ID_CONFLICT", repo.db.revokeView({ viewId: first.viewId, operationId: "make" }));
  assert.equal(await entries(repo), before);
});

test("--expect holds the trusted commit still, and --dry-run changes nothing", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const { commit } = await repo.land({ "lib/c.txt": "later" });
  const refs = repo.git("for-each-ref");
  const plan = await repo.db.apply({ workspace: ws.dir, dryRun: true });
  assert.deepEqual([plan.commit, plan.dryRun, plan.changes.length], [null, true, 1]);
  assert.equal((await repo.db.createView({ write: ["src"], dryRun: true })).files, 2);
  assert.equal(repo.git("for-each-ref"), refs);
  await refusal("E_CONFLICT", repo.db.apply({ workspace: ws.dir, expect: ws.view.baseCommit }));
  assert.ok((await repo.db.apply({ workspace: ws.dir, expect: commit.slice(0, 10) })).commit);
});

test("an empty changeset lands nothing and leaves the view open", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  assert.equal((await repo.db.apply({ changesetId })).commit, null);
  assert.equal(await entries(repo), 2);
  assert.ok((await repo.db.apply({ workspace: ws.write({ "src/a.txt": "now" }).dir })).commit);
});

test("a revoked view lands nothing and loses nothing", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  await repo.db.revokeView({ viewId: ws.view.viewId.slice(0, 6) });
  assert.ok((await repo.db.revokeView({ viewId: ws.view.viewId })).replayed);
  await refusal("E_VIEW_REVOKED", repo.db.apply({ changesetId }));
  assert.equal(ws.read("src/a.txt"), "new");
  assert.deepEqual((await repo.db.listViews()).views, []);
  assert.equal((await repo.db.listViews({ all: true })).views[0].state, "revoked");
});

test("a rejected changeset stays readable and never lands, but its view can try again", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "bad\n" });
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  await repo.db.rejectChangeset({ changesetId, reason: "not this" });
  assert.match(
    (await refusal("E_CHANGESET_REJECTED", repo.db.apply({ workspace: ws.dir }))).message,
    /not this/,
  );
  assert.match((await repo.db.diffChangeset({ changesetId })).diff, /^\+bad$/m);
  assert.equal(
    repo.git("for-each-ref", "--format=%(refname)", "refs/awbs/changesets", "refs/awbs/closed"),
    `refs/awbs/closed/${changesetId}`,
  );
  assert.ok((await repo.db.apply({ workspace: ws.write({ "src/a.txt": "good\n" }).dir })).commit);
  assert.deepEqual(
    (await repo.db.listChangesets({ all: true })).changesets.map(({ state }) => state).sort(),
    ["applied", "rejected"],
  );
});

test("the diff of a changeset applies with stock Git, whatever the diff settings", async (world) => {
  const repo = await world.database(SAMPLE, { config: { "diff.noprefix": "true", "color.ui": "always" } });
  const edits = {
    "src/a.txt": Buffer.from("caf\xe9\r\n", "latin1"),
    "src/b.txt": null,
    "src/图.bin": Buffer.of(0, 1, 2),
    "src/run": { executable: "x" },
  };
  const ws = (await repo.view({ write: ["src"] })).write(edits);
  const { changesetId, commit } = await repo.db.collect({ workspace: ws.dir });
  assert.equal(
    repo.run("sh", ["-c", `git awbs changeset diff ${changesetId} | git apply --index`]).status,
    0,
  );
  assert.equal(repo.git("write-tree"), repo.git("rev-parse", `${commit}^{tree}`));
});

test("log lists entries, newest first, by path and by page", async (world) => {
  const repo = await world.database();
  for (const path of ["src/a.txt", "lib/c.txt", "src/b.txt"])
    await repo.land({ [path]: "new" }, { message: `Edit ${path}` });
  assert.deepEqual(
    (await repo.db.log({ path: "./src/" })).entries.map(({ summary }) => summary),
    ["Edit src/b.txt", "Edit src/a.txt"],
  );
  const first = await repo.db.log({ limit: 5 });
  const second = await repo.db.log({ limit: 5, before: first.nextBefore });
  assert.deepEqual(
    [...first.entries, ...second.entries].map(({ sequence }) => sequence),
    [6, 5, 4, 3, 2, 1, 0],
  );
  assert.equal(second.nextBefore, null);
});

test("the hint fits the input: too long a label or time, or a path for an id", async (world) => {
  const repo = await world.database();
  const create = (options) => refusal("E_LIMIT", repo.db.createView({ write: ["src"], ...options }));
  assert.equal((await create({ label: "x".repeat(257) })).hint, "Shorten it.");
  const { message, hint } = await create({ ttl: "99999999999d" });
  assert.match(`${message} ${hint}`, /days in "99999999999d".*shorter time/);
  for (const call of [
    () => repo.db.removeView({ viewId: "../ws" }),
    () => repo.db.apply({ changesetId: "../ws" }),
  ])
    assert.match((await refusal("E_USAGE", call())).hint, /--workspace \.\.\/ws/);
});
