import assert from "node:assert/strict";
import { runScript, runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const paths = (list) => list.map(({ path }) => path);

/** Runs the `view create` that a hint names. */
function createAsHinted(repo, hint) {
  const [, flags] = /`git awbs view create (--from [^`]*)`/.exec(hint);
  return repo.ok("view", "create", ...flags.split(" "));
}

const EDITS = {
  "src/a.txt": { executable: "edited\n" },
  "src/b.txt": null,
  "src/fix.patch": "forced\n",
  lib: null,
  "docs/guide.md": "secret\n",
};

async function withChangeset(world) {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.patch\n" });
  const source = (await repo.view({ write: ["src", "docs", "lib"] })).write(EDITS);
  source.git("add", "--force", "src");
  const { changesetId, changes } = await repo.db.collect({ workspace: source.dir, message: "First try" });
  return { repo, source, changesetId, changes };
}

test("--from starts on the trusted commit with the edits, the scope and the message of a changeset", async (world) => {
  const { repo, source, changesetId, changes } = await withChangeset(world);
  const { commit } = await repo.land({ "src/theirs": "theirs" });
  await repo.db.rejectChangeset({ changesetId });
  const ws = await repo.view({ from: changesetId.slice(0, 8) });
  assert.deepEqual([ws.view.baseCommit, ws.view.warnings], [commit, []]);
  assert.deepEqual(ws.files(), { ...source.files(), "src/theirs": "theirs" });
  assert.deepEqual((await repo.db.apply({ workspace: ws.dir })).changes, changes);
  assert.equal(repo.git("log", "-1", "--format=%s"), "First try");
  await refusal("E_NOT_FOUND", repo.view({ from: "0123456789" }));
});

test("--from keeps the terms along with the scope, so handing work on lifts no budget", async (world) => {
  const repo = await world.database(SAMPLE);
  const source = await repo.view({ write: ["src"], maxFiles: 1, mode: "review" });
  source.write({ "src/a.txt": "one\n", "src/b.txt": "two\n" });
  const { changesetId: from } = await repo.db.collect({ workspace: source.dir });
  const termsWith = async (options) => {
    const { viewId } = (await repo.view({ from, ...options })).view;
    const { maxFiles, mode } = (await repo.db.inspectView({ viewId })).contract;
    return [maxFiles, mode];
  };
  await repo.db.setPolicy({ preset: "wide", read: ["."], maxFiles: 50, defaultPreset: "wide" });
  await repo.db.setPolicy({ preset: "pair", maxFiles: 2 });
  assert.deepEqual(await termsWith({}), [1, "review"]);
  assert.deepEqual(await termsWith({ maxFiles: 3 }), [3, "review"]);
  assert.deepEqual(await termsWith({ preset: "pair" }), [2, "review"]);
  assert.deepEqual(await termsWith({ write: ["src"] }), [50, "strict"]);
});

sandboxTest("the hint for work that is over budget leads to a view that lands it", async (world) => {
  const repo = await world.database(SAMPLE);
  const options = { write: ["src"], maxFiles: 1, maxBytes: 1, apply: true };
  const script = "echo one > src/a.txt; echo two > src/b.txt";
  const { hint, details } = await refusal("E_BUDGET_EXCEEDED", runScript(repo, script, options));
  assert.match(hint, /--max-files 2 --max-bytes 8`.*run --resume/);
  const again = await refusal("E_BUDGET_EXCEEDED", repo.db.apply({ changesetId: details.changesetId }));
  assert.ok(hint.includes(again.hint));
  assert.ok((await repo.db.apply({ workspace: createAsHinted(repo, hint).workspace })).commit);
});

test("the hint for a revoked view's work keeps what that view hid, and its budget", async (world) => {
  const repo = await world.database(SAMPLE);
  const source = await repo.view({ write: ["."], hide: ["/secrets/"], maxFiles: 1 });
  const { changesetId, viewId } = await repo.db.collect({
    workspace: source.write({ "src/a.txt": "one\n" }).dir,
  });
  await repo.db.revokeView({ viewId });
  const { hint } = await refusal("E_VIEW_REVOKED", repo.db.apply({ changesetId }));
  const view = createAsHinted(repo, hint);
  const { contract } = await repo.db.inspectView({ viewId: view.viewId });
  assert.deepEqual([contract.scope.hide, contract.maxFiles], [["/secrets/"], 1]);
  assert.ok((await repo.db.apply({ workspace: view.workspace })).commit);
});

