import assert from "node:assert/strict";
import { COMMANDS } from "../../../dist/cli/commands/index.js";
import { test } from "../../support/suite.js";

const RUNS_UNTIL_STOPPED = ["mcp", "ui", "index watch", "authority serve", "hooks check"];

test("no command in a workspace tells of anything outside its view", async (world) => {
  const repo = await world.database({
    "src/a.txt": "a\n",
    "src/key.pem": "CLASSIFIED content\n",
    "classified/plan.txt": "CLASSIFIED plan\n",
  });
  const { db } = repo;
  const { taskId } = await db.openTask({ goal: "Tidy src" });
  const otherTask = (await db.openTask({ goal: "CLASSIFIED goal", link: [taskId] })).taskId;
  await db.citeTask({ taskId, paths: ["src/a.txt", "classified/plan.txt"] });
  await db.setSummary({ path: "classified/plan.txt", text: "CLASSIFIED summary" });
  await db.setPolicy({ preset: "classified", write: ["classified"] });
  const landed = await repo.land({ "classified/new.txt": "CLASSIFIED\n" }, { message: "CLASSIFIED landing" });
  const other = await repo.view({
    write: ["classified"],
    label: "CLASSIFIED",
    task: taskId,
    step: "CLASSIFIED",
  });
  other.write({ "classified/plan.txt": "CLASSIFIED edit\n" });
  const pending = await db.collect({ workspace: other.dir, message: "CLASSIFIED proposal" });

  const workspace = await repo.view({ write: ["src"], hide: ["*.pem"], mode: "review", task: taskId });
  workspace.write({ "src/a.txt": "mine\n", "src/key.pem": "overwritten\n" });
  const own = workspace.ok("changeset", "collect");

  const argumentsFor = {
    CHANGESET: [own.changesetId, pending.changesetId, landed.changesetId],
    VIEW: [other.view.viewId],
    TASK: [taskId, otherTask],
    ENTRY: ["4"],
  };
  const lines = COMMANDS.filter(({ name }) => !RUNS_UNTIL_STOPPED.includes(name)).flatMap(
    ({ name, positionals = {} }) =>
      (argumentsFor[Object.values(positionals)[0]] ?? [""]).map((value) => `${name} ${value}`.trim()),
  );
  lines.push("view list --all", "changeset list --all", `changeset collect --workspace ${other.dir}`);
  const outputs = await Promise.all(
    lines.map(
      (line) =>
        workspace.start("git", ["awbs", ...line.split(" "), "--json"], { stdio: ["ignore", "pipe", "pipe"] })
          .ended,
    ),
  );
  for (const [at, { stdout, stderr }] of outputs.entries())
    assert.doesNotMatch(stdout + stderr, /classified|E_INTERNAL/i, lines[at]);

  assert.match(workspace.ok("changeset", "diff", own.changesetId).diff, /^\+mine$/m);
  assert.deepEqual(
    workspace.ok("changeset", "list").changesets.map(({ changesetId }) => changesetId),
    [own.changesetId],
  );
  assert.deepEqual(
    workspace.ok("log").entries.map(({ type }) => type),
    ["view-create"],
  );
  assert.deepEqual(
    workspace.ok("task", "show", taskId).citations.map(({ path }) => path),
    ["src/a.txt"],
  );
});
