// A sample of the races with the user's own Git commands, at the steps that matter most. `npm run soak` tries more.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gitWrapper } from "../support/crash.js";
import { CURRENT_GIT, which } from "../support/programs.js";
import { test } from "../support/suite.js";
import { team } from "../support/team.js";
import { CAN_INJECT } from "./inject.js";
import { trial } from "./trial.js";

// A command, the user's command, which of the two is paused, and where, as shares of its steps.
for (const [name, race, paused, shares] of [
  // Before Git has locked the index, while it holds the lock, and before it has moved HEAD.
  ["apply", "git switch away", "git", [0.1, 0.4, 0.8]],
  ["apply", "git switch away", "ours", [0.75, 0.9]],
  ["apply on a branch", "git switch away", "git", [0.1]],
  ["apply", "git switch back", "git", [0.1, 0.8]],
  ["sync while following", "git switch back", "ours", [0.9]],
  // The stash has read HEAD by then.
  ["apply", "git stash", "git", [0.1, 0.8]],
  // Its reset has read the index, and not yet locked it.
  ["run while following", "git stash", "git", [0.75]],
  ["apply --merge", "git stash", "ours", [0.93]],
  ["apply", "git rebase", "git", [0.5]],
  ["apply on a branch", "git rebase of that branch", "ours", [0.6]],
  ["apply through the queue", "git gc", "ours", [0.5]],
  // The content has been stored by then, and is on no ref.
  ["apply", "git lfs prune", "ours", [0.2, 0.6]],
  ["changeset collect", "git lfs prune", "ours", [0.7]],
]) {
  test.needs(
    "a C compiler and git-lfs",
    CAN_INJECT && which("git-lfs"),
    `${name} and ${race} do each other no harm while ${paused === "ours" ? "ours" : "Git"} is paused`,
    async () => {
      const { steps } = await trial(name, "files", { race, paused });
      const attempt = (share) => trial(name, "files", { race, paused, at: Math.round(steps * share) });
      for (const { fired } of await Promise.all(shares.map(attempt))) assert.ok(fired);
    },
  );
}

/** Runs a command of ours with a Git that first runs the shell's `script` when its arguments hold `words`. */
const withGit = (repo, words, script, args) =>
  repo.run("git-awbs", args, {
    env: { PATH: `${gitWrapper(repo.world, words, script)}:${repo.world.env.PATH}` },
  });

test("Ctrl-C during a checkout leaves no lock in the way of the user's Git", async (world) => {
  const repo = await world.database();
  const { dir } = (await repo.view({ write: ["src"] })).write({
    "src/a.txt": null,
    "src/link": { link: "b.txt" },
  });
  const seen = world.freshPath("seen");
  const interrupt = `ls ${repo.path(".git")} > ${seen}; kill -INT $PPID; sleep 0.2; exit 1`;
  assert.equal(withGit(repo, "read-tree -m -u", interrupt, ["apply", "--workspace", dir]).signal, "SIGINT");
  assert.match(readFileSync(seen, "utf8"), /^index\.lock$/m);
  assert.ok(!repo.has(".git/index.lock"));
  assert.equal(repo.ok("db", "checkout").checkout, "updated");
});

test("sync takes the host's branch though a `git fetch` takes it at the same time", async (world) => {
  const { repo, colleague } = await team(world);
  const commit = colleague.publish({ theirs: "new\n" });
  const fetch = `PATH=\${PATH#*:} git -C ${repo.dir} fetch --quiet </dev/null`;
  const { status, stderr } = withGit(repo, "--no-write-fetch-head", fetch, ["sync"]);
  assert.equal(status, 0, stderr);
  assert.equal(repo.git("rev-parse", "main", "origin/main"), `${commit}\n${commit}`);
});

/** The user is on `feature`, and an agent's work lands there from within `hook`, once `condition` holds in the shell. */
async function overtaken(world, hook, condition = "true") {
  const repo = world.repository();
  const [workspace, once] = [world.freshPath("ws"), world.freshPath("once")];
  const land = `! ${condition} || ! mkdir ${once} 2>/dev/null || git-awbs apply --workspace ${workspace} >&2`;
  await world.initialise(
    repo.write({
      [`.git/hooks/${hook}`]: { executable: `#!/bin/sh\n[ ! -e ${workspace}/src/new ] || ${land}\n` },
    }),
  );
  repo.git("switch", "--quiet", "--create", "feature");
  repo.commit({ mine: "mine\n" });
  (await repo.view({ out: workspace, write: ["src"], branch: "feature" })).write({ "src/new": "landed\n" });
  return repo;
}

for (const [git, programs] of [
  ["the oldest Git", undefined],
  ["a current Git", CURRENT_GIT],
]) {
  const withEachGit = (name, body) =>
    test.needs("a current Git", CURRENT_GIT, `${name}, on ${git}`, (world) => {
      if (programs) world.usePrograms(programs);
      return body(world);
    });

  withEachGit("a stash that a landing overtakes leaves the landing on its branch", async (world) => {
    const repo = await overtaken(world, "post-index-change", "grep -q reset /proc/$PPID/cmdline");
    const { stderr } = repo.write({ "README.md": "mine\n" }).run("git", ["stash"]);
    assert.deepEqual(
      [repo.git("show", "feature:src/new"), repo.git("status", "--porcelain")],
      ["landed", ""],
      stderr,
    );
    repo.git("stash", "pop");
    assert.equal(repo.read("README.md"), "mine\n");
  });

  withEachGit(
    "a rebase that a landing overtakes goes through, and the landing waits to be merged",
    async (world) => {
      const repo = await overtaken(world, "pre-rebase");
      repo.git("rebase", "--force-rebase", "--signoff", "main");
      const [{ hint }] = (await repo.db.audit()).findings;
      repo.git("merge", "--no-edit", /`git merge (\w+)`/.exec(hint)[1]);
      assert.deepEqual([repo.read("src/new"), repo.git("status", "--porcelain")], ["landed\n", ""]);
    },
  );
}
