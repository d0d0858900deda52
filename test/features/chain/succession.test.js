import assert from "node:assert/strict";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gitWrapper, killAtGit } from "../../support/crash.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const loseKey = (world) => rmSync(join(world.home, "keys"), { recursive: true });

test("a successor carries the state over, and other clones must pin it anew", async (world) => {
  const repo = await world.database();
  const { db } = repo;
  await db.setPolicy({ hidden: ["*.pem"] });
  const landed = await repo.land({ "lib/c.txt": "before" });
  const workspace = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "after" });
  const clone = world.place(world.freshPath("clone"));
  repo.git("clone", "--quiet", "--mirror", ".", clone.dir);
  const other = await clone.open({ home: world.freshPath("home") });
  await other.verifyLedger({ trust: repo.chainId });
  const oldHead = repo.git("rev-parse", "refs/awbs/ledger");
  await refusal("E_USAGE", db.bootstrap({ succeed: true }));

  loseKey(world);
  repo.commit({ slipped: "in" });
  const { chainId, predecessor, trustedCommit } = repo.ok("ledger", "bootstrap", "--succeed");
  assert.deepEqual([predecessor, trustedCommit], [repo.chainId, landed.commit]);
  assert.equal(repo.git("rev-parse", "refs/awbs/ledger^"), oldHead);
  assert.equal((await db.bootstrap({ succeed: true })).created, false);
  assert.deepEqual((await db.showPolicy()).policy.hidden, ["*.pem"]);
  assert.ok((await db.apply({ workspace: workspace.dir })).commit);
  assert.ok((await db.revert({ changesetId: landed.changesetId })).commit);
  const { earlierChain } = await db.log({ path: "lib" });
  assert.equal((await db.log({ path: "lib", chain: earlierChain })).entries[0].commit, landed.commit);

  clone.git("fetch", "--quiet");
  await refusal("E_UNKNOWN_CHAIN", other.status());
  assert.equal((await other.verifyLedger({ trust: chainId, deep: true })).entries, 3);
});

test("killed before its commit point, a succession leaves the old chain; after it, the new", async (world) => {
  const repo = await world.database(undefined, { config: { "core.sharedRepository": "group" } });
  const pins = join(world.home, "pins");
  loseKey(world);
  // In a shared repository Git stores the objects, after the pin has been told of the successor.
  assert.ok(killAtGit(repo, "unpack-objects", ["ledger", "bootstrap", "--succeed"]));
  assert.equal((await repo.db.status()).chainId, repo.chainId);

  // The pin as it was at that step, put back after the commit point, is what a kill just then leaves.
  const saved = world.freshPath("pins");
  world.usePrograms(gitWrapper(world, "unpack-objects", `cp -R ${pins} ${saved}`));
  const { chainId } = await (await repo.open()).bootstrap({ succeed: true });
  assert.equal(readdirSync(saved).length, 1);
  cpSync(saved, pins, { recursive: true });
  assert.equal((await repo.db.status()).chainId, chainId);
  assert.ok((await repo.land({ x: "x" })).commit);
});
