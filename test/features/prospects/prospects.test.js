import assert from "node:assert/strict";
import { addCheck, propose } from "../../support/checks.js";
import { runScript, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const TEXT = "one\ntwo\nthree\nfour\n";

for (const mode of ["lenient", "review"]) {
  test(`in ${mode} mode, a move with one side out of scope lands neither side`, async (world) => {
    const files = {
      "lib/same": "same\n",
      "lib/named": "named\n",
      "lib/edited": TEXT,
      "docs/in": "in\n",
      "lib/old": "old\n",
      "lib/inner": "inner\n",
    };
    const repo = await world.database(files);
    const workspace = (await repo.view({ mode, read: ["docs"], write: ["lib"] })).write({
      ...Object.fromEntries(Object.keys(files).map((path) => [path, null])),
      "shared/exact": "same\n",
      "shared/named": "rewritten\n",
      "shared/other": `${TEXT}five\n`,
      "lib/in": "in\n",
      "lib/renamed": "inner\n",
    });
    const { changesetId } = await repo.db.collect({ workspace: workspace.dir });
    const { dropped } = await repo.db.apply({ changesetId, approve: true });
    const { "lib/old": _deleted, "lib/inner": _renamed, ...staying } = files;
    assert.deepEqual(repo.files(), { ...staying, "lib/renamed": "inner\n" });
    assert.equal(
      dropped.find(({ path }) => path === "lib/same").reason,
      "moved to shared/exact, which cannot land",
    );
    await repo.db.verifyLedger({ deep: true });
  });
}

test("a new file is not taken for the move of a hidden one, which would tell the agent of its content", async (world) => {
  const repo = await world.database({ "src/keys/a.pem": "secret\n", "src/a": "a\n" });
  const workspace = await repo.view({ mode: "lenient", write: ["src"], hide: ["*.pem"] });
  const { changes } = await repo.db.collect({
    workspace: workspace.write({ "src/keys": "a file\n", "src/guess": "secret\n" }).dir,
  });
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["src/guess"],
  );
});

test("collect, list and inspect say what apply would do", async (world) => {
  let time = Date.now();
  const repo = await world.database(undefined, { clock: () => new Date(++time) });
  const edit = async (name, options) =>
    (await repo.view({ write: [name], ...options })).write({ [name]: `${name}, edited\n` });
  const collect = async ({ dir }) => (await repo.db.collect({ workspace: dir })).changesetId;
  const [twice, revoked, refreshed, landed] = [
    await edit("twice"),
    await edit("revoked"),
    await edit("refreshed"),
    await edit("landed"),
  ];
  const cases = [
    [await collect(await edit("fine")), "ready"],
    [await collect(await edit("src/a.txt")), "conflict", "E_CONFLICT"],
    [await collect(await edit("guarded")), "blocked", "E_SCOPE_VIOLATION"],
    [
      await collect((await edit("review", { mode: "review" })).write({ other: "x" })),
      "blocked",
      "E_REVIEW_REQUIRED",
    ],
    [await collect(await edit("expired", { ttl: "1m" })), "blocked", "E_VIEW_EXPIRED"],
    [await collect(revoked), "blocked", "E_VIEW_REVOKED"],
    [await collect(refreshed), "superseded", "E_VIEW_REVOKED"],
    [await collect(landed), "superseded", "E_VIEW_APPLIED"],
    [await collect(twice), "superseded"],
    [await collect(twice.write({ twice: "again\n" })), "ready"],
  ];
  await repo.land({ "src/a.txt": "first\n" });
  await repo.db.setPolicy({ readOnly: ["/guarded"] });
  await repo.db.revokeView({ viewId: revoked.view.viewId });
  await repo.db.refreshView({ workspace: refreshed.dir });
  await repo.db.apply({ workspace: landed.write({ landed: "newer\n" }).dir });
  time += 120_000;

  const { changesets } = await repo.db.listChangesets();
  for (const [changesetId, state, code] of cases) {
    const { landing } = await repo.db.inspectChangeset({ changesetId });
    assert.equal(landing.state, state, JSON.stringify(landing));
    assert.deepEqual(changesets.find((listed) => listed.changesetId === changesetId).landing, landing);
    assert.ok(landing.hint && (state === "ready" || landing.reason));
    if (code) await refusal(code, repo.db.apply({ changesetId, dryRun: true }));
    else assert.equal((await repo.db.apply({ changesetId, dryRun: true })).changes.length, 1);
  }
  assert.match(
    repo.awbs("changeset", "list").stdout,
    new RegExp(`^${cases[1][0].slice(0, 12)} +conflict `, "m"),
  );
  assert.match(repo.awbs("changeset", "inspect", cases[1][0]).stdout, /landing +conflict: .*src\/a\.txt/);

  const { error, changesetId } = revoked.write({ revoked: "more\n" }).json("changeset", "collect");
  assert.equal(error.code, "E_VIEW_REVOKED");
  assert.equal(repo.git("show", `refs/awbs/changesets/${changesetId}:revoked`), "more");
});

