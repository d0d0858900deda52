import assert from "node:assert/strict";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { seeds } from "../support/random.js";
import { test } from "../support/suite.js";

const WORKERS = 4;
const ROUNDS = 9;
const START = { "a/0": "start\n", "b/1": "start\n", "c/2": "start\n" };

const withEdits = (files, edits) =>
  Object.fromEntries(Object.entries({ ...files, ...edits }).filter(([, content]) => content !== null));
const differing = (left, right) =>
  Object.keys({ ...left, ...right }).filter((path) => left[path] !== right[path]);

/** Replays the ledger on a plain object, with the edits as the workers made them and none of the entries' own changes. */
function replay(entries, edits) {
  let files = START;
  const [filesAt, open, landings] = [new Map(), new Map(), new Map()];
  for (const { operation, trustedCommit } of entries) {
    const before = files;
    const { type, contract, viewId } = operation;
    if (type === "view-refresh") assert.ok(open.delete(contract.predecessor));
    if (contract) open.set(contract.viewId, contract);
    if (type === "apply") {
      const { baseCommit, isolation, scope } = open.get(viewId);
      const guarded = (path) =>
        isolation === "scope" ? path.startsWith(scope.write[0]) : path in edits[viewId];
      const base = filesAt.get(baseCommit);
      const touched = differing(base, withEdits(base, edits[viewId]));
      assert.deepEqual(
        differing(base, files).filter(
          (path) => guarded(path) && (isolation === "scope" || touched.includes(path)),
        ),
        [],
      );
      files = withEdits(files, Object.fromEntries(touched.map((path) => [path, edits[viewId][path]])));
    }
    if (type === "apply" || type === "view-revoke") assert.ok(open.delete(viewId));
    if (type === "revert") {
      const [from, to] = landings.get(operation.reverted);
      for (const path of differing(from, to)) assert.ok([from[path], to[path]].includes(files[path]), path);
      files = withEdits(
        files,
        Object.fromEntries(differing(from, to).map((path) => [path, from[path] ?? null])),
      );
    }
    if (operation.changesetId) landings.set(operation.changesetId, [before, files]);
    filesAt.set(trustedCommit, files);
  }
  return files;
}

test("after many processes act at random, the tree equals a serial replay of the ledger", async (world) => {
  for (const seed of seeds(1)) {
    const repo = await world.database(START);
    const start = (_, worker) =>
      repo.start("node", [
        join(PROJECT, "test/support/model-worker.js"),
        `${seed * 100 + worker}`,
        `${ROUNDS}`,
      ]).ended;
    const records = (await Promise.all(Array.from({ length: WORKERS }, start))).map(
      ({ status, stdout, stderr }) => {
        assert.equal(status, 0, `seed ${seed}: ${stderr}`);
        return JSON.parse(stdout);
      },
    );
    const { entries: length } = await repo.db.verifyLedger({ deep: true });
    const lines = repo
      .git("log", "--first-parent", "--reverse", `-${length}`, "--format=%b", "refs/awbs/ledger")
      .split("\n");
    const logged = (await repo.db.log({ limit: length })).entries.map(({ entryHash }) => entryHash);
    assert.deepEqual(
      records.flatMap(({ acknowledged }) => acknowledged).sort(),
      logged.slice(0, -1).sort(),
      `seed ${seed}`,
    );
    const edits = Object.assign({}, ...records.map((record) => record.edits));
    const entries = lines.filter(Boolean).map((line) => JSON.parse(line));
    const applied = entries
      .filter(({ operation }) => operation.type === "apply")
      .map(({ operation }) => operation.changesetId);
    assert.ok(applied.length >= WORKERS, `seed ${seed}: only ${applied.length} applies landed`);
    for (const changesetId of records.flatMap((record) => record.applied))
      assert.ok(applied.includes(changesetId), `seed ${seed}`);
    assert.deepEqual(repo.files(), replay(entries, edits), `seed ${seed}`);
    assert.deepEqual((await repo.db.audit()).findings, []);
    await repo.db.close();
  }
});
