import assert from "node:assert/strict";
import { appendEntry, addSignedCommit } from "../../../dist/authority/append.js";
import { encodeCommit, ownCommit } from "../../../dist/git/commit.js";
import { forgeEntry } from "../../support/forge.js";
import { follow } from "../../support/hooks.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const script = (body) => ({ executable: `#!/bin/sh\n${body}\n` });
const pathsOf = ({ changes }) => changes.map(({ path }) => path);
const useHooks = (repo, hooks) => {
  repo.at(".git", "own-hooks").write(hooks);
  repo.git("config", "core.hooksPath", ".git/own-hooks");
};

/** Commits `files` on a new branch, and returns to main. */
function branch(repo, name, files, start = "main") {
  repo.rawGit("switch", "--quiet", "-c", name, start);
  const commit = repo.commit(files, `Work on ${name}`);
  repo.rawGit("switch", "--quiet", "main");
  return commit;
}

test("commit lands the index, and leaves on disk whatever is not staged", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "staged", new: "staged" }).git("add", ".");
  repo.git("rm", "--quiet", "--cached", "lib/c.txt");
  repo.write({ "src/a.txt": "later", new: "later", "src/b.txt": "unstaged" });
  const before = repo.files();
  const plan = await repo.db.commit({ message: "Mine", all: true, dryRun: true });
  assert.deepEqual([plan.commit, pathsOf(plan)], [null, ["lib/c.txt", "new", "src/a.txt", "src/b.txt"]]);
  const result = repo.ok("commit", "-m", "Mine");
  assert.deepEqual([result.checkout, pathsOf(result)], ["updated", ["lib/c.txt", "new", "src/a.txt"]]);
  assert.deepEqual([repo.trusted("new"), repo.files()], ["staged", before]);
  assert.equal(repo.git("status", "--porcelain"), " M new\n M src/a.txt\n M src/b.txt\n?? lib/");
  assert.equal(repo.git("log", "-1", "--format=%an %s"), "Tester Mine");
  assert.equal((await repo.db.commit({ message: "Again" })).commit, null);
  repo.write({ new: "staged again" }).git("add", "new");
  repo.write({ new: "last" });
  assert.equal(repo.ok("commit", "-am", "All").checkout, "updated");
  assert.deepEqual([repo.trusted("new"), repo.git("status", "--porcelain")], ["last", "?? lib/"]);
  await repo.db.verifyLedger({ deep: true });
});

test("commit runs the user's hooks as Git would, and a refusal changes nothing", async (world) => {
  const repo = await world.database();
  useHooks(repo, { "pre-commit": script("echo no TODO please; exit 1") });
  repo.write({ "src/a.txt": "TODO" });
  const error = await refusal("E_HOOK_REJECTED", repo.db.commit({ message: "Try", all: true }));
  assert.match(error.message, /no TODO please/);
  assert.equal(repo.git("status", "--porcelain"), " M src/a.txt");
  useHooks(repo, {
    "pre-commit": script(
      `echo "flag $AWBS_COMMITTING"; git diff --cached --name-only -- '*.txt' >> listed; git add listed`,
    ),
    "commit-msg": script(`printf '\\nChecked: yes\\n' >> "$1"`),
  });
  assert.equal((await repo.db.commit({ message: "One", all: true })).hookOutput, "flag 1\n");
  repo.write({ "src/b.txt": "two" }).git("add", "src");
  await repo.db.commit({ message: "Two" });
  assert.equal(repo.trusted("listed"), "src/a.txt\nsrc/b.txt\n");
  assert.equal(repo.git("log", "-1", "--format=%B"), "Two\n\nChecked: yes\n");
  repo.write({ "src/b.txt": "three" });
  assert.equal((await repo.db.commit({ message: "Three", all: true, noVerify: true })).hookOutput, "");
  assert.equal(repo.git("status", "--porcelain"), "");
});

test("commit from a checkout that is behind conflicts only on the same file", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "mine" });
  await repo.land({ "src/a.txt": "theirs" });
  repo.write({ "lib/c.txt": "mine" }).git("add", "lib");
  const first = await repo.db.commit({ message: "Apart" });
  assert.deepEqual([first.checkout, repo.trusted("src/a.txt")], ["behind", "theirs"]);
  const again = await repo.db.commit({ message: "Apart" });
  assert.deepEqual([again.replayed, again.commit], [true, first.commit]);
  const error = await refusal("E_CONFLICT", repo.db.commit({ message: "Overlap", all: true }));
  assert.deepEqual(pathsOf({ changes: error.details.conflicts }), ["src/a.txt"]);
  assert.equal(repo.read("src/a.txt"), "mine");
});

