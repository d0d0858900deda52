import assert from "node:assert/strict";
import {
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { findingCodes, follow } from "../../support/hooks.js";
import { test } from "../../support/suite.js";

const objectFile = (repo, name) =>
  repo.path(".git/objects", repo.git("rev-parse", name).replace(/^../, "$&/"));

/** The audit finds `code` alone and repairs nothing; the command that it names mends it. */
async function assertFoundAndMended(repo, code, command) {
  const refs = repo.git("for-each-ref");
  const { findings } = await repo.db.audit();
  assert.deepEqual(
    findings.map((finding) => finding.code),
    [code],
  );
  assert.equal(repo.git("for-each-ref"), refs);
  follow(repo, findings[0].hint, command);
  assert.deepEqual(await findingCodes(repo), []);
}

test("each finding names a command that mends it", async (world) => {
  const repo = await world.database();
  const { commit } = await repo.land({ "src/a.txt": "landed\n" });
  const cases = [
    [
      "E_LEDGER_REWOUND",
      "git update-ref",
      () => repo.rawGit("update-ref", "refs/awbs/ledger", "refs/awbs/ledger^"),
    ],
    ["MIRROR_WRONG", "git awbs authority", () => repo.rawGit("update-ref", "-d", "refs/notes/awbs")],
    ["CHECKOUT_BEHIND", "git awbs db checkout", () => repo.rawGit("reset", "--hard", "HEAD^")],
    [
      "CHECKOUT_DIRTY",
      "git stash",
      () => repo.write({ "src/a.txt": "edited\n", "untracked.txt": "no finding\n" }),
    ],
    ["REPLACE_REFS", "git replace", () => repo.git("replace", "--graft", commit)],
    ["GRAFTS", "mv", () => repo.write({ ".git/info/grafts": `${commit}\n` })],
    ["HOOKS_DISPLACED", "git awbs hooks", () => repo.write({ ".git/hooks/pre-push": null })],
    ["HOOKS_OUTDATED", "git awbs hooks", () => repo.write({ ".git/hooks/awbs/guard.sh": "# older\n" })],
    ["HOOKS_MISSING", "git awbs hooks", () => repo.db.uninstallHooks()],
    [
      "BRANCH_SYMBOLIC",
      "git update-ref",
      () => repo.rawGit("symbolic-ref", "refs/heads/main", "refs/awbs/trusted"),
    ],
    ["OUTSIDE_COMMIT", "git tag", () => repo.commit({ "src/b.txt": "unwanted\n" })],
    ["OUTSIDE_COMMIT", "git awbs adopt", () => repo.commit({ "src/b.txt": "wanted\n" })],
  ];
  for (const [code, command, damage] of cases) {
    await damage();
    await assertFoundAndMended(repo, code, command);
  }
});

test("in a linked work tree, a hint mends the protected branch and leaves that tree alone", async (world) => {
  const repo = await world.database();
  const linked = world.place(world.freshPath("linked"));
  repo.git("worktree", "add", "-b", "topic", linked.dir);
  const tip = linked.commit({ "src/a.txt": "topic\n" });
  linked.write({ mine: "mine\n" }).db = await linked.open();
  repo.commit({ "src/b.txt": "unwanted\n" });
  await assertFoundAndMended(linked, "OUTSIDE_COMMIT", "git tag");
  repo.write({ "new.txt": "new\n" }).git("add", "new.txt");
  await assertFoundAndMended(linked, "CHECKOUT_DIRTY", `git -C ${repo.dir} stash`);
  assert.deepEqual([linked.git("rev-parse", "topic"), linked.read("mine")], [tip, "mine\n"]);
});

test("a commit made with hooks off is reported without a key, and reaches no view", async (world) => {
  const repo = await world.database();
  repo.commit({ "src/outside.txt": "outside\n" });
  assert.ok(!(await repo.view({ read: ["src"] })).has("src/outside.txt"));
  rmSync(`${world.home}/keys`, { recursive: true });
  const { ok, findings } = repo.json("db", "audit");
  assert.deepEqual([ok, findings.map(({ code }) => code)], [false, ["OUTSIDE_COMMIT"]]);
});

test("a valid chain of another key is reported", async (world) => {
  const [repo, foreign] = [await world.database(), await world.database()];
  repo.rawGit("fetch", foreign.dir, "+refs/awbs/*:refs/awbs/*");
  assert.deepEqual(await findingCodes(repo), ["E_UNKNOWN_CHAIN"]);
});

test("swapped and missing objects are reported by path, and can be restored", async (world) => {
  const repo = await world.database();
  const backup = world.freshPath("backup");
  repo.git("clone", "-q", "--mirror", "--no-local", ".", backup);
  const [swapped, other, tree] = ["HEAD:src/a.txt", "HEAD:src/b.txt", "HEAD:docs"].map((name) =>
    objectFile(repo, name),
  );
  rmSync(swapped);
  copyFileSync(other, swapped);
  rmSync(tree);
  const { findings } = await repo.db.audit();
  assert.deepEqual(
    findings.map(({ code, paths }) => [code, paths]),
    [["OBJECT_DAMAGED", ["docs", "src/a.txt"]]],
  );
  rmSync(swapped);
  follow(repo, findings[0].hint.replace("REMOTE", backup), "git fetch");
  assert.deepEqual(await findingCodes(repo), []);
});

test("among thousands of packed blobs, two that the pack's index swaps are found", async (world) => {
  const repo = world.repository();
  const files = Array.from(
    { length: 2100 },
    (_, at) => `M 100644 inline many/${at}\ndata <<END\n${at}\nEND\n`,
  );
  const commit = "commit refs/heads/main\ncommitter A <a@example.invalid> 1 +0000\ndata 0\nfrom main^0\n";
  repo.run("git", ["fast-import", "--quiet"], { input: commit + files.join("") });
  repo.git("sparse-checkout", "set", "src");
  repo.git("reset", "--quiet", "--hard");
  await world.initialise(repo);
  assert.deepEqual(await findingCodes(repo), []);

  const packs = repo.path(".git/objects/pack");
  const file = `${packs}/${readdirSync(packs).find((name) => name.endsWith(".idx"))}`;
  const index = readFileSync(file);
  const [names, count] = [1032, index.readUInt32BE(1028)];
  const [one, other] = ["many/700", "many/701"].map((path) => {
    const position = (index.indexOf(repo.git("rev-parse", `HEAD:${path}`), "hex") - names) / 20;
    return index.subarray(names + 24 * count + 4 * position);
  });
  const offset = one.readUInt32BE();
  one.writeUInt32BE(other.readUInt32BE());
  other.writeUInt32BE(offset);
  chmodSync(file, 0o644);
  writeFileSync(file, index);
  assert.deepEqual(
    (await repo.db.audit()).findings.map(({ code, paths }) => [code, paths]),
    [["OBJECT_DAMAGED", ["many/700", "many/701"]]],
  );
});

test("doctor gives a fix for each thing that is wrong", async (world) => {
  const repo = world.repository();
  repo.db = await repo.open();
  const verdicts = async () =>
    Object.fromEntries((await repo.db.doctor()).checks.map((check) => [check.name, check]));
  assert.match((await verdicts()).ledger.hint, /git awbs init/);
  await repo.db.init();
  assert.deepEqual(
    repo.ok("doctor").checks.map(({ name }) => name),
    ["versions", "ledger", "key", "hooks", "sandbox", "index", "locks"],
  );
  repo.write({ ".git/refs/heads/main.lock": "", ".git/index.lock": "" });
  utimesSync(repo.path(".git/refs/heads/main.lock"), 1, 1);
  rmSync(`${world.home}/keys`, { recursive: true });
  const { key, locks } = await verdicts();
  assert.match(key.hint, /--succeed/);
  follow(repo, locks.hint, "rm");
  assert.deepEqual([repo.has(".git/refs/heads/main.lock"), repo.has(".git/index.lock")], [false, true]);
});

test("before the chain starts, the one next step is named", async (world) => {
  const { checks, findings } = world.repository().json("doctor");
  assert.deepEqual(
    findings.map(({ code }) => code),
    ["LEDGER"],
  );
  assert.doesNotMatch(JSON.stringify(checks), /Mend the ledger|hooks install/);

  const empty = world.place().write({ "empty/a.txt": "a" }).at("empty");
  empty.ok("init");
  const { hint } = empty.json("view", "create", "--write", ".").error;
  assert.match(hint, /first commit, then run `git awbs ledger bootstrap`/);
});
