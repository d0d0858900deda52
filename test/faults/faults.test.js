// A sample of the faults. `npm run soak` tries each of them in every scenario.
import assert from "node:assert/strict";
import { CAN_RENAME_HOST } from "../support/other-host.js";
import { CURRENT_GIT } from "../support/programs.js";
import { test } from "../support/suite.js";
import { CAN_INJECT, collectGarbageBeside } from "./inject.js";
import { assertHealthy } from "./scenarios/common.js";
import { trial } from "./trial.js";

// A command, the format of the refs, a fault, and when it strikes, as shares of the command's steps.
for (const [name, refs, fault, shares] of [
  ["apply", "files", "kill", [0.7, 0.8, 0.93]],
  ["apply", "reftable", "kill", [0.7, 0.9]],
  ["apply", "files", "full disk", [0.5, 0.92]],
  ["apply", "files", "read-only disk", [0.85]],
  ["view create", "files", "kill", [0.4, 0.9]],
  // Git is compacting its tables by then, after the ledger has moved.
  ["view create", "reftable", "full disk", [0.76]],
  ["run --resume", "files", "kill", [0.3, 0.6]],
  ["run --setup", "files", "kill", [0.45]],
  // The setup's network is open by then, and must be closed though nothing can be tidied up.
  ["view create --setup", "files", "read-only disk", [0.45]],
  ["run --resume, copied, with a new setup", "files", "kill", [0.62]],
  ["apply --merge", "files", "kill", [0.85]],
  ["apply through the queue", "files", "kill", [0.6]],
  ["apply on a branch", "files", "kill", [0.7, 0.9]],
  ["apply on a branch", "files", "read-only disk", [0.8]],
  ["sync while following", "files", "kill", [0.3, 0.85]],
  // A file of the checkout is half written, on the way to a commit that does not descend from the branch.
  ["sync --accept-rewrite", "files", "kill", [0.858, 0.872]],
  ["index find, which builds the index of contents", "files", "kill", [0.7]],
  // LMDB is making its table of locks.
  ["index find, which builds the index of contents", "files", "full disk", [0.47]],
  ["index query --grep, which updates it", "files", "full disk", [0.6]],
  ["init", "files", "kill", [0.6]],
  // The daemon is listening by then, and must not stay.
  ["session start", "files", "full disk", [0.16]],
  ["session stop", "files", "clock jump", [0]],
]) {
  test.needs(
    "a C compiler and a current Git",
    CAN_INJECT && CURRENT_GIT,
    `${name} on ${refs} is whole or absent after a ${fault}`,
    async () => {
      const { steps } = await trial(name, refs);
      for (const share of shares) {
        const { answer, fired } = await trial(name, refs, { fault, at: Math.round(steps * share) });
        assert.ok(fired, `no fault at ${share} of ${steps} steps`);
        assert.equal(answer === undefined, fault === "kill");
      }
    },
  );
}

test.needs(
  "a C compiler and UTS namespaces",
  CAN_INJECT && CAN_RENAME_HOST,
  "after a kill, the work goes on under another host name",
  // Side by side, since each waits for the dead process to count as dead.
  async () => {
    const restart = async ([name, share]) => {
      const at = Math.round((await trial(name, "files")).steps * share);
      assert.ok((await trial(name, "files", { fault: "kill under another host name", at })).fired);
    };
    const shares = {
      "run --setup": 0.45,
      "run --resume": 0.5,
      "apply through the queue": 0.3,
      "apply on a branch": 0.9,
    };
    await Promise.all(Object.entries(shares).map(restart));
  },
);

test.needs(
  "a C compiler",
  CAN_INJECT,
  "a fault that comes after the command has ended does not count as fired",
  async () => {
    for (const late of [
      { fault: "full disk", at: 99_999 },
      { fault: "kill", afterMs: 100_000 },
    ])
      assert.equal((await trial("init", "files", late)).fired, false);
  },
);

test("cycles land while git gc runs beside them", async (world) => {
  const repo = await world.database();
  const stopCollecting = collectGarbageBeside(repo);
  for (let round = 0; round < 12; round++) assert.ok((await repo.land({ [`src/${round}`]: "x" })).commit);
  await stopCollecting();
  await assertHealthy(repo);
});

test("an open database sees refs that were packed again within the same second", async (world) => {
  const repo = await world.database();
  const other = await repo.open();
  for (let round = 0; round < 6; round++) {
    repo.rawGit("pack-refs", "--all");
    assert.equal((await other.status()).entries, 1 + round * 2);
    const { viewId } = await repo.db.createView({ write: ["src"], noGit: true });
    repo.rawGit("pack-refs", "--all");
    await repo.db.revokeView({ viewId });
  }
});

test("a closed stdout stops no write halfway", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "line\n".repeat(200_000) });
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  for (const args of [
    ["changeset", "diff", changesetId],
    ["apply", changesetId],
  ]) {
    const child = repo.start("git-awbs", args);
    child.stdout.destroy();
    const { status, stderr } = await child.ended;
    assert.deepEqual([status, stderr], [0, ""]);
  }
  assert.equal((await repo.db.inspectChangeset({ changesetId })).state, "applied");
  await assertHealthy(repo);
});

test("a clock that jumps backward changes no order and loses no edit", async (world) => {
  let now = Date.now();
  const repo = await world.database(undefined, { clock: () => new Date((now -= 400 * 86_400_000)) });
  for (const content of ["1", "2"]) await repo.land({ "src/a.txt": content }, { message: content });
  assert.deepEqual(
    (await repo.db.log({ path: "src" })).entries.map(({ summary }) => summary),
    ["2", "1"],
  );
  await assertHealthy(repo);
});
