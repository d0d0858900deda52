import assert from "node:assert/strict";
import { gitWrapper } from "../support/crash.js";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

const findings = async (repo) => (await repo.db.audit()).findings.map(({ code }) => code);

for (const [name, mine, incoming, stage] of [
  ["a modified file", { "src/a.txt": "mine" }, { "src/a.txt": "theirs" }],
  ["a modified file that is to be deleted", { "src/a.txt": "mine" }, { "src/a.txt": null }],
  ["a staged file", { "src/a.txt": "mine" }, { "src/a.txt": "theirs" }, true],
  ["an untracked file", { "src/new": "mine" }, { "src/new": "theirs" }],
  ["an ignored file", { "src/x.local": "mine" }, { "src/x.local": "theirs" }],
  ["an ignored file where a directory goes", { "src/x.local": "mine" }, { "src/x.local/inner": "theirs" }],
  ["an ignored file in a directory that becomes a file", { "lib/x.local": "mine" }, { lib: "theirs" }],
]) {
  test(`${name} in the checkout survives, and the apply still lands`, async (world) => {
    const repo = await world.database();
    const ws = (await repo.view({ write: ["."] })).write(incoming);
    const { changesetId } = await repo.db.collect({ workspace: ws.dir });
    repo.write({ ...mine, ".git/info/exclude": "*.local\n" });
    if (stage) repo.git("add", "src");
    const result = await repo.db.apply({ changesetId });
    assert.deepEqual([result.checkout, result.checkoutPaths], ["behind", Object.keys(mine)]);
    assert.deepEqual(repo.files(), { ...SAMPLE, ...mine });
    assert.equal(repo.git("rev-parse", "refs/awbs/trusted"), result.commit);
    assert.ok((await findings(repo)).includes("CHECKOUT_BEHIND"));
    repo.git("stash", "--all");
    assert.equal((await repo.db.checkout()).checkout, "updated");
    assert.deepEqual(repo.files(), ws.files());
    assert.deepEqual(await findings(repo), []);
  });
}

test("unrelated edits, touched files and files equal to the incoming ones are no obstacle", async (world) => {
  const repo = await world.database();
  repo.write({ "lib/c.txt": "staged" }).git("add", "lib");
  repo.write({ "README.md": "mine", "src/a.txt": "same", "src/new": "same", "src/b.txt": "b\n" });
  assert.equal(
    (await repo.land({ "src/a.txt": "same", "src/new": "same", "src/b.txt": "changed" })).checkout,
    "updated",
  );
  assert.equal(repo.git("status", "--porcelain"), " M README.md\nM  lib/c.txt");
  assert.deepEqual(await findings(repo), ["CHECKOUT_DIRTY"]);
});

test("a later apply catches up", async (world) => {
  const repo = await world.database();
  repo.write({ "src/a.txt": "mine" });
  await repo.land({ "src/a.txt": "first" });
  repo.git("checkout", "src/a.txt");
  assert.equal((await repo.land({ "src/b.txt": "second" })).checkout, "updated");
  assert.deepEqual(repo.files(), { ...SAMPLE, "src/a.txt": "first", "src/b.txt": "second" });
});

test("db checkout --merge keeps the user's edits on top, and saves their versions", async (world) => {
  const repo = await world.database({ clean: "1\n2\n3\n4\n5\n", clash: "x\n", gone: "g\n" });
  repo.write({ clash: "staged\n" }).git("add", "clash");
  repo.write({ clean: "mine\n2\n3\n4\n5\n", clash: "mine\n", gone: "mine\n" });
  await repo.land({ clean: "1\n2\n3\n4\ntheirs\n", clash: "theirs\n", gone: null, added: "a" });
  const result = await repo.db.checkout({ merge: true });
  assert.deepEqual(
    [result.checkout, result.merged, result.conflicts],
    ["updated", ["clean"], ["clash", "gone"]],
  );
  assert.equal(repo.read("clean"), "mine\n2\n3\n4\ntheirs\n");
  assert.match(repo.read("clash"), /^<+ yours\nmine\n=+\ntheirs\n>+ trusted\n$/);
  assert.equal(repo.git("status", "--porcelain"), " M clash\n M clean\n?? gone");
  const saved = world.place(result.backup);
  assert.deepEqual([saved.read("files/clash"), saved.read("staged/clash")], ["mine\n", "staged\n"]);
});

