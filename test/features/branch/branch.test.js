import assert from "node:assert/strict";
import { appendEntry } from "../../../dist/authority/append.js";
import { hashJson } from "../../../dist/base/hash.js";
import { forgeEntry } from "../../support/forge.js";
import { findingCodes, follow } from "../../support/hooks.js";
import { which } from "../../support/programs.js";
import { cloneOf, published } from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { landWith } from "../../support/team.js";
import { refusal } from "../../support/world.js";

/** Leaves the user on the branch `feature`, which has one commit of its own. */
function startFeature(repo) {
  repo.git("switch", "--quiet", "--create", "feature");
  return repo.commit({ "src/mine.txt": "mine\n" }, "My own");
}

test("work on a branch starts from it, lands there as the user's commit, and leaves the trusted commit alone", async (world) => {
  const repo = await world.database();
  const trusted = repo.git("rev-parse", "main");
  const own = startFeature(repo);
  const view = repo.ok("view", "create", "--write", "src", "--branch", "feature");
  assert.deepEqual(
    [view.baseCommit, view.baseBranch, view.branch, view.warnings],
    [own, "feature", "feature", []],
  );
  const workspace = world.place(view.workspace).write({ "src/mine.txt": "better\n" });
  const message = `Improve it\n\nAwbs-Changeset: ${"0".repeat(64)}\nReviewed-by: Someone`;
  const first = repo.ok("apply", "--workspace", workspace.dir, "-m", message, "--refresh");
  assert.deepEqual([first.branch, first.trustedCommit, first.checkout], ["feature", trusted, "updated"]);
  assert.match(first.hint, /git push --set-upstream origin feature/);
  assert.equal(
    repo.git("log", "-1", "--format=%H %P%n%an <%ae>%n%cn <%ce>%n%B"),
    `${first.commit} ${own}\nTester <tester@example.invalid>\nTester <tester@example.invalid>\n` +
      `Improve it\n\nReviewed-by: Someone\nAwbs-Changeset: ${first.changesetId}\n`,
  );
  assert.deepEqual([repo.read("src/mine.txt"), repo.git("status", "--porcelain")], ["better\n", ""]);

  const second = await repo.db.apply({ workspace: workspace.write({ "src/more.txt": "more\n" }).dir });
  assert.equal(repo.git("rev-parse", "feature", "feature^"), `${second.commit}\n${first.commit}`);
  const again = await repo.db.apply({ changesetId: first.changesetId });
  assert.deepEqual([again.replayed, again.commit, again.branch], [true, first.commit, "feature"]);
  await refusal("E_VIEW_APPLIED", repo.db.apply({ changesetId: first.changesetId, branch: "other" }));
  assert.match(
    (await refusal("E_NOT_FOUND", repo.db.revert({ changesetId: first.changesetId }))).hint,
    /git revert/,
  );
  const [entry] = repo.ok("log").entries;
  assert.deepEqual([entry.branch, entry.commit], ["feature", second.commit]);
  await repo.db.verifyLedger({ deep: true });
  assert.deepEqual(await findingCodes(repo), []);
});

test("any changeset can be sent to a branch, under the rules of any landing", async (world) => {
  const repo = await world.database();
  startFeature(repo);
  repo.commit({ "src/a.txt": "a\nmine\n", "lib/c.txt": "mine\n" });
  const collect = async (terms, files) =>
    (await repo.db.collect({ workspace: (await repo.view(terms)).write(files).dir })).changesetId;
  const send = async (terms, files, options) =>
    repo.db.apply({ changesetId: await collect(terms, files), branch: "feature", ...options });
  await refusal("E_SCOPE_VIOLATION", send({ read: ["."], write: ["docs"] }, { "README.md": "no\n" }));
  const { hint } = await refusal("E_CONFLICT", send({ write: ["lib"] }, { "lib/new": "new\n" }));
  follow(repo, hint, "git awbs apply");
  assert.deepEqual([repo.read("lib/new"), repo.trusted("lib/new")], ["new\n", ""]);
  const clash = await refusal("E_CONFLICT", send({ write: ["lib"] }, { "lib/c.txt": "theirs\n" }));
  assert.match(clash.hint, /--from.*--branch.feature/);
  await send({ write: ["src"] }, { "src/a.txt": "theirs\na\n" }, { merge: true });
  assert.equal(repo.read("src/a.txt"), "theirs\na\nmine\n");

  const changesetId = await collect({ write: ["docs"] }, { "docs/new": "new\n" });
  for (const branch of ["no good", "feature/below"])
    await refusal("E_USAGE", repo.db.apply({ changesetId, branch }));
  assert.equal((await repo.db.apply({ changesetId, branch: "fresh", dryRun: true })).branch, "fresh");
  const { commit, baseBranch } = await repo.db.apply({ changesetId, branch: "refs/heads/fresh" });
  assert.deepEqual(
    [repo.git("rev-parse", "fresh", "fresh^"), baseBranch],
    [`${commit}\n${repo.git("rev-parse", "main")}`, "main"],
  );

  const based = await collect({ write: ["docs"], branch: "feature" }, { "docs/based": "new\n" });
  assert.match(
    (await refusal("E_CONFLICT", repo.db.apply({ changesetId: based, branch: "main" }))).hint,
    /adopt feature/,
  );
  await repo.db.verifyLedger({ deep: true });
});

