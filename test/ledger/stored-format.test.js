// Each fixture was written by the release that brought its format, and is never made again. Its key signs nothing else.
// scripts/write-format-fixture.js writes the one for a new format.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";

const TYPES_OF_FORMAT = { 1: 18, 2: 20 };

async function opensAndExtends(world, format) {
  const fixture = (name) => join(PROJECT, `test/fixtures/format-${format}`, name);
  const { chainId, entries, entryHash, tree } = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));
  const key = readFileSync(fixture("key.json"), "utf8");
  const repo = world.place(world.freshPath("repo"));
  world.place().git("clone", "--quiet", "--branch=main", fixture("repository.bundle"), repo.dir);
  repo.git("fetch", "--quiet", "origin", "refs/awbs/*:refs/awbs/*", "refs/notes/*:refs/notes/*");
  world.place(world.home).write({ [`keys/${chainId}/${JSON.parse(key).publicKey}.json`]: key });
  const db = (repo.db = await repo.open());

  const verified = await db.verifyLedger({ trust: chainId, deep: true });
  assert.deepEqual(
    [verified.entries, verified.entryHash, repo.git("rev-parse", "HEAD^{tree}")],
    [entries, entryHash, tree],
  );
  const types = new Set((await db.log({ limit: entries })).entries.map(({ type }) => type));
  assert.equal(types.size, TYPES_OF_FORMAT[format]);
  await db.installHooks();
  assert.deepEqual((await db.audit()).findings, []);
  assert.deepEqual(
    (await db.query({ terms: ["贾府"] })).entries.map(({ path }) => path),
    ["src/红楼梦.md"],
  );
  assert.equal((await db.listTasks({ all: true })).tasks[0].goal, "Write the guide");
  assert.deepEqual((await db.showPolicy()).policy.hidden, ["*.pem"]);

  const pending = (await db.listChangesets()).changesets.find(({ message }) => message === "Pending");
  await db.apply({ changesetId: pending.changesetId });
  await repo.land({ "src/a.txt": "extended\n" });
  assert.deepEqual([repo.read("docs/guide.md"), repo.read("src/a.txt")], ["pending\n", "extended\n"]);
  assert.equal((await db.verifyLedger({ deep: true })).entries, entries + 3);
}

for (const format of Object.keys(TYPES_OF_FORMAT))
  test(`a database in format ${format}, with every type of entry, opens, verifies and can be extended`, (world) =>
    opensAndExtends(world, format));