for (const hasWorkspace of [true, false]) {
  test(`applying a superseded changeset warns, and its hint lands the rest ${hasWorkspace ? "from" : "without"} the workspace`, async (world) => {
    const repo = await world.database();
    const workspace = await repo.view({ write: ["src"] });
    const collect = (files) => repo.db.collect({ workspace: workspace.write(files).dir });
    const { changesetId } = await collect({ "src/a.txt": "first\n", "src/b.txt": "regretted\n" });
    await collect({ "src/a.txt": "second\n", "src/b.txt": "b\n", "src/c.txt": "new\n" });
    if (!hasWorkspace) repo.run("rm", ["-rf", workspace.dir]);

    const [{ code, hint }] = (await repo.db.apply({ changesetId })).warnings;
    assert.equal(code, "E_SUPERSEDED");
    const results = Array.from(hint.matchAll(/`git awbs (.*?)`/g), ([, words]) =>
      repo.ok(...words.split(" ")),
    );
    if (!hasWorkspace) {
      assert.deepEqual(results[0].warnings, []);
      await repo.db.apply({ workspace: results[0].workspace });
    }
    assert.deepEqual(
      ["a", "b", "c"].map((name) => repo.trusted(`src/${name}.txt`)),
      ["second\n", "b\n", "new\n"],
    );
  });
}

sandboxTest("a changeset whose merged result has failed a check is blocked, with a way on", async (world) => {
  const repo = await world.database({ "src/a.txt": TEXT });
  await addCheck(repo, "! { grep -q ONE src/a.txt && grep -q FOUR src/a.txt; }");
  const changesetId = await propose(repo, { "src/a.txt": TEXT.replace("four", "FOUR") });
  await repo.land({ "src/a.txt": TEXT.replace("one", "ONE") });
  const landing = async () => (await repo.db.inspectChangeset({ changesetId })).landing;
  assert.equal((await landing()).state, "conflict");
  await refusal("E_CHECK_FAILED", repo.db.apply({ changesetId, merge: true }));
  const { state, code, hint } = await landing();
  assert.deepEqual([state, code], ["blocked", "E_CHECK_FAILED"]);
  assert.match(hint, /view refresh --merge .* check run \w+ --merge/);
});

sandboxTest(
  "applying a run's earlier changeset warns, and its hint lands the rest by resuming the run",
  async (world) => {
    const repo = await world.database();
    const { changesetId, runId } = await runScript(repo, "echo first > src/a.txt", { write: ["src"] });
    await runScript(repo, "echo second > src/b.txt", { resume: runId });
    const [{ hint }] = (await repo.db.apply({ changesetId })).warnings;
    repo.ok(.../`git awbs (run .*?)`/.exec(hint)[1].split(" "));
    assert.deepEqual([repo.trusted("src/a.txt"), repo.trusted("src/b.txt")], ["first\n", "second\n"]);
  },
);

test("inspect shows the whole reason of a rejection, and says when the content was pruned", async (world) => {
  const repo = await world.database();
  const changesetId = await propose(repo, { "a.txt": "a\n" });
  await repo.db.rejectChangeset({ changesetId, reason: "Too broad.\nSplit it in two." });
  assert.match(
    repo.awbs("changeset", "inspect", changesetId).stdout,
    /1 change[^]*Too broad\.\n +Split it in two\./,
  );
  assert.equal(repo.ok("changeset", "list", "--all").changesets[0].files, 1);
  repo.rawGit("update-ref", "-d", `refs/awbs/closed/${changesetId}`);
  assert.match(repo.awbs("changeset", "inspect", changesetId).stdout, /has been pruned[^]*Split it in two/);
  assert.match(repo.awbs("changeset", "list", "--all").stdout, /pruned/);
});

test("a dry run of a workspace writes no object, also when it merges or is refused", async (world) => {
  const repo = await world.database({ f: "1\n2\n3\n4\n5\n" });
  const workspace = (await repo.view({ write: ["."] })).write({ f: "1\n2\n3\n4\nlast\n", new: "new\n" });
  await repo.land({ f: "first\n2\n3\n4\n5\n" });
  const before = repo.git("count-objects", "-v");
  assert.match(
    (await refusal("E_CONFLICT", repo.db.apply({ workspace: workspace.dir, dryRun: true }))).hint,
    /--merge/,
  );
  assert.equal(
    (await repo.db.apply({ workspace: workspace.dir, dryRun: true, merge: true })).changes.length,
    2,
  );
  assert.equal(repo.git("count-objects", "-v"), before);
  await repo.db.apply({ workspace: workspace.dir, merge: true });
  assert.equal(repo.trusted("f"), "first\n2\n3\n4\nlast\n");
});