test("agents that land on one branch at once each add a commit", async (world) => {
  const repo = await world.database();
  const workspaces = [];
  for (const name of ["a", "b", "c", "d"])
    workspaces.push((await repo.view({ write: [name], branch: "work" })).write({ [name]: name }));
  await Promise.all(workspaces.slice(2).map(({ dir }) => repo.db.collect({ workspace: dir })));
  const others = workspaces
    .slice(0, 2)
    .map(({ dir }) => repo.start("git", ["awbs", "apply", "--workspace", dir]).ended);
  const { results } = await repo.db.apply({ all: true });
  for (const { status, stderr } of await Promise.all(others)) assert.equal(status, 0, stderr);
  assert.ok(results.every(({ ok, branch }) => ok && branch === "work"));
  assert.equal(repo.git("diff", "--name-only", "main", "work"), "a\nb\nc\nd");
  assert.equal(repo.git("rev-list", "--count", "main..work"), "4");
});

test("local edits hold a branch back, and nothing that has landed for it is lost", async (world) => {
  const repo = await world.database();
  const own = startFeature(repo);
  repo.write({ "src/a.txt": "unsaved\n" });
  const first = await landWith(repo, { branch: "feature" }, { "src/a.txt": "agent\n" });
  assert.deepEqual(
    [first.checkout, first.checkoutPaths, repo.git("rev-parse", "HEAD")],
    ["behind", ["src/a.txt"], own],
  );
  const second = await landWith(repo, { branch: "feature" }, { "src/b.txt": "agent\n" });
  assert.deepEqual(await findingCodes(repo), ["CHECKOUT_BEHIND"]);
  repo.git("restore", ".");
  repo.git("gc", "--quiet", "--prune=now");
  repo.ok("db", "checkout");
  assert.equal(repo.git("rev-parse", "HEAD", "HEAD^"), `${second.commit}\n${first.commit}`);

  repo.write({ "src/a.txt": "mine again\n" });
  await landWith(repo, { branch: "feature" }, { "src/a.txt": "agent again\n", "src/new": "new\n" });
  repo.git("restore", ".");
  repo.commit({ "docs/mine": "mine\n" });
  follow(
    repo,
    (await refusal("E_CHECKOUT_BLOCKED", repo.view({ write: ["src"], branch: "feature" }))).hint,
    "git merge",
  );
  await landWith(repo, { branch: "feature" }, { "src/last": "last\n" });
  assert.deepEqual([repo.read("src/new"), await findingCodes(repo)], ["new\n", []]);
});

test("after a kill between the signature and the branch, the next writer moves the branch", async (world) => {
  const repo = await world.database({ ".gitattributes": "*.slow filter=slow\n" });
  startFeature(repo);
  const workspace = (await repo.view({ write: ["."], branch: "feature" })).write({ "a.slow": "new\n" });
  const child = repo.start("sh", ["-c", 'read go; exec git awbs apply --workspace "$0"', workspace.dir]);
  repo.git("config", "filter.slow.smudge", `kill -9 -${child.pid}`);
  child.stdin.end("\n");
  assert.equal((await child.ended).signal, "SIGKILL");
  repo.git("config", "--unset", "filter.slow.smudge");
  await repo.db.openTask({ goal: "Any write" });
  assert.deepEqual([repo.read("a.slow"), repo.git("status", "--porcelain")], ["new\n", ""]);
});

test.needs(
  "ssh-keygen",
  which("ssh-keygen"),
  "the commit is signed as the user's Git configuration says",
  async (world) => {
    const key = world.freshPath("key");
    world.place().run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const signers = world
      .place()
      .write({ signers: `* ${world.place("/").read(`${key}.pub`)}` })
      .path("signers");
    const config = {
      "commit.gpgSign": "true",
      "gpg.format": "ssh",
      "user.signingKey": key,
      "gpg.ssh.allowedSignersFile": signers,
    };
    const repo = await world.database(undefined, { config });
    repo.git("verify-commit", (await landWith(repo, { branch: "signed" }, { new: "new\n" })).commit);

    repo.git("config", "user.signingKey", world.freshPath("absent"));
    repo.db = await repo.open();
    const { details } = await refusal("E_GIT", landWith(repo, { branch: "signed" }, { more: "more\n" }));
    assert.equal((await repo.db.inspectChangeset({ changesetId: details.changesetId })).state, "pending");
  },
);