test("commit refuses an empty message, a reserved name and a merge under way", async (world) => {
  const repo = await world.database();
  await refusal("E_USAGE", repo.db.commit({ message: " \r\n" }));
  repo.write({ ".awbs/x": "x" }).git("add", "--force", ".awbs/x");
  await refusal("E_SCOPE_VIOLATION", repo.db.commit({ message: "Reserved" }));
  repo.git("rm", "--quiet", "--force", ".awbs/x");
  branch(repo, "side", { side: "x" });
  repo.rawGit("merge", "--quiet", "--no-ff", "--no-commit", "side");
  await refusal("E_CHECKOUT_BLOCKED", repo.db.commit({ message: "Merge" }));
  repo.git("merge", "--quit");
  assert.equal((await repo.db.commit({ message: "Merge" })).checkout, "updated");
});

test("commit names the files that a stash left in conflict", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "stashed" }).git("stash");
  await repo.land({ "src/a.txt": "landed" });
  assert.equal(repo.run("git", ["stash", "pop"]).status, 1);
  const { details } = await refusal("E_CONFLICT", repo.db.commit({ message: "Mine" }));
  assert.deepEqual(details.paths, ["src/a.txt"]);
});

test("an operation id replays commit and adopt after the branch has moved, but not for new work", async (world) => {
  const repo = await world.database();
  const commit = () => repo.db.commit({ message: "Mine", all: true, operationId: "c" });
  const adopt = () => repo.db.adopt({ revision: "main", operationId: "a" });
  for (const [run, change] of [
    [commit, (text) => repo.write({ "src/a.txt": text })],
    [adopt, (text) => repo.commit({ outside: text })],
  ]) {
    change("one");
    const [first, again] = [await run(), await run()];
    assert.deepEqual(
      [again.replayed, again.commit, again.changesetId],
      [true, first.commit, first.changesetId],
    );
    change("two");
    await refusal("E_OPERATION_ID_CONFLICT", run());
  }
});

test("adopt keeps the history and the author of an outside commit that the chain has passed", async (world) => {
  const repo = await world.database();
  repo.write({ "lib/c.txt": "outside" });
  repo.rawGit("commit", "--quiet", "-am", "Outside", "--author", "Ada <ada@example.invalid>");
  const outside = repo.git("rev-parse", "HEAD");
  const landed = await repo.land({ "src/a.txt": "agent" });
  assert.equal(landed.checkout, "diverged");
  const result = repo.ok("adopt", "main");
  assert.deepEqual([result.checkout, pathsOf(result)], ["updated", ["lib/c.txt"]]);
  assert.equal(repo.git("log", "-1", "--format=%P %an %s"), `${landed.commit} ${outside} Ada Outside`);
  assert.deepEqual(repo.files(), { ...SAMPLE, "lib/c.txt": "outside", "src/a.txt": "agent" });
  assert.equal((await repo.db.adopt({ revision: outside })).replayed, true);
  assert.equal((await repo.db.adopt({ revision: "main" })).commit, null);
  await repo.db.verifyLedger({ deep: true });
});

test("adopting changes that have already landed still frees the branch", async (world) => {
  const repo = await world.database();
  repo.commit({ "src/a.txt": "same" });
  await repo.land({ "src/a.txt": "same" });
  const result = await repo.db.adopt({ revision: "main" });
  assert.deepEqual([result.changes, result.checkout], [[], "updated"]);
  assert.equal(repo.git("rev-parse", "main"), result.commit);
  await repo.db.verifyLedger({ deep: true });
});

test("the hint of a conflicting adopt leads to a landing", async (world) => {
  const repo = await world.database();
  repo.commit({ "src/a.txt": "outside" });
  await repo.land({ "src/a.txt": "agent" });
  await repo.db.setPolicy({ guardAllBranches: true });
  const { hint } = await refusal("E_CONFLICT", repo.db.adopt({ revision: "main" }));
  follow(repo, hint, "git switch --detach");
  repo.git("merge", "--quiet", "-X", "ours", "refs/awbs/trusted");
  const { commit } = await repo.db.adopt({ revision: "HEAD" });
  assert.deepEqual([repo.git("rev-parse", "main"), repo.trusted("src/a.txt")], [commit, "outside"]);
});

