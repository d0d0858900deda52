import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { addSignedCommit, appendEntry } from "../../../dist/authority/append.js";
import { closeContext, openContext } from "../../../dist/context/context.js";
import { DESCRIPTORS } from "../../../dist/database/descriptors.js";
import { checkFeedback } from "../../../dist/features/prospects/check-failure.js";
import { optionsSchemas } from "../../../dist/format/generated/options.js";
import { encodeCommit, ownCommit } from "../../../dist/git/commit.js";
import { SIGNING_RULES } from "../../../dist/rules/formats.js";
import { landEdits } from "../../../dist/rules/landing.js";
import { addCheck, BUILD, checksStarted, propose } from "../../support/checks.js";
import { forgeEntry } from "../../support/forge.js";
import { runScript, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

async function contextOf(repo) {
  const context = await openContext(repo.dir, { env: repo.world.env });
  repo.world.onDispose(() => closeContext(context));
  return context;
}

const lastOperation = async (repo) => (await repo.db.inspectLedger()).entry.operation;

sandboxTest(
  "of two changes that pass alone and clash, the second is refused, and then mended by its run",
  async (world) => {
    const repo = await world.database({ "lib/parse.txt": "def parse\n", "app/main.txt": "\n" });
    await addCheck(repo, BUILD);
    const rename = await runScript(repo, "echo def read > lib/parse.txt", { read: ["."], write: ["lib"] });
    const call = await runScript(repo, "echo use parse > app/main.txt", { read: ["."], write: ["app"] });
    for (const { changesetId } of [rename, call])
      assert.equal((await repo.db.runChecks({ changesetId })).passed, true);

    const started = checksStarted(repo);
    const { commit, checks } = await repo.db.apply({ changesetId: rename.changesetId });
    assert.deepEqual([checks, checksStarted(repo)], [["build"], started], "the pass is reused");
    const { message, hint, details } = await refusal(
      "E_CHECK_FAILED",
      repo.db.apply({ changesetId: call.changesetId }),
    );
    assert.match(message, /"build" failed with exit status 3 on the tree[^]*parse is not defined/);
    assert.ok(message.includes(details.log));
    assert.equal(readFileSync(details.log, "utf8"), "parse is not defined\n");
    assert.match(hint, /run --resume \w+ --refresh/);
    assert.equal(repo.git("rev-parse", "HEAD"), commit);
    const { state, landing } = await repo.db.inspectChangeset({ changesetId: call.changesetId });
    assert.deepEqual([state, landing.state, landing.code], ["pending", "blocked", "E_CHECK_FAILED"]);

    const mend =
      'grep "parse is not defined" "$AWBS_FEEDBACK"; sed "s/def/use/" lib/parse.txt > app/main.txt';
    assert.ok((await runScript(repo, mend, { resume: call.runId, refresh: true, apply: true })).commit);
    assert.equal(repo.trusted("app/main.txt"), "use read\n");
    const [pass] = (await lastOperation(repo)).checks;
    assert.deepEqual([pass.name, pass.tree], ["build", repo.git("rev-parse", "HEAD^{tree}")]);
    await repo.db.verifyLedger({ deep: true });
  },
);

sandboxTest("every way of landing runs the checks, and a skip is on record", async (world) => {
  const repo = await world.database({ "lib.txt": "one\n", "app.txt": "\n" });
  const { changesetId: defined } = await repo.land({ "def.txt": "def f\n" });
  await repo.land({ "app.txt": "use f\n" });
  await addCheck(repo, BUILD);
  const before = repo.git("rev-parse", "HEAD");
  await refusal("E_CHECK_FAILED", repo.land({ "new.txt": "BAD\n" }));
  await refusal("E_CHECK_FAILED", runScript(repo, "echo BAD > run.txt", { write: ["run.txt"], apply: true }));
  await refusal("E_CHECK_FAILED", repo.db.revert({ changesetId: defined }));
  await repo.land({ "lib.txt": "def g\n", "uses.txt": "use g\n" });
  const landed = repo.git("rev-parse", "HEAD");
  const { hint } = await refusal("E_CHECK_FAILED", repo.db.restore({ path: "lib.txt", to: before }));
  assert.match(hint, /^Undo the change by hand/);
  repo.git("switch", "-qc", "side");
  repo.commit({ "side.txt": "BAD\n" });
  repo.git("switch", "-q", "main");
  await refusal("E_CHECK_FAILED", repo.db.adopt({ revision: "side" }));
  repo.write({ "lib.txt": "BAD\n" });
  assert.equal(repo.json("commit", "-a", "-m", "Mine").error.code, "E_CHECK_FAILED");
  assert.equal(repo.git("rev-parse", "refs/awbs/trusted"), landed);
  assert.equal((await repo.db.listChangesets()).changesets.length, 2);

  assert.equal(
    repo.ok("commit", "-a", "-m", "Mine", "--skip-checks", "the release is due").skippedChecks,
    "the release is due",
  );
  assert.match(repo.awbs("log").stdout, /checks skipped: the release is due/);
  const { findings, notes } = repo.ok("db", "audit");
  assert.deepEqual(findings, []);
  assert.match(notes[0].message, /the release is due/);
  await repo.db.verifyLedger({ deep: true });
});

sandboxTest(
  "a trusted commit that fails is named as the cause, and a changeset that mends it lands",
  async (world) => {
    const repo = await world.database({ "old.txt": "BAD\n" });
    await addCheck(repo, BUILD);
    assert.equal(repo.json("check", "run").error.details.trustedFails, true);
    const innocent = await propose(repo, { "a.txt": "a\n" });
    const { message, details } = await refusal("E_CHECK_FAILED", repo.db.apply({ changesetId: innocent }));
    assert.match(message, /on the trusted commit itself/);
    assert.equal(details.trustedFails, true);

    const changesetIds = [
      innocent,
      await propose(repo, { "b.txt": "BAD\n" }),
      await propose(repo, { "old.txt": "good\n" }),
    ];
    const { results } = await repo.db.apply({ changesetIds });
    assert.deepEqual(
      results.map(({ ok }) => ok),
      [true, false, true],
    );
    assert.equal(results[1].error.details.trustedFails, false);
  },
);

for (const files of [0, 1100]) {
  sandboxTest(
    `a check of ${files + 4} files sees the changes staged, nothing hidden and no network, and writes in vain`,
    async (world) => {
      const bulk = Object.fromEntries(
        Array.from({ length: files }, (_, index) => [`bulk/${index}`, `${index}`]),
      );
      const repo = await world.database({
        ...bulk,
        "key.pem": "secret\n",
        'o"ld é.txt': "old\n",
        gone: "x\n",
        "docs/d": "d\n",
      });
      const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
      world.onDispose(() => server.close());
      await repo.db.setPolicy({ hidden: ["*.pem"], preset: "narrow", read: ["."], write: ["docs"] });
      const connect = `net.connect(${server.address().port}, "127.0.0.1").on("error", () => console.log("no network"))`;
      const script = `git -c core.quotePath=false diff --cached --name-status --no-renames; git diff --name-status; git diff --cached | grep '^-old'
      ls *.pem 2>/dev/null; git cat-file --batch-all-objects --batch | grep -a secret; echo made > made.txt; node -e '${connect}'`;
      await addCheck(repo, script, { preset: "narrow" });
      const changesetId = await propose(repo, { 'o"ld é.txt': "new\n", gone: null, "new/n": "n\n" });
      const [{ log, passed }] = (await repo.db.runChecks({ changesetId })).checks;
      assert.equal(readFileSync(log, "utf8"), 'D\tgone\nA\tnew/n\nM\t"o\\"ld é.txt"\n-old\nno network\n');
      assert.ok(passed);
      await repo.db.apply({ changesetId });
      assert.deepEqual(
        [repo.has("made.txt"), repo.trusted("made.txt"), repo.trusted("key.pem")],
        [false, "", "secret\n"],
      );
    },
  );
}

sandboxTest(
  "a check runs only for its paths, ends at its timeout, and warns of edits to its script",
  async (world) => {
    const repo = await world.database({ "ci/test.sh": "true\n", "src/a": "a\n" });
    repo.ok("check", "add", "slow", "--paths", "/src/", "--timeout", "200ms", "--", "sleep", "60");
    repo.ok("check", "add", "script", "--paths", "/ci/", "--", "sh", "-c", "sh ./ci/test.sh");
    assert.deepEqual(
      repo.ok("check", "list").checks.map(({ name }) => name),
      ["script", "slow"],
    );
    assert.equal((await repo.land({ "docs/a": "a\n" })).checks, undefined);
    assert.equal(checksStarted(repo), 0);

    const { checks, warnings } = await repo.land({ "ci/test.sh": "exit 0\n" });
    assert.deepEqual([checks, warnings.map(({ code }) => code)], [["script"], ["E_CHECK_EDITED"]]);
    const changesetId = await propose(repo, { "src/a": "b\n" });
    assert.deepEqual((await repo.db.apply({ changesetId, dryRun: true })).checks, ["slow"]);
    assert.match(
      (await refusal("E_CHECK_FAILED", repo.db.apply({ changesetId }))).message,
      /did not end within 200ms/,
    );
    repo.ok("check", "remove", "slow");
    assert.ok((await repo.db.apply({ changesetId })).commit);
    await refusal("E_NOT_FOUND", repo.db.removeCheck({ name: "slow" }));
    await refusal("E_NOT_FOUND", addCheck(repo, "true", { preset: "none" }));
    await refusal("E_USAGE", addCheck(repo, "true", { timeout: "soon" }));
    await repo.db.verifyLedger({ deep: true });
  },
);

sandboxTest(
  "a check's output goes only to an agent whose view shows all that the check saw",
  async (world) => {
    const repo = await world.database({ "src/a": "a\n", "private/plan": "the plan\n", "key.pem": "key\n" });
    await repo.db.setPolicy({ hidden: ["*.pem"] });
    await addCheck(repo, "cat private/plan; ! grep -q BAD src/a");
    const context = await contextOf(repo);
    for (const [read, isTold] of [
      [[], false],
      [["."], true],
    ]) {
      const workspace = (await repo.view({ read, write: ["src"] })).write({ "src/a": "BAD\n" });
      const { details } = await refusal("E_CHECK_FAILED", repo.db.apply({ workspace: workspace.dir }));
      const feedback = await checkFeedback(context, details.changesetId, workspace.view);
      assert.match(feedback, /"build" failed/);
      assert.equal(feedback.includes("the plan"), isTold);
      assert.doesNotMatch(
        workspace.awbs("changeset", "inspect", details.changesetId, "--json").stdout,
        /the plan/,
      );
    }
  },
);

test("where no sandbox can start, a check is not run without one", async (world) => {
  world.usePrograms(
    world.place(world.freshPath("tools")).write({ bwrap: { executable: "#!/bin/sh\nexit 1\n" } }).dir,
  );
  const repo = await world.database();
  await addCheck(repo, `touch ${repo.path("ran")}`);
  const { hint } = await refusal("E_SANDBOX_UNAVAILABLE", repo.land({ "a.txt": "a\n" }));
  assert.deepEqual(
    [/--skip-checks/.test(hint), /--no-sandbox/.test(hint), repo.has("ran")],
    [true, false, false],
  );
  assert.equal((await repo.db.listChangesets()).changesets.length, 1);
});

test("the authority signs no landing without a pass of its very tree, and deep verification finds one that lacks it", async (world) => {
  const repo = await world.database();
  await addCheck(repo, "true");
  const { authority } = await contextOf(repo);
  const params = { changesetId: await propose(repo, { "a.txt": "a\n" }), author: { name: "T", email: "" } };
  const stale = {
    name: "build",
    checkHash: "0".repeat(64),
    tree: repo.git("rev-parse", "HEAD^{tree}"),
    outputHash: "0".repeat(64),
  };
  await refusal("E_CHECK_REQUIRED", authority.execute({ name: "apply", params }));
  await refusal("E_CHECK_REQUIRED", authority.execute({ name: "apply", params, passes: [stale] }));
  await refusal(
    "E_CHECK_REQUIRED",
    authority.execute({ name: "batch", params: { landings: [{ name: "apply", params }] }, passes: [stale] }),
  );

  const good = repo.git("rev-parse", "refs/awbs/ledger");
  for (const [record, problem] of [
    [{ batchTree: stale.tree, skippedChecks: "none" }, /ends inside a batch/],
    [{}, /no pass of these checks: build/],
  ]) {
    await forgeEntry(repo, async ({ head, state, batch, signer, time }) => {
      const trusted = head.entry.trustedCommit;
      const ground = { batch, state, trusted, rules: SIGNING_RULES, onProgress() {} };
      const { tree, changes } = await landEdits(ground, {
        base: trusted,
        edits: [{ path: "README.md", after: null }],
      });
      const operation = {
        type: "commit",
        changesetId: "1".repeat(64),
        baseCommit: trusted,
        changes,
        ...record,
      };
      const trustedCommit = addSignedCommit(
        batch,
        encodeCommit(ownCommit(tree, [trusted], "Unchecked\n", time)),
        signer,
      );
      return (await appendEntry(batch, head, { operation, trustedCommit, time }, signer)).commit;
    });
    assert.match((await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }))).message, problem);
    repo.rawGit("update-ref", "refs/awbs/ledger", good);
  }
});

