import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const outcomes = ({ steps }) =>
  steps.map(({ step, status, changesets }) => [step, status, ...changesets.map(({ state }) => state)]);

test("a newcomer gets from a path to its task, its inputs and what is left", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  const { taskId: task } = repo.ok("task", "open", "Rewrite the guide");
  repo.at("src").ok("task", "cite", task.slice(0, 8), "./a.txt", "../lib/", "b.txt");
  const draft = await repo.view({ read: ["src"], write: ["docs"], task, step: "draft" });
  const poor = await db.collect({ workspace: draft.write({ "docs/guide.md": "poor" }).dir });
  await db.rejectChangeset({ changesetId: poor.changesetId, reason: "too short" });
  const landed = await db.apply({
    workspace: draft.write({ "docs/guide.md": "good" }).dir,
    message: "Draft",
  });
  const review = await repo.view({ write: ["docs"], task, step: "review" });
  await db.collect({ workspace: review.write({ "docs/notes.md": "notes" }).dir });
  await repo.land({ "src/a.txt": "changed", "lib/c.txt": null });
  assert.equal((await db.showTask({ taskId: task })).steps[1].status, "open");
  const { unfinished } = repo.ok("task", "close", task, "--note", "Review is left");
  assert.deepEqual(outcomes({ steps: unfinished }), [["review", "unfinished", "pending"]]);

  const [entry] = (await db.log({ path: "docs/guide.md" })).entries;
  const shown = repo.ok("task", "show", entry.taskId);
  assert.deepEqual([shown.goal, shown.state, shown.note], ["Rewrite the guide", "closed", "Review is left"]);
  assert.deepEqual(outcomes(shown), [
    ["draft", "landed", "rejected", "applied"],
    ["review", "unfinished", "pending"],
  ]);
  assert.deepEqual(
    shown.steps[0].changesets.map(({ commit, message }) => [commit, message]),
    [
      [null, "too short"],
      [landed.commit, "Draft"],
    ],
  );
  assert.deepEqual(
    shown.citations.map(({ path, status }) => `${path} ${status}`),
    ["src/a.txt changed", "lib removed", "src/b.txt current"],
  );
  const undone = await db.revert({ changesetId: landed.changesetId });
  assert.equal((await db.showTask({ taskId: task })).steps[0].status, "reverted");
  await db.revert({ changesetId: undone.changesetId });
  assert.equal((await db.showTask({ taskId: task })).steps[0].status, "landed");
  await db.verifyLedger({ deep: true });
});

test("a closed task takes nothing more, and is continued by one that links to it", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  const { taskId } = await db.openTask({ goal: "First", operationId: "once" });
  assert.equal((await db.openTask({ goal: "First", operationId: "once" })).taskId, taskId);
  const closed = await db.closeTask({ taskId });
  assert.deepEqual(await db.closeTask({ taskId }), { ...closed, replayed: true });
  await refusal("E_USAGE", db.closeTask({ taskId, note: "An afterthought" }));
  await refusal("E_USAGE", db.citeTask({ taskId, paths: ["src"] }));
  await refusal("E_USAGE", repo.view({ write: ["src"], task: taskId }));
  const next = await db.openTask({ goal: "Second", link: [taskId.slice(0, 6), taskId] });
  const goals = (tasks) => tasks.map(({ goal }) => goal);
  assert.deepEqual(goals((await db.showTask({ taskId })).linkedFrom), ["Second"]);
  assert.deepEqual(goals((await db.showTask({ taskId: next.taskId })).links), ["First"]);
  assert.deepEqual(goals((await db.listTasks()).tasks), ["Second"]);
  assert.deepEqual(goals((await db.listTasks({ all: true })).tasks), ["First", "Second"]);
  await refusal("E_USAGE", db.openTask({ goal: " " }));
  await refusal("E_NOT_FOUND", db.openTask({ goal: "Third", link: ["zz"] }));
});

test("only what is in the trusted history can be cited, and once", async (world) => {
  const repo = world.repository();
  repo.commit({ "src/a.txt": null });
  const { db } = await world.initialise(repo);
  const { taskId } = await db.openTask({ goal: "Cite" });
  await refusal("E_NOT_FOUND", db.citeTask({ taskId, paths: ["src/a.txt"] }));
  const earlier = { taskId, paths: ["src/a.txt", "."], commit: "HEAD^" };
  assert.equal((await db.citeTask(earlier)).citations.length, 2);
  assert.equal((await db.citeTask(earlier)).entryHash, null);
  await refusal("E_NOT_FOUND", db.citeTask({ taskId, paths: ["x"], commit: repo.commit({ x: "x" }) }));
});

test("tasks are found by goal, step, message and path, closed or not", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  const { taskId } = await db.openTask({ goal: "林黛玉初进贾府 at the Cafe\u0301" });
  await db.openTask({ goal: "Another" });
  const workspace = (await repo.view({ write: ["docs"], task: taskId, step: "outline" })).write({
    "docs/ch3.md": "x",
  });
  await db.apply({ workspace: workspace.dir, message: "Sketch it" });
  await db.closeTask({ taskId });
  const found = async (...terms) => (await db.listTasks({ terms })).tasks.map((task) => task.taskId);
  for (const terms of [["黛玉 贾府"], ["CAFÉ"], ["outline", "sketch"], ["ch3.md", "黛玉"]])
    assert.deepEqual(await found(...terms), [taskId]);
  assert.deepEqual(await found("黛玉", "another"), []);
  assert.equal(repo.ok("task", "list", "another").tasks.length, 1);
});

test("a refreshed view stays one step, also once its task is closed", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  const { taskId } = await db.openTask({ goal: "Refresh" });
  const workspace = (await repo.view({ write: ["docs"], task: taskId, step: "draft" })).write({
    "docs/x": "x",
  });
  await db.closeTask({ taskId });
  await repo.land({ "docs/y": "y" });
  await db.refreshView({ workspace: workspace.dir });
  await db.apply({ workspace: workspace.dir });
  assert.deepEqual(outcomes(await db.showTask({ taskId })), [["draft", "landed", "applied"]]);
  await db.verifyLedger({ deep: true });
});
