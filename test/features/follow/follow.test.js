import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { findingCodes, follow, rejected } from "../../support/hooks.js";
import { CURRENT_GIT } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { cloned, landWith, team } from "../../support/team.js";
import { refusal, SAMPLE } from "../../support/world.js";

const trustedOf = (repo) => repo.git("rev-parse", "refs/awbs/trusted");

async function pullsAreRecorded(world) {
  const { host, colleague, repo } = await team(world);
  const ways = [["pull"], ["pull", "--rebase"], ["pull", "--ff-only", "origin", "main"], ["awbs", "sync"]];
  for (const [round, way] of ways.entries()) {
    const commit = colleague.publish({ "lib/c.txt": `${round}\n` });
    repo.git(...way);
    assert.deepEqual(
      [trustedOf(repo), repo.git("rev-parse", "main"), repo.read("lib/c.txt")],
      [commit, commit, `${round}\n`],
    );
  }
  const fetched = colleague.publish({ "lib/c.txt": "fetched\n" });
  repo.git("fetch", "--quiet");
  assert.equal((await repo.view({ read: ["lib"] })).view.baseCommit, fetched);
  colleague.publish({ "lib/zebra.txt": "new\n" });
  assert.deepEqual((await repo.db.query({ terms: ["zebra"] })).entries, []);
  repo.git("pull", "--quiet");
  assert.equal((await repo.db.query({ terms: ["zebra"] })).entries[0].path, "lib/zebra.txt");
  const types = repo.ok("log", "lib/c.txt").entries.map(({ type }) => type);
  assert.deepEqual(types, Array(5).fill("upstream"));
  assert.equal(host.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
  await repo.db.verifyLedger({ deep: true });
  assert.deepEqual(await findingCodes(repo), []);
}

test("a pull, a sync and a new view each record what the host has merged", pullsAreRecorded);
test.needs("a current Git", CURRENT_GIT, "so they do with a current Git", (world) => {
  world.usePrograms(CURRENT_GIT);
  return pullsAreRecorded(world);
});

test("following starts from the host's branch, wherever the user stands", async (world) => {
  const upstream = world.repository();
  const repo = cloned(world, upstream.dir);
  repo.git("switch", "--quiet", "--create", "feature");
  repo.commit({ mine: "mine\n" });
  const newest = upstream.commit({ theirs: "theirs\n" });
  repo.git("fetch", "--quiet");
  assert.equal(repo.json("init", "--follow", "origin/absent").error.code, "E_NOT_FOUND");
  const { trustedCommit, protectedBranch, follow: source } = repo.ok("init", "--follow", "origin");
  assert.deepEqual([trustedCommit, protectedBranch, source], [newest, "main", "origin/main"]);
  assert.deepEqual(
    [repo.git("rev-parse", "main"), repo.git("branch", "--show-current")],
    [newest, "feature"],
  );

  const later = upstream.commit({ theirs: "later\n" });
  repo.git("fetch", "--quiet", "origin", "main:main");
  assert.equal(repo.git("rev-parse", "main"), later);
  repo.git("rebase", "--quiet", "main");
  rejected(repo, ["branch", "--force", "main", "feature"], /follows origin\/main/);
});

test("an empty merge of a commit that only the host can vouch for asks the host once", async (world) => {
  const { colleague, repo } = await team(world);
  const theirs = colleague.publish({ "lib/c.txt": "theirs\n" });
  repo.git("fetch", "--quiet", "--refmap=", "origin", "main");
  repo.git("switch", "--quiet", "--detach");
  const merge = repo.git("commit-tree", "-p", "main", "-p", theirs, "-m", "Merge", `${theirs}^{tree}`);
  repo.git(
    "config",
    "remote.origin.uploadpack",
    `echo asked >>${world.place().path("calls")}; git upload-pack`,
  );
  const env = { [`GITHEAD_${theirs}`]: "main" };
  const { status, stderr } = repo.run("git", ["update-ref", "refs/heads/main", merge], { env });
  assert.deepEqual([status, world.place().read("calls")], [0, "asked\n"], stderr);
});

test("nothing lands on the followed branch: work goes to a new branch", async (world) => {
  const { repo } = await team(world);
  const start = trustedOf(repo);
  const views = [
    await repo.view({ write: ["src"], label: "Fix it!" }),
    await repo.view({ write: ["src"], label: "Fix it!" }),
  ];
  const landed = [];
  for (const view of views)
    landed.push(await repo.db.apply({ workspace: view.write({ "src/a.txt": view.dir }).dir }));
  const nameless = await landWith(repo, {}, { new: "new\n" });
  assert.deepEqual(
    [...landed, nameless].map(({ branch }) => branch),
    ["awbs/Fix-it", `awbs/Fix-it-${views[1].view.viewId.slice(0, 8)}`, `awbs/${nameless.viewId.slice(0, 8)}`],
  );
  assert.notEqual((await repo.view({ write: ["src"], label: "Fix it!" })).view.branch, "awbs/Fix-it");

  repo.write({ "README.md": "mine\n" });
  assert.match(
    (await refusal("E_FOLLOWING", repo.db.commit({ all: true, message: "Mine" }))).hint,
    /git switch -c/,
  );
  assert.equal(repo.git("status", "--porcelain"), " M README.md");
  rejected(repo, ["commit", "-am", "Mine"], /follows origin\/main/);
  rejected(repo, ["commit", "--no-verify", "-am", "Mine"], /follows origin\/main/);
  await refusal("E_FOLLOWING", repo.db.adopt({ revision: nameless.branch }));
  await refusal("E_FOLLOWING", repo.view({ write: ["src"], branch: "main" }));
  assert.deepEqual([trustedOf(repo), repo.git("rev-parse", "main")], [start, start]);

  await repo.db.setPolicy({ clear: ["follow"] });
  assert.equal((await repo.db.commit({ all: true, message: "Mine" })).branch, "main");
});

test("a rewritten upstream is reported, and taken only when a person accepts it", async (world) => {
  const { colleague, repo } = await team(world);
  const dropped = colleague.publish({ "lib/c.txt": "dropped\n" });
  repo.git("pull", "--quiet");
  colleague.git("commit", "--quiet", "--amend", "-m", "Reworded");
  colleague.git("push", "--quiet", "--force");
  rejected(repo, ["pull", "--no-rebase"], /--accept-rewrite/);
  const { view } = await repo.view({ write: ["src"] });
  assert.deepEqual(
    [view.baseCommit, view.warnings.map(({ code }) => code)],
    [dropped, ["E_UPSTREAM_REWRITTEN"]],
  );
  assert.deepEqual(await findingCodes(repo), ["UPSTREAM_REWRITTEN"]);
  assert.match(repo.awbs("status").stdout, /origin\/main: rewritten.*--accept-rewrite/);
  follow(repo, (await refusal("E_UPSTREAM_REWRITTEN", repo.db.sync())).hint, "git awbs sync");
  const rewritten = colleague.git("rev-parse", "HEAD");
  assert.deepEqual([trustedOf(repo), repo.git("rev-parse", "main")], [rewritten, rewritten]);
  assert.match(repo.git("branch", "--points-at", dropped), /awbs\/before-rewrite/);
  await repo.db.verifyLedger({ deep: true });
  assert.deepEqual(await findingCodes(repo), []);
});

test("a chain with landings of its own can start to follow, and keeps them on a branch", async (world) => {
  const { colleague, repo } = await team(world, {});
  const early = (await repo.view({ write: ["docs"] })).write({ "docs/new": "new\n" });
  const { commit } = await repo.land({ "src/a.txt": "ours\n" });
  const theirs = colleague.publish({ "lib/c.txt": "theirs\n" });
  repo.git("fetch", "--quiet");
  assert.equal(repo.ok("policy", "set", "--follow", "origin/main").warnings[0].code, "E_UPSTREAM_REWRITTEN");
  const { upstream } = repo.ok("sync", "--accept-rewrite");
  assert.equal(repo.git("rev-parse", "main", upstream.keptAs), `${theirs}\n${commit}`);
  const { branch } = await repo.db.apply({ workspace: early.dir });
  assert.equal(repo.git("rev-parse", `${branch}^`), theirs);
});

const LINES = "1\n2\n3\n4\n5\n6\n";
const MERGES = {
  merged: (branch) => `git merge -q --no-ff -m Merge ${branch}`,
  "squashed without the trailers": (branch) =>
    `git merge -q --squash ${branch} && git commit -q -m "Squashed (#1)"`,
  rebased: (branch) => `git cherry-pick main..${branch}`,
};

for (const [how, command] of Object.entries(MERGES)) {
  test(`work that upstream has ${how} is linked to its changesets, and its branch can go`, async (world) => {
    const { colleague, repo } = await team(world, undefined, { ...SAMPLE, "src/a.txt": LINES });
    const { taskId } = await repo.db.openTask({ goal: "Two rounds" });
    const first = await landWith(repo, { label: "work", task: taskId }, { "src/a.txt": `draft\n${LINES}` });
    const second = await landWith(
      repo,
      { branch: first.branch, task: taskId },
      { "src/a.txt": `final\n${LINES}` },
    );
    const waiting = await landWith(repo, { label: "waiting" }, { "src/a.txt": `other\n${LINES}` });
    follow(repo, second.hint, "git push");
    const own = colleague.publish({ "src/a.txt": `${LINES}theirs\n` });
    colleague.git("fetch", "--quiet");
    assert.equal(colleague.run("sh", ["-c", `${command("origin/awbs/work")} && git push -q`]).status, 0);
    colleague.publish({ "src/a.txt": "changed again\n" });
    repo.git("pull", "--quiet");

    const { entries } = repo.ok("log");
    const upstreamOf = ({ changesetId }) =>
      entries.find((entry) => entry.changesetId === changesetId).upstreamCommit;
    assert.equal(repo.git("show", `${upstreamOf(second)}:src/a.txt`).split("\n")[0], "final");
    for (const landed of [first, second])
      repo.git("merge-base", "--is-ancestor", upstreamOf(landed), "main^");
    assert.deepEqual([upstreamOf(waiting), entries[0].merged.length], [undefined, 2]);
    const steps = repo.ok("task", "show", taskId).steps;
    assert.deepEqual(
      steps.map(({ changesets }) => changesets[0].upstreamCommit),
      [first, second].map(upstreamOf),
    );
    rmSync(repo.path(".git/awbs/merged.json"));
    const { agentWork } = repo.ok("db", "audit").upstream;
    assert.deepEqual(
      agentWork.flatMap(({ changesetIds }) => changesetIds).sort(),
      [first.changesetId, second.changesetId].sort(),
    );
    assert.ok(agentWork.every(({ commit }) => commit !== own));

    assert.deepEqual(
      repo.ok("view", "prune").branches.map(({ branch, deleted }) => [branch, deleted]),
      [["awbs/work", false]],
    );
    const reused = await repo.db.createView({ write: ["src"], branch: "awbs/work", dryRun: true });
    assert.match(reused.warnings[0].message, /already merged/);
    repo.ok("view", "prune", "--branches");
    assert.equal(repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/awbs"), "awbs/waiting");
  });
}

test("a merged branch that has gained a commit of the user's is not offered for deletion", async (world) => {
  const { colleague, repo } = await team(world);
  const { branch, hint } = await landWith(repo, { label: "work" }, { new: "new\n" });
  follow(repo, hint, "git push");
  colleague.git("pull", "--quiet", "--ff-only", "origin", branch);
  colleague.git("push", "--quiet");
  repo.git("switch", "--quiet", branch);
  repo.commit({ mine: "mine\n" });
  repo.git("switch", "--quiet", "main");
  repo.git("pull", "--quiet");
  assert.equal((await repo.db.pruneViews({ branches: true })).branches, undefined);
});

test("the ledger can be shared through another remote than the code, which is never pushed", async (world) => {
  const { host, colleague, repo } = await team(world);
  const vault = world.place(world.freshPath("vault"));
  world.place().git("init", "--quiet", "--bare", vault.dir);
  await repo.db.sync({ remote: vault.dir });
  const other = cloned(world, host.dir);
  other.db = await other.open({ env: { ...world.env, AWBS_HOME: world.freshPath("home") } });
  const { publicKey } = await other.db.join({ remote: vault.dir, trust: repo.chainId });
  await repo.db.addKey({ publicKey });

  const newest = colleague.publish({ "lib/c.txt": "theirs\n" });
  repo.git("pull", "--quiet");
  const { commit } = await landWith(other, {}, { new: "new\n" });
  assert.equal(other.git("rev-parse", `${commit}^`), newest);
  await repo.db.sync();
  await repo.db.verifyLedger({ deep: true });
  assert.equal(vault.git("for-each-ref", "refs/heads"), "");
  assert.equal(host.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
});