sandboxTest("checks and merges work in a bare repository with SHA-256 objects", async (world) => {
  const source = world.repository({ f: "1\n2\n3\n4\n5\n" }, { init: ["--object-format=sha256"] });
  const repo = world.place(world.freshPath("bare.git"));
  world.place().git("clone", "--quiet", "--bare", source.dir, repo.dir);
  await world.initialise(repo);
  await addCheck(repo, `git diff --cached --name-only | grep -qx f && ${BUILD}`);
  const changesetIds = [
    await propose(repo, { f: "top\n2\n3\n4\n5\n" }),
    await propose(repo, { f: "1\n2\n3\n4\nbottom\n" }),
  ];
  assert.deepEqual(
    (await repo.db.apply({ changesetIds, merge: true })).results.map(({ error }) => error),
    [null, null],
  );
  assert.equal(repo.trusted("f"), "top\n2\n3\n4\nbottom\n");
  await repo.db.verifyLedger({ deep: true });
});

sandboxTest("a run merges as it lands, and a person can let it skip the checks", async (world) => {
  const repo = await world.database();
  await addCheck(repo, BUILD);
  const { runId } = await runScript(repo, "echo one > one.txt", { write: ["."] });
  await repo.land({ "two.txt": "two\n" });
  assert.deepEqual(repo.ok("run", "--resume", runId, "--apply", "--merge", "--", "true").checks, ["build"]);
  const skipping = [
    "--write",
    ".",
    "--apply",
    "--skip-checks",
    "known",
    "--",
    "sh",
    "-c",
    "echo BAD > one.txt",
  ];
  assert.equal(repo.ok("run", ...skipping).skippedChecks, "known");
  assert.deepEqual([repo.trusted("one.txt"), repo.trusted("two.txt")], ["BAD\n", "two\n"]);
});

