import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

test("each change keeps the rest of the policy, also when two are made at once", async (world) => {
  const { db } = await world.database();
  const start = (await db.showPolicy()).policy;
  await Promise.all([
    db.setPolicy({ hidden: ["*.pem"], defaultMode: "review" }),
    db.setPolicy({ hidden: ["./lib/"], readOnly: ["/docs"] }),
  ]);
  const { policy } = await db.showPolicy();
  assert.deepEqual(
    { ...policy, hidden: policy.hidden.toSorted() },
    { ...start, hidden: ["*.pem", "/lib/"], readOnly: ["/docs"], defaultMode: "review" },
  );
  assert.equal((await db.setPolicy({ readOnly: ["/docs"] })).entryHash, null);
  const result = await db.setPolicy({ removeHidden: ["./lib/"], clear: ["read-only"], readOnly: ["x"] });
  assert.deepEqual([result.policy.hidden, result.policy.readOnly], [["*.pem"], ["x"]]);
  await refusal("E_NOT_FOUND", db.setPolicy({ removeHidden: ["typo"] }));
  await db.setPolicy({ clear: ["hidden"], dryRun: true });
  assert.deepEqual((await db.showPolicy()).policy, result.policy);
  await db.verifyLedger({ deep: true });
});

test("the policy binds new views, and the writes of those already open", async (world) => {
  const repo = await world.database();
  const earlier = (await repo.view({ write: ["docs"] })).write({ "docs/guide.md": "changed" });
  await repo.db.setPolicy({ hidden: ["./lib/"], readOnly: ["/docs"] });
  await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: earlier.dir }));
  assert.equal((await repo.view({ read: ["."] })).has("lib"), false);
  repo.write({ "docs/guide.md": "by a person" });
  assert.ok((await repo.db.commit({ message: "Mine", all: true })).commit);
});

test("presets come from flags or from a file, with paths from the top", async (world) => {
  const repo = await world.database();
  const template = readFileSync(join(PROJECT, "templates/policy.json"), "utf8");
  const files = world
    .place()
    .write({ "policy.json": `\ufeff${template.replaceAll("\n", "\r\n")}`, bad: '{"hiden":[]}' });
  const { policy } = repo.ok("policy", "set", "--from", files.path("policy.json"), "--guard-all-branches");
  assert.deepEqual(policy, { ...JSON.parse(template), protectedBranch: "main", guardAllBranches: true });
  const flags = ["--preset", "here", "--write", "./", "--read", "..", "--remove-preset", "fix"];
  repo.at("src").ok("policy", "set", ...flags, "--no-guard-all-branches");
  const { presets, guardAllBranches } = repo.ok("policy", "show").policy;
  assert.deepEqual(
    [presets.here, presets.fix, guardAllBranches],
    [{ read: ["."], write: ["src"] }, undefined, false],
  );
  for (const options of [
    { hide: ["x"] },
    { preset: "x" },
    { preset: "x", ttl: "soon" },
    { from: files.path("bad") },
  ])
    await refusal("E_USAGE", repo.db.setPolicy(options));
});

test("another protected branch is made, and follows from then on", async (world) => {
  const repo = await world.database();
  const start = repo.git("rev-parse", "main");
  for (const protectedBranch of ["a b", "-x", "HEAD", "refs/heads/x", "a..b", "main/next"])
    await refusal("E_USAGE", repo.db.setPolicy({ protectedBranch }));
  assert.match(repo.awbs("policy", "set", "--protected-branch", "trunk").stdout, /git switch trunk/);
  repo.git("switch", "--quiet", "trunk");
  const { commit, checkout } = await repo.land({ "src/a.txt": "x" });
  assert.deepEqual([checkout, repo.git("rev-parse", "trunk", "main")], ["updated", `${commit}\n${start}`]);
});
