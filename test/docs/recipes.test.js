// Runs the shell blocks of docs/recipes.md word for word, and compiles the example of docs/library.md.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, which } from "../support/programs.js";
import { blocksOf, follow, useAgent } from "../support/recipes.js";
import { test } from "../support/suite.js";
import { cloned } from "../support/team.js";

test.needs("bwrap", which("bwrap"), "parallel agents land what passes, and keep the rest", async (world) => {
  useAgent(world, 'set -- $1; echo mended > "$5/state"');
  const passesIf = (state) => ({ executable: `#!/bin/sh\ngrep -q ${state} "$(dirname "$0")/state"\n` });
  const repo = await world.database({
    "packages/global.d.ts": "",
    "packages/api/test.sh": passesIf("mended"),
    "packages/cli/test.sh": passesIf("mended"),
    "packages/web/test.sh": passesIf("never"),
  });
  const output = blocksOf("Parallel coding agents")
    .map((block) => follow(repo, block))
    .join("");
  assert.doesNotMatch(output, /global/);
  const states = ["api", "cli", "web"].map((name) => repo.trusted(`packages/${name}/state`));
  assert.deepEqual(states, ["mended\n", "mended\n", ""], output);
  assert.deepEqual(
    (await repo.db.listChangesets()).changesets.map(({ message }) => message),
    ["Mend packages/web/"],
  );
});

test.needs("bwrap", which("bwrap"), "of three attempts, the best lands", async (world) => {
  useAgent(world, 'echo "$1" > src/a.txt');
  const repo = await world.database();
  const [attempt, choose] = blocksOf("Three attempts at one task");
  follow(repo, attempt);
  const { changesets } = await repo.db.listChangesets();
  const [SECOND, BEST, THIRD] = [1, 2, 3].map(
    (at) => changesets.find(({ label }) => label === `attempt-${at}`).changesetId,
  );
  assert.match(follow(repo, choose, { BEST, SECOND, THIRD }), /^-.*attempt 2\)\n\+.*attempt 1\)$/m);
  assert.equal(repo.read("src/a.txt"), "Speed up the parser (attempt 2)\n");
  assert.deepEqual((await repo.db.listChangesets()).changesets, []);
});

test.needs("bwrap", which("bwrap"), "the writing pipeline puts each draft in its place", async (world) => {
  useAgent(world, 'set -- $1; grep "$3" "$5" > "$7"');
  const outline = "01 Arrival\n02 Storm\n03 Return\n";
  const repo = await world.database({ "outline.md": outline });
  repo.ok("policy", "set", "--preset", "dev", "--read", ".", "--default-preset", "dev");
  for (const block of blocksOf("A writing pipeline")) follow(repo, block);
  assert.deepEqual(repo.files(), {
    "outline.md": outline,
    "book/01.md": "01 Arrival\n",
    "book/02.md": "02 Storm\n",
    "book/03.md": "03 Return\n",
  });
  const [{ taskId }] = (await repo.db.listTasks({ all: true })).tasks;
  assert.deepEqual(
    (await repo.db.showTask({ taskId })).steps.map(({ status }) => status),
    ["landed", "landed", "landed"],
  );
});

test("a team shares one chain through a remote", async (world) => {
  const owner = await world.database({ "README.md": "readme\n" });
  const REMOTE = world.freshPath("shared.git");
  // The remote's HEAD names a branch that it never gets, so the colleague's clone starts with no files.
  owner.git("init", "--quiet", "--bare", "--initial-branch=other", REMOTE);
  const laptop = world.place(world.freshPath("laptop")).write({ ".profile": "" });
  const AWBS_HOME = laptop.path("keys");
  const [publish, enter, admit, work, catchUp, ...rest] = blocksOf("A team with a shared remote");
  assert.deepEqual(rest, []);
  assert.ok(follow(owner, publish, { REMOTE }).includes(owner.chainId));
  const joined = follow(laptop, enter, { REMOTE, AWBS_HOME, CHAIN_ID: owner.chainId });
  follow(owner, admit, { PUBLIC_KEY: /key add ([0-9a-f]{64})/.exec(joined)[1] });
  follow(laptop.at("project"), work, { AWBS_HOME });
  follow(owner, catchUp);
  assert.equal(owner.read("notes/plan.md"), "Ship on Friday\n");
  assert.equal(laptop.read("project/notes/plan.md"), "Ship on Friday\n");
  assert.equal(laptop.at("project").git("status", "--short", "--branch"), "## main...origin/main");
});

test("the library's example compiles in a strict project of its own", (world) => {
  const [, example] = /^```ts\n([^]*?)^```$/m.exec(readFileSync(join(PROJECT, "docs/library.md"), "utf8"));
  const app = world.place(world.freshPath("app")).write({
    "node_modules/.keep": "",
    "main.mts": `declare const repoPath: string, runAgent: (directory: string) => Promise<void>;
      ${example}
      // @ts-expect-error A dry run makes no workspace.
      runAgent((await db.createView({ write: ["src"], dryRun: true })).workspace);`,
  });
  symlinkSync(PROJECT, app.path("node_modules/git-awbs"));
  const compiler = join(PROJECT, "node_modules/typescript/bin/tsc");
  const { status, stdout } = app.run(process.execPath, [
    compiler,
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "main.mts",
  ]);
  assert.equal(status, 0, stdout);
});

test.needs("bwrap", which("bwrap"), "a team that works by pull request", async (world) => {
  useAgent(world, 'echo "$1" >> src/a.txt');
  const host = world.repository();
  const repo = cloned(world, host.dir);
  const [start, first, second, after, ...rest] = blocksOf("A team that works by pull request");
  for (const block of [start, first, second]) follow(repo, block);
  host.git("merge", "--quiet", "--squash", "awbs/parser");
  host.git("commit", "--quiet", "-m", "Fix the parser (#1)");
  assert.match(follow(repo, after), /holds changesets \w+ \w+\n[^]*Deleted branch awbs\/parser/);
  assert.deepEqual([repo.trusted("src/a.txt"), rest], ["a\nFix the parser\nAdd a test\n", []]);
});