test("a merge or a rebase under way holds the branch still", async (world) => {
  const repo = await world.database();
  repo.git("switch", "--quiet", "-c", "side");
  repo.commit({ "lib/c.txt": "side" });
  repo.git("switch", "--quiet", "main");
  repo.rawGit("merge", "--no-ff", "--no-commit", "side");
  assert.match((await repo.land({ "src/a.txt": "1" })).checkoutReason, /merge is under way/);
  repo.rawGit("merge", "--abort");
  assert.equal((await repo.land({ "lib/c.txt": "main" })).checkout, "updated");
  repo.run("git", ["-c", "core.hooksPath=/dev/null", "rebase", "side"]);
  assert.match((await repo.land({ "src/a.txt": "2" })).checkoutReason, /rebase is under way/);
});

test("a branch with an outside commit is never reset, and new views do not hold it", async (world) => {
  const repo = await world.database();
  const outside = repo.commit({ "lib/c.txt": "slipped in" });
  assert.equal((await repo.land({ "src/a.txt": "new" })).checkout, "diverged");
  assert.equal(repo.git("rev-parse", "main"), outside);
  assert.equal((await repo.view({ read: ["lib"] })).read("lib/c.txt"), "c\n");
  assert.deepEqual(await findings(repo), ["OUTSIDE_COMMIT"]);
});

test("the branch follows wherever it is checked out, or nowhere", async (world) => {
  const repo = await world.database();
  repo.git("switch", "--quiet", "-c", "side");
  const first = await repo.land({ "src/a.txt": "1" });
  assert.deepEqual([first.checkout, repo.git("rev-parse", "main")], ["none", first.commit]);
  const linked = world.place(world.freshPath("linked"));
  repo.git("worktree", "add", "--quiet", linked.dir, "main");
  assert.equal((await repo.land({ "src/a.txt": "2" })).checkout, "updated");
  assert.deepEqual([linked.read("src/a.txt"), repo.read("src/a.txt")], ["2", "a\n"]);
});

test("the branch stays while its work tree cannot be found, and catches up from there", async (world) => {
  const repo = await world.database();
  const [linked, moved] = [world.freshPath("linked"), world.place(world.freshPath("moved"))];
  repo.git("switch", "--quiet", "-c", "side");
  repo.git("worktree", "add", "--quiet", linked, "main");
  repo.run("mv", [linked, moved.dir]);
  assert.equal((await repo.land({ "src/a.txt": "new" })).checkout, "behind");
  assert.equal(moved.git("status", "--short"), "");
  moved.ok("db", "checkout");
  assert.deepEqual([moved.read("src/a.txt"), moved.git("status", "--short")], ["new", ""]);
});

test("after a crash a half-written file is written again, and an edit of the same age stays", async (world) => {
  const repo = await world.database();
  const incoming = { "src/a.txt": "incoming\n", "src/b.txt": "incoming\n", "lib/c.txt": "incoming\n" };
  // With a deletion, it is Git that writes the files.
  const ws = (await repo.view({ write: ["."] })).write({ ...incoming, "README.md": null });
  const crash = `cd ${repo.dir}; rm src/* lib/*; printf inc >src/a.txt; : >lib/c.txt; echo mine >src/b.txt; kill -9 $PPID; exit 1`;
  const env = { PATH: `${gitWrapper(world, "read-tree -m -u", crash)}:${world.env.PATH}` };
  assert.equal(repo.run("git-awbs", ["apply", "--workspace", ws.dir], { env }).signal, "SIGKILL");
  assert.deepEqual(repo.json("db", "checkout").checkoutPaths, ["src/b.txt"]);
  assert.equal(repo.read("src/b.txt"), "mine\n");
  repo.write({ "src/b.txt": null }).ok("db", "checkout");
  assert.deepEqual(repo.files(), ws.files());
});