test("branches adopted at once all land; records and unrelated history do not", async (world) => {
  const repo = await world.database();
  branch(repo, "one", { one: "1" });
  branch(repo, "two", { one: "2" }, "one");
  branch(repo, "three", { three: "3" });
  await Promise.all(["one", "three"].map((revision) => repo.db.adopt({ revision })));
  await repo.db.adopt({ revision: "two" });
  assert.deepEqual(repo.files(), { ...SAMPLE, one: "2", three: "3" });
  await refusal("E_USAGE", repo.db.adopt({ revision: "refs/awbs/ledger" }));
  const orphan = repo.git("commit-tree", "-m", "Orphan", "main^{tree}");
  await refusal("E_CONFLICT", repo.db.adopt({ revision: orphan }));
  await refusal("E_NOT_FOUND", repo.db.adopt({ revision: "nothing" }));
  await repo.db.verifyLedger({ deep: true });
});

test("revert lands the inverse once, and again only after it was itself reverted", async (world) => {
  const repo = await world.database();
  const landed = await repo.land({ "src/a.txt": null, "src/a.txt/x": "x", "src/b.txt": { executable: "b" } });
  await repo.land({ other: "other" });
  const changed = repo.files();
  const undone = repo.ok("revert", landed.changesetId.slice(0, 10));
  assert.deepEqual(repo.files(), { ...SAMPLE, other: "other" });
  const again = await repo.db.revert({ changesetId: landed.commit });
  assert.deepEqual([again.replayed, again.commit], [true, undone.commit]);
  const restore = () => repo.db.revert({ changesetId: "HEAD", operationId: "restore" });
  const [restored, retried] = [await restore(), await restore()];
  assert.deepEqual([retried.replayed, retried.commit], [true, restored.commit]);
  await refusal(
    "E_OPERATION_ID_CONFLICT",
    repo.db.revert({ changesetId: landed.commit, operationId: "restore" }),
  );
  assert.deepEqual(repo.files(), changed);
  const anew = await repo.db.revert({ changesetId: landed.changesetId });
  assert.deepEqual([anew.replayed, repo.files()], [false, { ...SAMPLE, other: "other" }]);
  assert.equal((await repo.db.revert({ changesetId: landed.changesetId })).commit, anew.commit);
  await repo.db.verifyLedger({ deep: true });
});

test("revert refuses a file that changed since, and a changeset that has not landed", async (world) => {
  const repo = await world.database();
  const { changesetId } = await repo.land({ "src/a.txt": "one" });
  await repo.land({ "src/a.txt": "two" });
  await refusal("E_CONFLICT", repo.db.revert({ changesetId }));
  const workspace = (await repo.view({ write: ["lib"] })).write({ "lib/c.txt": "x" });
  const pending = await repo.db.collect({ workspace: workspace.dir });
  await refusal("E_NOT_FOUND", repo.db.revert({ changesetId: pending.changesetId }));
});

for (const type of ["revert", "adopt"]) {
  test(`verify --deep finds a signed ${type} that lands something else`, async (world) => {
    const repo = await world.database();
    const adopted = branch(repo, "side", { side: "x" });
    const landed = await repo.land({ "src/a.txt": "one" });
    const oid = repo.git("rev-parse", "HEAD:README.md");
    repo.git("rm", "--quiet", "README.md");
    const tree = repo.git("write-tree");
    await forgeEntry(repo, async ({ head, batch, signer, time }) => {
      const operation = {
        type,
        changesetId: "1".repeat(64),
        baseCommit: landed.commit,
        changes: [{ path: "README.md", before: { mode: "100644", oid }, after: null }],
        ...(type === "adopt" ? { adopted } : { reverted: landed.changesetId }),
      };
      const parents = [landed.commit, ...(type === "adopt" ? [adopted] : [])];
      const trustedCommit = addSignedCommit(
        batch,
        encodeCommit(ownCommit(tree, parents, "x\n", time)),
        signer,
      );
      return (await appendEntry(batch, head, { operation, trustedCommit, time }, signer)).commit;
    });
    const error = await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }));
    assert.match(error.message, /its changes are not those/);
  });
}
