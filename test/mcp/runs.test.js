import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mcp } from "../support/mcp.js";
import { sandboxTest } from "../support/running.js";

async function controller(world) {
  const repo = await world.database();
  await repo.db.setPolicy({ preset: "sources", read: ["docs"], write: ["src"] });
  const host = await mcp(repo, "--controller");
  const start = (script, options) =>
    host.call("run_start", { preset: "sources", command: ["sh", "-c", script], ...options });
  const hasPrinted = async (run, text) => {
    while (!(await host.call("run_log", { run })).output.includes(text)) await sleep(50);
  };
  return { repo, host, start, hasPrinted };
}

const WAITING = "trap 'exit 0' TERM; echo half > src/a.txt; echo ready; sleep 600 & wait";

sandboxTest("a controller starts a run from a preset, and follows it to its landing", async (world) => {
  const { repo, host, start } = await controller(world);
  const script = `ls; test ! -e ${world.home}/keys && echo done > src/a.txt`;
  const terms = { apply: true, message: "By the controller", operationId: "once" };
  assert.equal((await start(script, { ...terms, dryRun: true })).dryRun, true);
  const { runId } = await start(script, terms);
  assert.equal((await start(script, terms)).runId, runId);
  const { state, exitStatus, commit } = await host.call("run_status", { run: runId, waitSeconds: 50 });
  assert.deepEqual([state, exitStatus, commit], ["ended", 0, repo.git("rev-parse", "HEAD")]);
  assert.equal((await host.call("run_log", { run: runId })).output, "docs\nsrc\n");
  assert.equal((await start(script, terms)).commit, commit);

  const outside = await start("echo x > outside.txt; echo y > src/a.txt", { apply: true });
  const { refusal } = await host.call("run_status", { run: outside.runId, waitSeconds: 50 });
  assert.equal(refusal.code, "E_SCOPE_VIOLATION");
});

sandboxTest(
  "a run that is stopped, or whose server ends, keeps its work and lands nothing",
  async (world) => {
    const { repo, host, start, hasPrinted } = await controller(world);
    const [first, second] = [await start(WAITING, { apply: true }), await start(WAITING, { apply: true })];
    for (const { runId } of [first, second]) await hasPrinted(runId, "ready");
    assert.equal((await host.call("run_status", { run: first.runId })).state, "going");
    const { exitStatus, interrupted, commit } = await host.call("run_stop", { run: first.runId });
    assert.deepEqual([exitStatus, interrupted, commit], [0, "SIGTERM", null]);
    await (await mcp(repo, "--controller")).refusal("E_UNAUTHORIZED", "run_stop", { run: second.runId });
    await host.end();
    assert.deepEqual(
      [repo.trusted("src/a.txt"), (await repo.db.listChangesets()).changesets.length],
      ["a\n", 2],
    );
  },
);

sandboxTest("a controller cannot open the sandbox further", async (world) => {
  const { repo, host } = await controller(world);
  const secret = world
    .place(world.env.HOME)
    .write({ tool: { executable: "#!/bin/sh\n" } })
    .path("tool");
  const openings = [
    { noSandbox: true },
    { hostNetwork: true },
    { allowHost: ["localhost:80"] },
    { publish: [80] },
    { allowRead: [secret] },
    { allowWrite: [secret] },
    { env: ["HOME"] },
    { profile: ["codex"] },
    { provide: [".env"] },
    { write: ["."] },
    { command: [secret] },
    { preset: undefined },
  ];
  for (const opening of openings)
    await host.refusal("E_USAGE", "run_start", { preset: "sources", command: ["true"], ...opening });
  await host.refusal("E_NOT_FOUND", "run_start", { preset: "other", command: ["true"] });
  assert.deepEqual((await repo.db.listViews({ all: true })).views, []);
});
