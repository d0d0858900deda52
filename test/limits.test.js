import assert from "node:assert/strict";
import { test } from "./support/suite.js";
import { refusal, SAMPLE } from "./support/world.js";

const many = (length) => Array.from({ length }, (_, index) => `item${index}`);

test("options past their limits are refused, and change nothing", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  const { dir: workspace } = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  for (const call of [
    () => db.createView({ write: many(100_001) }),
    () => db.createView({ write: ["x".repeat(4097)] }),
    () => db.createView({ write: ["src"], hide: many(1001) }),
    () => db.apply({ workspace, message: "x".repeat(262_145) }),
    () => db.apply({ workspace, operationId: "x".repeat(257) }),
    () => db.collect({ workspace, meta: Object.fromEntries(many(65).map((key) => [key, ""])) }),
    () => db.setSummary({ path: "src", text: "x".repeat(65_537) }),
    () => db.query({ terms: many(33) }),
  ]) {
    await refusal("E_LIMIT", call());
  }
  assert.equal((await db.status()).entries, 2);
});

test("a changeset whose few trees spell a billion files is refused within a small heap", async (world) => {
  const repo = await world.database();
  const { changesetId, commit } = await repo.db.collect({
    workspace: (await repo.view({ write: ["."] })).dir,
  });
  let entry = `100644 blob ${repo.git("rev-parse", "HEAD:README.md")}`;
  for (let depth = 0; depth < 3; depth++) {
    const input = many(1000)
      .map((name) => `${entry}\t${name}\n`)
      .join("");
    entry = `040000 tree ${repo.run("git", ["mktree"], { input }).stdout.trim()}`;
  }
  const bomb = repo.git(
    "commit-tree",
    entry.slice(-40),
    "-p",
    "HEAD",
    "-m",
    repo.git("log", "-1", "--format=%B", commit),
  );
  repo.rawGit("update-ref", `refs/awbs/changesets/${changesetId}`, bomb);
  const { stdout } = repo.run("git-awbs", ["apply", changesetId, "--json"], {
    env: { NODE_OPTIONS: "--max-old-space-size=256" },
  });
  assert.equal(JSON.parse(stdout).error.code, "E_LIMIT");
  assert.deepEqual(repo.files(), SAMPLE);
});
