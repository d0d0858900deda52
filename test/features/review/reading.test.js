import assert from "node:assert/strict";
import { addCheck, propose } from "../../support/checks.js";
import { which } from "../../support/programs.js";
import { runWell, sandboxTest } from "../../support/running.js";
import { assertFits } from "../../support/schemas.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const numbered = (edits = {}) =>
  Array.from({ length: 20 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");

async function compare(repo, options) {
  const compared = await repo.db.compareFile(options);
  assertFits("results/changeset-compare.json", { ok: true, ...compared });
  const lines = compared.hunks.flatMap((hunk) => hunk.lines);
  return { ...compared, lines, edits: lines.filter((line) => !line.startsWith(" ")) };
}

async function preview(repo, changesetId) {
  const result = await repo.db.previewApply({ changesetId });
  assertFits("results/apply-preview.json", { ok: true, ...result });
  return { ...result, paths: result.changes.map(({ path }) => path) };
}

test("a file is compared as text, whatever its attributes say", async (world) => {
  const repo = await world.database({ ".gitattributes": "* -diff\n", a: "1\n\n3\n", b: "\0", c: "c\n" });
  const changesetId = await propose(repo, { a: "1\n\n4", b: "text\n", c: null, d: "c\n", e: { link: "/" } });
  const seen = async (path) => {
    const { before, after, lines } = await compare(repo, { changesetId, path });
    return [before?.kind, after?.kind, ...lines];
  };
  const unended = "\\ No newline at end of file";
  assert.deepEqual(await seen("a"), ["text", "text", " 1", " ", "-3", "+4", unended]);
  assert.deepEqual(await seen("b"), ["binary", "text", "+text"]);
  assert.deepEqual(await seen("d"), ["text", "text"]);
  assert.deepEqual(await seen("e"), [undefined, "link", "+/", unended]);
});

test("an edited rename is one file, and text is read in its declared encoding", async (world) => {
  const gbk = (last) => Buffer.from([0xc4, 0xe3, ...last, 0x0a]);
  const repo = await world.database({
    ".gitattributes": "*.gbk encoding=GBK\n",
    "old.txt": numbered(),
    "a.gbk": gbk([]),
    "a.raw": gbk([]),
  });
  const changesetId = await propose(repo, {
    "old.txt": null,
    "new.txt": numbered({ 10: "edited" }),
    "a.gbk": gbk([0xba, 0xc3]),
    "a.raw": gbk([0xba]),
    wide: Buffer.from("\ufeffhi\n", "utf16le"),
  });
  const { changes } = await repo.db.compareChangeset({ changesetId });
  assertFits("results/changeset-files.json", { ok: true, changes });
  assert.deepEqual(
    changes.map(({ path, from }) => from ?? path),
    ["a.gbk", "a.raw", "old.txt", "wide"],
  );
  const renamed = await compare(repo, { changesetId, path: "new.txt", from: "old.txt", whole: true });
  assert.deepEqual([renamed.edits, renamed.lines.length], [["-line 10", "+edited"], 21]);
  const declared = await compare(repo, { changesetId, path: "a.gbk" });
  assert.deepEqual([declared.after.encoding, declared.edits], ["GBK", ["-你", "+你好"]]);
  const raw = await compare(repo, { changesetId, path: "a.raw" });
  assert.deepEqual([raw.after.undecoded, raw.edits[1]], [true, "+\\xc4\\xe3\\xba"]);
  assert.deepEqual((await compare(repo, { changesetId, path: "wide" })).edits, ["+\ufeffhi"]);
});

test.needs("git-lfs", which("git-lfs"), "a file in Git LFS is compared by its content", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const repo = await world.database({ ".gitattributes": "*.csv filter=lfs -text\n", "a.csv": "1\n" });
  const changesetId = await propose(repo, { "a.csv": "2\n" });
  const { after, edits } = await compare(repo, { changesetId, path: "a.csv" });
  assert.deepEqual([after.lfs, edits], ["content", ["-1", "+2"]]);
  repo.run("rm", ["-r", ".git/lfs/objects"]);
  assert.equal((await compare(repo, { changesetId, path: "a.csv" })).before.lfs, "missing");
});

test("a preview says what would land now, and on which terms", async (world) => {
  const repo = await world.database({ "src/a": numbered(), "docs/b": "b\n" });
  const changesetId = await propose(repo, { "src/a": numbered({ 1: "first" }) });
  const clashing = await propose(repo, { "src/a": numbered({ 20: "mine" }) });
  const terms = { write: ["src"], read: ["docs"], mode: "review" };
  const partial = await propose(repo, { "src/c": "c\n", "docs/b": "mine\n" }, terms);
  assert.equal((await preview(repo, changesetId)).merge, false);
  await repo.land({ "src/a": numbered({ 20: "last" }) });

  const merged = await preview(repo, changesetId);
  assert.deepEqual(
    [merged.merge, merged.approve, merged.paths, merged.branch],
    [true, false, ["src/a"], "main"],
  );
  const result = await compare(repo, { changesetId, path: "src/a", landing: true, whole: true });
  assert.deepEqual([result.edits, result.lines.at(-1)], [["-line 1", "+first"], " last"]);
  const attempts = await compare(repo, { changesetId, other: clashing, path: "src/a" });
  assert.deepEqual(attempts.edits, ["-first", "+line 1", "-line 20", "+mine"]);
  const refused = await preview(repo, clashing);
  assert.deepEqual(
    [refused.refusal.code, refused.paths, refused.dropped[0].path],
    ["E_CONFLICT", [], "src/a"],
  );
  const approved = await preview(repo, partial);
  assert.deepEqual([approved.approve, approved.paths, approved.dropped[0].path], [true, ["src/c"], "docs/b"]);
  await repo.db.rejectChangeset({ changesetId });
  await refusal("E_CHANGESET_REJECTED", repo.db.previewApply({ changesetId }));
});

sandboxTest("a preview has the results of checks, and a run's log has a tail", async (world) => {
  const repo = await world.database();
  await addCheck(repo, "echo it broke; exit 3");
  const changesetId = await propose(repo, { "src/a.txt": "new\n" });
  assert.equal((await preview(repo, changesetId)).checks[0].state, "untried");
  await repo.db.runChecks({ changesetId });
  const [{ state, output }] = (await preview(repo, changesetId)).checks;
  assert.deepEqual([state, output], ["failed", "it broke"]);
  const { runId } = await runWell(repo, "seq 9000", { write: ["src"] });
  assert.equal((await repo.db.runLog({ run: runId, tail: 2 })).output, "8999\n9000\n");
});

test("the log filters by task, type and text, and says what a policy changed", async (world) => {
  const repo = await world.database();
  const { taskId } = await repo.db.openTask({ goal: "Tidy up" });
  const changesetId = await propose(repo, { "src/a.txt": "new\n" }, { task: taskId, label: "sweeper" });
  await repo.db.rejectChangeset({ changesetId, reason: "No.\nIt drops the Timeout." });
  await repo.db.setPolicy({ readOnly: ["/docs/"] });
  const found = (...flags) => repo.ok("log", ...flags).entries;
  assert.deepEqual(
    found("--task", taskId.slice(0, 8)).map(({ type }) => type),
    ["reject", "view-create", "task-open"],
  );
  const [{ reason, label, goal }, ...others] = found("--text", "timeout SWEEPER");
  assert.deepEqual([reason, label, goal, others], ["No.\nIt drops the Timeout.", "sweeper", "Tidy up", []]);
  assert.deepEqual(found("--type", "policy")[0].settings, [
    { name: "readOnly", before: "[]", after: '["/docs/"]' },
  ]);
  assert.equal(repo.json("log", "--type", "landing").error.code, "E_USAGE");
});
