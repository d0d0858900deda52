import assert from "node:assert/strict";
import { propose } from "../../support/checks.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const lines = (first = "1", last = "9") => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

test("eight agents that may write everything all land with --merge", async (world) => {
  const repo = await world.database();
  const agents = Array.from({ length: 8 }, (_, index) => `agent-${index}.txt`);
  const workspaces = await Promise.all(
    agents.map(async (name) => (await repo.view({ write: ["."] })).write({ [name]: name })),
  );
  const ended = await Promise.all(
    workspaces.map(({ dir }) => repo.start("git", ["awbs", "apply", "--workspace", dir, "--merge"]).ended),
  );
  assert.deepEqual(
    ended.map(({ status, stderr }) => status + stderr),
    agents.map(() => "0"),
  );
  assert.deepEqual(
    agents.map((name) => repo.trusted(name)),
    agents,
  );
  await repo.db.verifyLedger({ deep: true });
});

test("a conflict offers the merge only if it is clean, and previews show what the merge lands", async (world) => {
  const repo = await world.database({ "f.txt": lines() });
  const [bottom, clash] = [
    await propose(repo, { "f.txt": lines("1", "bottom") }),
    await propose(repo, { "f.txt": lines("other") }),
  ];
  await repo.land({ "f.txt": lines("top") });
  const { hint } = await refusal("E_CONFLICT", repo.db.apply({ changesetId: bottom }));
  for (const merge of [false, true])
    assert.doesNotMatch(
      (await refusal("E_CONFLICT", repo.db.apply({ changesetId: clash, merge }))).hint,
      /apply \w+ --merge/,
    );

  const objects = repo.git("count-objects", "-v");
  const preview = await repo.db.apply({ changesetId: bottom, merge: true, dryRun: true });
  assert.equal(repo.git("count-objects", "-v"), objects);
  const { diff } = await repo.db.diffChangeset({ changesetId: bottom, landing: true });
  const landed = repo.ok(.../`git awbs (.*?)`/.exec(hint)[1].split(" "));
  assert.deepEqual(
    [landed.merged, landed.changes, repo.read("f.txt")],
    [true, preview.changes, lines("top", "bottom")],
  );
  assert.equal(diff.trimEnd(), repo.git("diff", "--full-index", "HEAD^", "HEAD"));
  const { proposed, changes } = (await repo.db.inspectLedger()).entry.operation;
  assert.notEqual(proposed[0].after.oid, changes[0].after.oid);

  // Another clone has neither the proposal nor this Git's merge.
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", "--no-local", repo.dir, clone.dir);
  clone.ok("join", "--trust", repo.chainId);
  clone.ok("ledger", "verify", "--deep");
});

test("merge isolation merges without being asked, as a default and in a batch", async (world) => {
  const repo = await world.database({ "f.txt": lines() });
  await repo.db.setPolicy({ defaultIsolation: "merge" });
  for (const content of [lines("top"), lines("1", "bottom"), lines("clash")])
    await propose(repo, { "f.txt": content }, { isolation: undefined });
  const { results } = repo.json("apply", "--all");
  assert.deepEqual(
    results.map(({ error }) => error?.code),
    [undefined, undefined, "E_CONFLICT"],
  );
  assert.equal(repo.read("f.txt"), lines("top", "bottom"));
  await repo.db.verifyLedger({ deep: true });
});

test("a merge follows a rename within the scope, and is refused where the rename leaves it", async (world) => {
  const repo = await world.database({
    "src/in.txt": lines(),
    "src/out.txt": lines("a", "z").replaceAll("\n", "x\n"),
  });
  const inside = await propose(repo, { "src/in.txt": lines("edited") }, { write: ["src"] });
  const outside = await propose(
    repo,
    { "src/out.txt": `${repo.read("src/out.txt")}more\n` },
    { write: ["src"] },
  );
  await repo.land({
    "src/in.txt": null,
    "src/moved.txt": lines(),
    "src/out.txt": null,
    "lib/out.txt": repo.read("src/out.txt"),
  });

  await repo.db.apply({ changesetId: inside, merge: true });
  assert.equal(repo.trusted("src/moved.txt"), lines("edited"));
  const { details } = await refusal(
    "E_SCOPE_VIOLATION",
    repo.db.apply({ changesetId: outside, merge: true }),
  );
  assert.deepEqual(
    details.violations.map(({ path }) => path),
    ["lib/out.txt"],
  );
  await repo.db.verifyLedger({ deep: true });
});

test("the trusted attributes and the user's drivers decide a merge, and conflict markers never land", async (world) => {
  const config = {
    "merge.join.driver": "cat %B >> %A",
    "merge.careless.driver": "git merge-file %A %O %B; true",
    "merge.script.driver": "./merge.sh %A",
  };
  const attributes = "joined merge=join\nmarked merge=careless\nscripted merge=script\n";
  const names = ["d/joined", "d/marked", "d/scripted", "d/plain"];
  const repo = await world.database(
    { "d/.gitattributes": attributes, ...Object.fromEntries(names.map((name) => [name, "base\n"])) },
    { config },
  );
  const ran = world.freshPath("ran");
  const [joined, ...refused] = [
    await propose(repo, { "d/joined": "agent\n" }),
    await propose(repo, { "d/marked": "agent\n" }),
    await propose(repo, { "d/scripted": "agent\n", "merge.sh": { executable: `#!/bin/sh\ntouch ${ran}\n` } }),
    await propose(repo, { "d/plain": "agent\n", "d/.gitattributes": `${attributes}plain merge=union\n` }),
  ];
  await repo.land(Object.fromEntries(names.map((name) => [name, "trusted\n"])));
  // The user's checkout does not count either.
  repo.write({ ".gitattributes": "plain merge=union\n" });

  for (const changesetId of refused) await refusal("E_CONFLICT", repo.db.apply({ changesetId, merge: true }));
  assert.equal(world.place().run("test", ["-e", ran]).status, 1);
  await repo.db.apply({ changesetId: joined, merge: true });
  assert.equal(repo.trusted("d/joined"), "trusted\nagent\n");
});
