import assert from "node:assert/strict";
import { test } from "../../support/suite.js";

const range = (length) => Array.from({ length }, (_, index) => index);

async function applyAtOnce(repo, workspaces) {
  const ended = await Promise.all(
    workspaces.map((ws) => repo.start("git-awbs", ["apply", "--workspace", ws.dir, "--json"]).ended),
  );
  return ended.map(({ stdout }) => JSON.parse(stdout));
}

test("16 processes apply views on different directories at once", async (world) => {
  const repo = await world.database();
  const workspaces = await Promise.all(
    range(16).map(async (n) =>
      (await repo.view({ write: [`part${n}`] })).write({ [`part${n}/file`]: `${n}` }),
    ),
  );
  const results = await applyAtOnce(repo, workspaces);
  assert.deepEqual(
    results.map(({ checkout, error }) => checkout ?? error),
    range(16).map(() => "updated"),
  );
  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 33);
  assert.deepEqual(
    range(16).map((n) => Number(repo.read(`part${n}/file`))),
    range(16),
  );
  assert.deepEqual((await repo.db.audit()).findings, []);
});

test("of two applies on one file, one lands and the other keeps its work", async (world) => {
  const repo = await world.database();
  const workspaces = await Promise.all(
    range(2).map(async (n) => (await repo.view({ write: ["src"] })).write({ "src/a.txt": `${n}\n` })),
  );
  const results = await applyAtOnce(repo, workspaces);
  const loser = results.findIndex(({ ok }) => !ok);
  assert.deepEqual([results[loser].error.code, results[1 - loser].ok], ["E_CONFLICT", true]);
  assert.equal(repo.git("show", `refs/awbs/changesets/${results[loser].changesetId}:src/a.txt`), `${loser}`);
});

test("applies that share a commit point succeed and fail one by one, and tables split as they grow", async (world) => {
  const repo = await world.database();
  const ids = await Promise.all(
    range(40).map(async (n) => {
      const ws = (await repo.view({ write: [`part${n % 38}`], noGit: true })).write({
        [`part${n % 38}/file`]: `${n}`,
      });
      return (await repo.db.collect({ workspace: ws.dir })).changesetId;
    }),
  );
  const results = await Promise.allSettled(
    [...ids, ids[5]].map((changesetId) => repo.db.apply({ changesetId })),
  );
  assert.deepEqual(
    results.flatMap(({ reason }) => reason?.code ?? []),
    ["E_CONFLICT", "E_CONFLICT"],
  );
  assert.equal(results.filter(({ value }) => value?.replayed).length, 1);
  assert.equal(repo.git("log", "--notes=awbs").match(/Operation: apply/g).length, 38);
  assert.match(repo.git("ls-tree", "-r", "--name-only", "refs/awbs/ledger"), /^changesets\/\w\/\w{63}$/m);
  assert.equal((await repo.db.inspectChangeset({ changesetId: ids[7].slice(0, 9) })).state, "applied");
  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 79);
  assert.deepEqual((await repo.db.audit()).findings, []);
});

test("a lock that is not ours is waited for, then named, and never removed", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const lock = ".git/refs/awbs/ledger.lock";
  repo.write({ [lock]: "" });
  const error = await repo.db.apply({ workspace: ws.dir }).catch((thrown) => thrown);
  assert.deepEqual([error.code, error.details.lock, repo.has(lock)], ["E_LOCKED", repo.path(lock), true]);
  repo.write({ ".git/index.lock": "" });
  setTimeout(() => repo.write({ [lock]: null }), 100);
  setTimeout(() => repo.write({ ".git/index.lock": null }), 400);
  assert.equal((await repo.db.apply({ workspace: ws.dir })).checkout, "updated");
});

test("a collect that is overtaken by an apply of the same edits leaves no pending changeset", async (world) => {
  const repo = await world.database();
  const { dir: workspace } = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  // A collect reads the clock after the ledger, and before it saves.
  const clock = () => (repo.ok("apply", "--workspace", workspace), new Date());
  const slow = await repo.at(".").open({ clock });
  await slow.collect({ workspace });
  assert.equal(repo.read("src/a.txt"), "new");
  assert.deepEqual((await repo.db.audit()).findings, []);
});
