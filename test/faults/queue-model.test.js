// Random changesets go through the queue from several processes, some of which are killed and started again.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { addCheck, BUILD, propose } from "../support/checks.js";
import { seeded, seeds } from "../support/random.js";
import { sandboxTest } from "../support/running.js";

/** Each kind gives the files of its changesets, and how many of them must land. */
const KINDS = {
  good: (name) => ({ files: [{ [name]: "good\n" }], landing: 1 }),
  bad: (name) => ({ files: [{ [name]: "BAD\n" }], landing: 0 }),
  conflicting: (name) => ({ files: [{ [name]: "one\n" }, { [name]: "other\n" }], landing: 1 }),
  mergeable: (name) => ({
    files: [{ [`${name}.txt`]: "top\n2\n3\n4\n5\n" }, { [`${name}.txt`]: "1\n2\n3\n4\nbottom\n" }],
    landing: 2,
  }),
  breaking: (name) => ({ files: [{ [`${name}.def`]: "\n" }, { [name]: `use ${name}\n` }], landing: 1 }),
};

/** What the check decides, worked out without it. */
function passes(repo, commit) {
  const lines = repo.git("grep", "-h", "", commit).split("\n");
  return (
    !lines.includes("BAD") &&
    lines.every((line) => !line.startsWith("use ") || lines.includes(`def ${line.slice(4)}`))
  );
}

for (const seed of seeds(2)) {
  sandboxTest(
    `the trusted commit always passes, and every good changeset lands once (seed ${seed})`,
    async (world) => {
      const random = seeded(seed);
      const kinds = [...Object.keys(KINDS), ...random.times(3, () => random.pick(Object.keys(KINDS)))];
      const groups = kinds.map((kind, index) => ({
        kind,
        name: `g${index}`,
        ...KINDS[kind](`g${index}`),
        ids: [],
      }));
      const repo = await world.database(
        Object.fromEntries(
          groups.flatMap(({ name }) => [
            [`${name}.def`, `def ${name}\n`],
            [`${name}.txt`, "1\n2\n3\n4\n5\n"],
          ]),
        ),
      );
      await addCheck(repo, BUILD);
      const callers = Array.from({ length: 4 }, () => []);
      for (const { files, ids } of groups) {
        for (const edits of files) {
          ids.push(await propose(repo, edits));
          const own = random.pick(callers);
          own.splice(random.below(own.length + 1), 0, ids.at(-1));
        }
      }

      const answers = new Map();
      const call = async (ids, lifetimes) => {
        for (const lifetime of [...lifetimes, undefined]) {
          const child = repo.start("git-awbs", ["apply", "--merge", "--json", ...ids, ids[0]]);
          if (lifetime)
            void sleep(lifetime).then(
              () =>
                child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGKILL"),
            );
          const { signal, stdout, stderr } = await child.ended;
          if (signal) continue;
          assert.ok(JSON.parse(stdout).results, stdout + stderr);
          return JSON.parse(stdout).results.forEach((result) => answers.set(result.changesetId, result));
        }
      };
      const lifetimes = () => (random.chance(0.7) ? random.times(2, () => 200 + random.below(2000)) : []);
      await Promise.all(callers.filter((ids) => ids.length > 0).map((ids) => call(ids, lifetimes())));

      const applies = (await repo.db.log({ limit: 1000 })).entries.filter(({ type }) => type === "apply");
      for (const { kind, ids, landing } of groups) {
        const results = ids.map((id) => answers.get(id));
        assert.equal(results.filter(({ ok }) => ok).length, landing, JSON.stringify({ kind, results }));
        for (const { changesetId, ok, commit, error } of results) {
          assert.deepEqual(
            applies.filter((entry) => entry.changesetId === changesetId).map((entry) => entry.commit),
            ok ? [commit] : [],
          );
          if (ok) continue;
          assert.deepEqual(
            [error.code, error.details.trustedFails ?? false],
            [kind === "conflicting" ? "E_CONFLICT" : "E_CHECK_FAILED", false],
          );
          assert.equal((await repo.db.inspectChangeset({ changesetId })).state, "pending");
        }
      }
      // Verification refuses a ledger that ends inside a batch, so these are all the commits that were ever trusted.
      for (const { sequence, commit } of applies) {
        const { operation } = (await repo.db.inspectLedger({ entry: `${sequence}` })).entry;
        assert.ok(operation.batchTree || passes(repo, commit), `entry ${sequence}`);
      }
      await repo.db.verifyLedger({ deep: true });
      assert.deepEqual((await repo.db.status()).queue, []);
    },
  );
}
