import assert from "node:assert/strict";
import { on } from "node:events";
import { createInterface } from "node:readline";
import { CURRENT_GIT } from "../../support/programs.js";
import { assertFits } from "../../support/schemas.js";
import { test } from "../../support/suite.js";

const FILES = { "a/one.md": "1\n", "b/two.md": "2\n" };

/** Starts a command that prints JSON Lines. `next` waits for the first further line that passes `wanted`. */
function follow(place, schema, ...args) {
  const child = place.start("git-awbs", args);
  const lines = on(createInterface(child.stdout), "line", { signal: AbortSignal.timeout(60_000) });
  async function next(wanted) {
    const event = JSON.parse((await lines.next()).value[0]);
    assertFits(schema, event);
    return wanted(event) ? event : next(wanted);
  }
  return { child, next };
}

async function followsTheLedger(world, init) {
  const repo = await world.database(FILES, { init });
  const { child, next } = follow(repo, "results/index-watch.json", "index", "watch");
  assert.equal((await next(() => true)).event, "ready");
  const nextEntry = async () => (await next(({ event }) => event === "entry")).entry;
  for (const round of [1, 2]) {
    const { commit } = await repo.land({ "a/one.md": `round ${round}\n` });
    const [created, applied] = [await nextEntry(), await nextEntry()];
    assert.deepEqual([created.type, applied.commit, applied.sequence], ["view-create", commit, 2 * round]);
    repo.git("pack-refs", "--all");
  }
  assert.ok(repo.has(".awbs/index/data.mdb"));
  child.kill("SIGINT");
  const { status, stderr } = await child.ended;
  assert.deepEqual([status, stderr], [0, ""]);
}

test("index watch reports each entry once, across pack-refs, and exits cleanly", (world) =>
  followsTheLedger(world, []));

test.needs("Git 2.45", CURRENT_GIT, "index watch works on reftable", (world) => {
  world.usePrograms(CURRENT_GIT);
  return followsTheLedger(world, ["--ref-format=reftable"]);
});

test("status --watch reports an out-of-scope edit, and the view's end", async (world) => {
  const repo = await world.database(FILES);
  const workspace = await repo.view({ read: ["a"], write: ["b"] });
  const { child, next } = follow(workspace, "results/status.json", "status", "--watch", "--json");
  assert.deepEqual((await next(() => true)).violations, []);
  workspace.write({ "new/deep/file.md": "stray\n" });
  assert.equal(
    (await next(({ violations }) => violations.length > 0)).violations[0].path,
    "new/deep/file.md",
  );
  repo.git("pack-refs", "--all");
  await repo.db.revokeView({ viewId: workspace.view.viewId });
  await next(({ view }) => view.state === "revoked");
  child.kill("SIGTERM");
  assert.equal((await child.ended).status, 0);
});

test("a watch replays missed entries, tells of pending changesets, and ends with its database", async (world) => {
  const repo = await world.database(FILES);
  const workspace = (await repo.view({ write: ["b"] })).write({ "b/two.md": "new\n" });
  const events = [];
  let told;
  const pending = new Promise((resolve) => (told = resolve));
  await repo.db.watchLedger({
    after: 0,
    onEvent: (event) => (event.event === "changesets" ? told(event.pending) : events.push(event)),
  });
  const { changesetId } = await repo.db.collect({ workspace: workspace.dir });
  assert.deepEqual(await pending, [changesetId]);
  assert.deepEqual(
    events.map(({ event, entry }) => entry?.type ?? event),
    ["ready", "view-create"],
  );
});

test("a watch reports no failure once it has been closed", async (world) => {
  const repo = await world.database(FILES);
  const problems = [];
  const watch = await repo.db.watchStatus({
    // The next look fails, as it does when Ctrl-C stops its Git.
    onStatus: () => repo.write({ ".git/refs/awbs/ledger": "broken\n" }),
    onError: (problem) => problems.push(problem),
  });
  await watch.close();
  assert.deepEqual(problems, []);
});
