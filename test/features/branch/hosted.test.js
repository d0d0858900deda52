// Branches that also live on a host, where other people add to them.
import assert from "node:assert/strict";
import { follow } from "../../support/hooks.js";
import { CURRENT_GIT } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { landWith, team } from "../../support/team.js";
import { refusal } from "../../support/world.js";

async function withTheirBranch(world) {
  const { repo, colleague } = await team(world);
  colleague.git("switch", "--quiet", "--create", "topic");
  const addToTopic = (files) => {
    const commit = colleague.commit(files);
    colleague.git("push", "--quiet", "origin", "topic");
    repo.git("fetch", "--quiet");
    return commit;
  };
  return { repo, addToTopic };
}

test("work for a branch that has only been fetched builds on it, and can be pushed", async (world) => {
  const { repo, addToTopic } = await withTheirBranch(world);
  const theirs = addToTopic({ theirs: "theirs\n" });
  const { hint } = await refusal("E_USAGE", repo.view({ branch: "origin/topic", write: ["src"] }));
  assert.match(hint, /`--branch[ =]topic`/);
  const workspace = (await repo.view({ branch: "topic", write: ["."] })).write({ mine: "mine\n" });
  assert.deepEqual([workspace.read("theirs"), workspace.view.baseBranch], ["theirs\n", "topic"]);
  const landed = await repo.db.apply({ workspace: workspace.dir });
  assert.equal(repo.git("rev-parse", "topic^"), theirs);
  follow(repo, landed.hint, "git push");
  await repo.db.verifyLedger({ deep: true });
});

test("a view of a branch that is behind the host's says so, and the hint catches up", async (world) => {
  const { repo, addToTopic } = await withTheirBranch(world);
  repo.git("branch", "topic");
  const viewOfTopic = async () => (await repo.view({ branch: "topic", read: ["src"] })).view;
  for (const standsOn of ["main", "topic"]) {
    repo.git("switch", "--quiet", standsOn);
    const suggestion = addToTopic({ [standsOn]: "suggested\n" });
    const [warning] = (await viewOfTopic()).warnings;
    assert.match(warning.message, /behind origin\/topic/);
    follow(repo, warning.hint, "git ");
    const { baseCommit, warnings } = await viewOfTopic();
    assert.deepEqual([baseCommit, warnings], [suggestion, []]);
  }
});

async function emptyMergesAreDropped(world) {
  const { repo, colleague } = await team(world);
  const ways = [
    ["-c", "pull.ff=false", "pull", "--no-rebase"],
    ["-c", "merge.ff=false", "merge", "origin/main"],
  ];
  for (const way of ways) {
    const commit = colleague.publish({ theirs: `${way}\n` });
    repo.git("fetch", "--quiet");
    repo.git(...way, "--no-edit");
    assert.deepEqual(
      [repo.git("rev-parse", "main", "refs/awbs/trusted"), repo.git("status", "--porcelain")],
      [`${commit}\n${commit}`, ""],
    );
  }
  const tip = repo.git("rev-parse", "main");
  repo.git("switch", "--quiet", "--create", "mine");
  repo.commit({ mine: "mine\n" });
  repo.git("switch", "--quiet", "main");
  follow(repo, repo.run("git", ["merge", "--no-ff", "--no-edit", "mine"]).stderr, "git merge");
  assert.equal(repo.git("rev-parse", "main"), tip);
}

test(
  "a pull or a merge that is set to make a merge commit moves the branch forward all the same",
  emptyMergesAreDropped,
);
test.needs("a current Git", CURRENT_GIT, "a current Git makes no merge commit there either", (world) => {
  world.usePrograms(CURRENT_GIT);
  return emptyMergesAreDropped(world);
});

test("a pruned branch leaves no settings behind", async (world) => {
  const { repo, colleague } = await team(world);
  follow(repo, (await landWith(repo, { label: "fix" }, { mine: "mine\n" })).hint, "git push");
  colleague.publish({ mine: "mine\n" });
  repo.git("pull", "--quiet");
  assert.equal(repo.ok("view", "prune", "--branches").branches[0].deleted, true);
  assert.doesNotMatch(repo.git("config", "--local", "--list"), /awbs\/fix/);
});

test("a run that landed in its second round does not point back at its first", async (world) => {
  const { repo } = await team(world);
  const run = (...words) => repo.json("run", ...words);
  run("--no-sandbox", "--write", "src", "--label", "fix", "--", "sh", "-c", "echo 1 >src/new; exit 1");
  run("--resume", "fix", "--apply", "--", "sh", "-c", "echo 2 >>src/new");
  assert.equal(repo.git("show", "awbs/fix:src/new"), "1\n2");
  const { error } = run("--resume", "fix", "--", "true");
  assert.match(error.message, /no longer kept/);
  assert.doesNotMatch(error.hint, /--from/);
});

test("--from goes on where a changeset landed, until upstream has merged it", async (world) => {
  const { repo, colleague } = await team(world);
  const { changesetId, commit } = await landWith(
    repo,
    { label: "fix" },
    { mine: "1\n" },
    { branch: "topic" },
  );
  const startOf = async (label) => {
    const { branch, baseCommit } = (await repo.view({ from: changesetId, label })).view;
    return [branch, baseCommit];
  };
  assert.deepEqual(await startOf("second"), ["topic", commit]);
  const squashed = colleague.publish({ mine: "1\n" });
  repo.git("fetch", "--quiet");
  assert.deepEqual(await startOf("third"), ["awbs/third", squashed]);
});

test("a grant warns of what a fetch has brought to the granted paths", async (world) => {
  const { repo, colleague } = await team(world);
  const workspace = await repo.view({ write: ["src"] });
  colleague.publish({ "lib/c.txt": "theirs\n" });
  repo.git("fetch", "--quiet");
  const { warnings } = repo.ok("view", "grant", "--workspace", workspace.dir, "--write", "lib");
  assert.match(warnings[0].message, /Others have changed lib/);
});

test("a refused pull that would rebase names the ways on, as one that would merge does", async (world) => {
  const { repo, colleague } = await team(world, {});
  await repo.land({ mine: "mine\n" });
  colleague.publish({ theirs: "theirs\n" });
  const { stderr } = repo.run("git", ["pull", "--rebase"]);
  assert.match(stderr, /--follow origin\/main/);
  follow(repo, stderr, "git awbs adopt");
  assert.equal(repo.read("theirs"), "theirs\n");
});

test("a run that is resumed after its branch was merged says so", async (world) => {
  const { repo, colleague } = await team(world);
  repo.ok("run", "--no-sandbox", "--write", ".", "--label", "fix", "--keep", "--apply", "--", "touch", "new");
  colleague.publish({ new: "" });
  repo.git("fetch", "--quiet");
  const { warnings } = repo.ok("run", "--resume", "fix", "--", "true");
  assert.match(warnings.map(({ message }) => message).join(), /already merged branch awbs\/fix/);
});