test("no tool of MCP can skip the checks", () => {
  for (const { options, tool, agentTool } of Object.values(DESCRIPTORS))
    for (const terms of [tool, agentTool].filter(Boolean))
      assert.ok(
        !optionsSchemas[options].properties.skipChecks || terms.without.includes("skipChecks"),
        terms.name,
      );
});

sandboxTest("a pass is not reused for the same tree with other files staged", async (world) => {
  const repo = await world.database({ old: "BAD\n", other: "1\n" });
  await addCheck(repo, "! git diff --cached | grep '^+BAD'");
  await repo.land({ other: "2\n" });
  await repo.land({ old: "mended\n" });
  await refusal("E_CHECK_FAILED", repo.land({ old: "BAD\n" }));
});

sandboxTest("a pass is not reused with another runtime", async (world) => {
  const tools = world.place(world.freshPath("tools"));
  world.usePrograms(tools.write({ "bin/ruby": { executable: "#!/bin/sh\ntrue\n" } }).path("bin"));
  const repo = await world.database();
  await addCheck(repo, "ruby");
  const changesetId = await propose(repo, { one: "1\n" });
  assert.ok((await repo.db.runChecks({ changesetId })).passed);
  tools.write({ "bin/ruby": { executable: "#!/bin/sh\nfalse\n" } });
  await refusal("E_CHECK_FAILED", repo.db.apply({ changesetId }));
});

sandboxTest("a check that fails on a branch names the branch, and not the trusted commit", async (world) => {
  const repo = await world.database();
  await addCheck(repo, BUILD);
  const land = (files, options) => repo.land(files, { branch: "topic", ...options });
  const ofChanges = await refusal("E_CHECK_FAILED", land({ one: "BAD\n" }));
  await land({ two: "BAD\n" }, { skipChecks: "To break the branch" });
  const ofBranch = await refusal("E_CHECK_FAILED", land({ three: "good\n" }));
  assert.match(ofChanges.message, /on the tree that would land on branch topic/);
  assert.match(ofBranch.message, /on branch topic itself/);
  for (const { message, hint } of [ofChanges, ofBranch]) assert.doesNotMatch(message + hint, /trusted/);
});