test("syncing publishes no branch, and a clone that lacks it verifies the chain", async (world) => {
  const owner = await published(world);
  const own = startFeature(owner);
  const { taskId } = await owner.db.openTask({ goal: "On a branch" });
  const { commit, changesetId } = await landWith(
    owner,
    { branch: "feature", task: taskId },
    { "src/secret": "unpushed\n" },
  );
  const pending = (await owner.view({ write: ["src"], branch: "feature" })).write({ "src/next": "next\n" });
  await owner.db.collect({ workspace: pending.dir });
  assert.deepEqual((await owner.db.sync({ changesets: true })).changesetsSent, []);
  for (const object of [own, commit, owner.git("rev-parse", "feature:src/secret")])
    assert.notEqual(owner.bare.run("git", ["cat-file", "-e", object]).status, 0);

  const clone = await cloneOf(owner, "--no-local");
  await clone.db.join({ trust: owner.chainId });
  await clone.db.verifyLedger({ deep: true });
  for (const command of [
    ["log"],
    ["db", "audit"],
    ["view", "list", "--all"],
    ["changeset", "list", "--all"],
    ["changeset", "inspect", changesetId],
    ["task", "show", taskId],
  ])
    clone.ok(...command);
  assert.deepEqual(clone.ok("index", "query", "secret").entries, []);

  owner.git("push", "--quiet", "origin", "feature");
  assert.equal((await owner.db.sync({ changesets: true })).changesetsSent.length, 1);
});

test("a signed landing on a branch that breaks its view's scope does not verify", async (world) => {
  const repo = await world.database();
  const { viewId } = (await repo.view({ write: ["src"], branch: "work" })).view;
  const contract = JSON.parse(repo.git("cat-file", "blob", `refs/awbs/views/${viewId}`));
  await forgeEntry(repo, async ({ head, batch, signer, time }) => {
    const { trustedCommit } = head.entry;
    const operation = {
      type: "apply",
      changesetId: "c".repeat(64),
      viewId,
      contractHash: hashJson(contract),
      changes: [{ path: "README.md", before: null, after: null }],
      branch: { name: "work", parent: trustedCommit, tree: trustedCommit, commit: trustedCommit },
    };
    return (await appendEntry(batch, head, { operation, trustedCommit, time }, signer)).commit;
  });
  assert.match(
    (await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }))).message,
    /README\.md/,
  );
});

test("someone on a branch with commits is told so before the agent starts", async (world) => {
  const repo = await world.database();
  repo.git("switch", "--quiet", "--create", "empty");
  assert.deepEqual((await repo.view({ write: ["src"] })).view.warnings, []);
  startFeature(repo);
  const { stderr } = repo.awbs("run", "--no-sandbox", "--write", "src", "--", "sh", "-c", "echo started >&2");
  assert.match(stderr, /on branch feature[^]*--branch feature[^]*started/);
  assert.equal(stderr.match(/--branch feature/g).length, 1);
});

test("the checks run on the tree that the branch would get", async (world) => {
  const repo = await world.database();
  startFeature(repo);
  await repo.db.addCheck({ name: "both", command: ["test", "-f", "src/mine.txt", "-a", "-f", "src/needed"] });
  await refusal("E_CHECK_FAILED", landWith(repo, { branch: "feature" }, { "src/other": "x" }));
  assert.deepEqual((await landWith(repo, { branch: "feature" }, { "src/needed": "x" })).checks, ["both"]);
  await repo.db.verifyLedger({ deep: true });
});

test("adopt fast-forwards where it can, and makes a merge where it cannot or is given a message", async (world) => {
  const repo = await world.database();
  startFeature(repo);
  const tip = repo.commit({ "src/second": "second\n" });
  const { commit, changesetId } = await repo.db.adopt({ revision: "feature" });
  assert.deepEqual([commit, repo.git("rev-parse", "main")], [tip, tip]);
  repo.commit({ "src/third": "third\n" });
  await repo.db.adopt({ revision: "feature", message: "Merge the rest" });
  await repo.db.revert({ changesetId });
  repo.commit({ "src/fourth": "fourth\n" });
  await repo.db.adopt({ revision: "feature" });
  assert.equal(repo.git("rev-list", "--count", "--merges", "main"), "2");
  assert.equal(repo.git("ls-tree", "--name-only", "main:src"), "a.txt\nb.txt\nfourth\nthird");
  await repo.db.verifyLedger({ deep: true });
});