test("where a preset's --history is refused, the hint names the preset and a way without it", async (world) => {
  const { repo, changesetId: from } = await withChangeset(world);
  await repo.db.setPolicy({ preset: "dev", read: ["."], history: true, defaultPreset: "dev" });
  const options = { from, hide: ["/secrets/"] };
  assert.match((await refusal("E_USAGE", repo.view(options))).hint, /^The preset has --history.*--no-preset/);
  assert.equal((await repo.view({ ...options, noPreset: true })).has("secrets"), false);
});

test("only what the new view may see comes along", async (world) => {
  const { repo, changesetId } = await withChangeset(world);
  const ws = await repo.view({ from: changesetId, read: ["."], write: ["src"], hide: ["/docs/"] });
  assert.deepEqual([ws.has("docs"), ws.has("lib"), ws.view.warnings.length], [false, false, 2]);
  assert.match(ws.view.warnings[1].hint, /--write for them and for the rest of the work/);
  assert.doesNotMatch(ws.git("cat-file", "--batch-all-objects", "--batch"), /secret/);
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).violations), ["lib/c.txt"]);
});

test("edits that others have overtaken start from their own base, and cannot undo the newer work", async (world) => {
  const { repo, source, changesetId } = await withChangeset(world);
  await repo.land({ "docs/guide.md": "theirs\n" });
  assert.deepEqual(
    (await repo.view({ from: changesetId, write: ["src"] })).view.baseCommit,
    repo.git("rev-parse", "HEAD"),
  );
  const ws = await repo.view({ from: changesetId });
  assert.deepEqual([ws.view.baseCommit, ws.view.warnings[0].code], [source.view.baseCommit, "E_CONFLICT"]);
  await refusal("E_CONFLICT", repo.db.apply({ workspace: ws.dir }));
  const [, hinted] = ws.view.warnings[0].hint.split("`");
  const { stdout } = repo.run("sh", ["-c", `${hinted} --json`]);
  assert.deepEqual(paths(JSON.parse(stdout).conflicts), ["docs/guide.md"]);
});

for (const files of ["copy", "mount"]) {
  sandboxTest(`a run starts from a changeset, and finds its comments (${files})`, async (world) => {
    const { repo, changesetId, changes } = await withChangeset(world);
    await repo.db.commentOnChangeset({ changesetId, message: "Say hello" });
    const script =
      'test -x src/a.txt; test ! -e src/b.txt; test ! -e lib; grep -q hello "$AWBS_FEEDBACK"; echo hello >> src/a.txt';
    const result = await runWell(repo, script, { from: changesetId, files, apply: true });
    assert.deepEqual([paths(result.changes), repo.trusted("src/a.txt")], [paths(changes), "edited\nhello\n"]);
  });
}

for (const [kind, options, script, next] of [
  ["merges cleanly", {}, "true", /^git awbs apply \w+ --merge$/],
  ["needs an approval too", { mode: "review" }, "touch outside", /^git awbs apply \w+ --approve --merge$/],
  ["clashes", {}, "echo mine > src/a.txt", /^git awbs run --resume \w+ --refresh --merge$/],
]) {
  sandboxTest(`a run whose work is overtaken and ${kind} ends with a command that works`, async (world) => {
    const repo = await world.database({ "src/a.txt": "a\nb\nc\nd\ne\n" });
    const source = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "A\nb\nc\nd\ne\n" });
    const { changesetId } = await repo.db.collect({ workspace: source.dir });
    await repo.land({ "src/a.txt": "a\nb\nc\nd\nE\n" });
    const flags = Object.entries({ from: changesetId, ...options }).map((pair) => `--${pair.join("=")}`);
    const { status, stderr } = repo.awbs("run", ...flags, "--", "sh", "-c", script);
    const [, command] = /It cannot land as it is.*\nhint: .*?`(.+?)`/.exec(stderr) ?? assert.fail(stderr);
    assert.match(command, next);
    assert.deepEqual([status, repo.run("sh", ["-c", command]).status], [0, 0]);
  });
}

test("a view that sees one side of a move gets neither", async (world) => {
  const repo = await world.database();
  const moved = {
    "lib/c.txt": null,
    "src/c.txt": SAMPLE["lib/c.txt"],
    "lib/new": "new\n",
    "src/a.txt": "A\n",
  };
  const { changesetId } = await repo.db.collect({
    workspace: (await repo.view({ write: ["."] })).write(moved).dir,
  });
  for (const [directory, rest] of [
    ["lib", "lib/new"],
    ["src", "src/a.txt"],
  ]) {
    const ws = await repo.view({ from: changesetId, write: [directory] });
    assert.match(ws.view.warnings[1].message, /c\.txt, which is part of a move/);
    assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), [rest]);
  }
  assert.deepEqual([repo.has("lib/c.txt"), repo.has("src/c.txt")], [true, false]);
});
