// The user's own Git commands, while agents land.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findingCodes } from "../support/hooks.js";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

/** A shell command that tells the test when it runs, and waits to be let through. */
function gate(world) {
  const place = world.place(world.freshPath("gate")).write({ ".keep": "" });
  return {
    command: `touch ${place.path("reached")}; until [ -e ${place.path("open")} ]; do sleep 0.02; done`,
    async reached() {
      while (!place.has("reached")) await sleep(10);
    },
    open: () => place.write({ open: "" }),
  };
}

function addHook(repo, name, text) {
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${text}\n` });
  chmodSync(repo.path(".git/hooks", name), 0o755);
}

test("a landing waits for a `git switch` to the protected branch, hooks or not", async (world) => {
  const files = { ...SAMPLE, ".gitattributes": "README.md filter=slow\n" };
  const repo = await world.database(files, { initOptions: { noHooks: true } });
  repo.git("switch", "--quiet", "--create", "side");
  repo.commit({ "README.md": "side\n" });
  const workspace = (await repo.view({ write: ["src"] })).write({ "src/new.txt": "new\n" });
  const smudge = gate(world);
  const switching = repo.start("git", ["-c", `filter.slow.smudge=${smudge.command}; cat`, "switch", "main"]);
  await smudge.reached();
  const landing = repo.db.apply({ workspace: workspace.dir });
  while (repo.trusted("src/new.txt") === "") await sleep(10);
  smudge.open();
  await Promise.all([switching.ended, landing]);
  assert.equal(repo.git("status", "--porcelain"), "");
  assert.equal(repo.read("src/new.txt"), "new\n");
});

test("post-checkout finishes a switch that a landing overtook", async (world) => {
  const repo = await world.database();
  const seen = repo.git("rev-parse", "HEAD");
  repo.git("switch", "--quiet", "--detach");
  await repo.land({ "src/new.txt": "new\n" });
  // What a switch does last, having written the files of the commit that it read at its start.
  repo.git("symbolic-ref", "HEAD", "refs/heads/main");
  repo.write({ "README.md": "mine\n" }).git("hook", "run", "post-checkout", "--", seen, seen, "1");
  assert.equal(repo.git("status", "--porcelain"), " M README.md");
  assert.equal(repo.read("src/new.txt"), "new\n");
});

for (const flags of [[], ["-a"]]) {
  test(`${["commit", ...flags].join(" ")} lands though an agent lands another file while its hook runs`, async (world) => {
    const repo = world.repository();
    const linter = gate(world);
    addHook(repo, "pre-commit", linter.command);
    await world.initialise(repo);
    repo.write({ "README.md": "mine\n" });
    if (flags.length === 0) repo.git("add", "README.md");
    const committing = repo.start("git", ["awbs", "commit", ...flags, "-m", "Mine"]);
    await linter.reached();
    await repo.land({ "src/a.txt": "theirs\n", "src/new.txt": "new\n" });
    linter.open();
    const { status, stderr } = await committing.ended;
    assert.equal(status, 0, stderr);
    assert.equal(repo.git("show", "--format=", "--name-only", "main"), "README.md");
    assert.deepEqual([repo.read("src/a.txt"), repo.trusted("src/new.txt")], ["theirs\n", "new\n"]);
    assert.equal(repo.git("status", "--porcelain"), "");
  });
}

test("gc packs the refs though a landing moves them meanwhile", async (world) => {
  const repo = await world.database();
  const packing = gate(world);
  // Stops gc once it has read the refs, before our hook judges what it read.
  const hook = repo.read(".git/hooks/reference-transaction");
  const pause = `#!/bin/sh\n[ "$1" != prepared ] || { ${packing.command}; }\n`;
  repo.write({ ".git/hooks/reference-transaction": hook.replace("#!/bin/sh\n", () => pause) });
  const gc = repo.start("git", ["pack-refs", "--all"]);
  await packing.reached();
  repo.write({ "README.md": "mine\n" });
  await repo.db.commit({ all: true, noVerify: true, message: "Mine" });
  packing.open();
  const { status, stderr } = await gc.ended;
  assert.equal(status, 0, stderr);
  assert.deepEqual(await findingCodes(repo), []);
});

test("gc prunes a packed ref while another command holds packed-refs", async (world) => {
  const repo = await world.database();
  repo.git("pack-refs", "--all", "--no-prune");
  repo.write({ ".git/packed-refs.lock": "", ".git/packed-refs.new": repo.read(".git/packed-refs") });
  const input = `${repo.git("rev-parse", "main")} ${"0".repeat(40)} refs/heads/main\n`;
  assert.equal(repo.run(".git/hooks/reference-transaction", ["prepared"], { input }).status, 0);
  repo.write({ ".git/packed-refs.new": "" });
  assert.equal(repo.run(".git/hooks/reference-transaction", ["prepared"], { input }).status, 1);
});
