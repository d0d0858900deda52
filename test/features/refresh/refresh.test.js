import assert from "node:assert/strict";
import * as fs from "node:fs";
import { runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const paths = (items) => items.map(({ path }) => path);
const lines = (...changed) =>
  `${["one", "two", "three", "four", "five"].map((line, at) => changed[at] ?? line).join("\n")}\n`;

test("a refresh brings in what landed, keeps edits and ignored files, and touches nothing else", async (world) => {
  const repo = await world.database({
    ...SAMPLE,
    ".gitignore": "*.log\n",
    "src/old/x": "x",
    "src/shape": "file",
  });
  const ws = await repo.view({ read: ["docs"], write: ["src"], label: "mine", ttl: "1h", maxFiles: 5 });
  ws.write({ "src/a.txt": "mine\n", "src/run.log": "log" });
  const untouched = fs.statSync(ws.path("src/b.txt"));
  await repo.land({
    "docs/guide.md": { executable: "new\n" },
    "docs/link": { link: "guide.md" },
    "src/old": null,
    "src/shape": null,
    "src/shape/in": "dir",
    "lib/c.txt": "unseen",
  });
  const before = ws.files();
  assert.equal((await repo.db.refreshView({ workspace: ws.dir, dryRun: true })).changes.length, 5);
  assert.deepEqual(ws.files(), before);

  const { viewId, predecessor, baseCommit } = repo.ok("view", "refresh", ws.view.viewId.slice(0, 8));
  assert.deepEqual([predecessor, baseCommit], [ws.view.viewId, repo.git("rev-parse", "HEAD")]);
  assert.deepEqual(ws.files(), {
    "docs/guide.md": { executable: "new\n" },
    "docs/link": { link: "guide.md" },
    "src/a.txt": "mine\n",
    "src/b.txt": "b\n",
    "src/run.log": "log",
    "src/shape/in": "dir",
  });
  assert.ok(!ws.has("src/old"));
  assert.equal(fs.statSync(ws.path("src/b.txt")).ctimeMs, untouched.ctimeMs);
  assert.equal(ws.git("status", "--porcelain"), " M src/a.txt");
  const [old, next] = await Promise.all(
    [predecessor, viewId].map((id) => repo.db.inspectView({ viewId: id })),
  );
  assert.equal(old.state, "refreshed");
  for (const term of ["scope", "label", "expiresAt", "maxFiles"])
    assert.deepEqual(next.contract[term], old.contract[term]);
  assert.equal((await repo.db.refreshView({ viewId })).predecessor, null);
  await refusal("E_VIEW_REVOKED", repo.db.refreshView({ viewId: predecessor }));
  assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), ["src/a.txt"]);
  await repo.db.verifyLedger({ deep: true });
});

test("an applied view is refreshed from what it landed, also through --map", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src", "out"] })).write({
    "src/a.txt": "1",
    "src/new": "1",
    "out/r.md": "text",
  });
  await repo.db.apply({ workspace: ws.dir, map: ["out/r.md=chapters/1.md"] });
  await repo.land({ "src/new": "theirs" });
  ws.write({ "src/a.txt": "a\n" });
  await repo.db.refreshView({ workspace: ws.dir });
  assert.deepEqual(ws.files(), { "src/a.txt": "a\n", "src/b.txt": "b\n", "src/new": "theirs" });
  assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), ["src/a.txt"]);
});

test("apply --refresh lands again and again in one directory, and a repeat replays", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "1" });
  const first = repo.ok("apply", "--workspace", ws.dir, "--refresh", "--operation-id", "step 1");
  const again = await repo.db.apply({ workspace: ws.dir, refresh: true, operationId: "step 1" });
  assert.deepEqual(
    [again.replayed, again.commit, again.refreshed.viewId],
    [true, first.commit, first.refreshed.viewId],
  );
  const { changesetId } = await repo.db.collect({ workspace: ws.write({ "src/a.txt": "2" }).dir });
  const { viewId } = (await repo.db.apply({ changesetId, refresh: true })).refreshed;
  assert.deepEqual([repo.read("src/a.txt"), ws.git("status", "--porcelain")], ["2", ""]);

  await repo.land({ "src/b.txt": "3" });
  const next = await repo.db.refreshView({ viewId, operationId: "step 3" });
  for (const target of [{ viewId }, { workspace: ws.dir }]) {
    const repeat = await repo.db.refreshView({ ...target, operationId: "step 3" });
    assert.deepEqual([repeat.replayed, repeat.viewId], [true, next.viewId]);
  }
  await refusal("E_CONFLICT", repo.db.refreshView({ workspace: ws.dir, expect: first.commit }));
});

test("where both sides changed a file nothing happens; --merge leaves a violation until it is resolved", async (world) => {
  const repo = await world.database({
    clean: lines(),
    clash: lines(),
    gone: lines(),
    binary: "\0base",
    other: "1",
  });
  const ws = await repo.view({ write: ["."] });
  ws.write({ clean: { executable: lines("mine") }, clash: lines("mine"), gone: "mine", binary: "\0mine" });
  await repo.land({
    clean: lines(null, null, null, null, "theirs"),
    clash: lines("theirs"),
    gone: null,
    binary: "\0theirs",
    other: "2",
  });
  const before = ws.files();
  const { details } = await refusal("E_CONFLICT", repo.db.refreshView({ workspace: ws.dir }));
  assert.deepEqual([paths(details.conflicts), ws.files()], [["binary", "clash", "clean", "gone"], before]);

  const { merged, conflicts } = repo.ok("view", "refresh", "--workspace", ws.dir, "--merge");
  assert.deepEqual([merged, paths(conflicts)], [["clean"], ["binary", "clash", "gone"]]);
  assert.deepEqual(ws.files().clean, { executable: lines("mine", null, null, null, "theirs") });
  assert.match(ws.read("clash"), /^<{7} workspace\nmine\n={7}\ntheirs\n>{7} trusted\n/);
  assert.deepEqual([ws.read("binary"), ws.read("binary.awbs-conflict")], ["\0mine", "\0theirs"]);
  const violations = async () =>
    paths((await refusal("E_SCOPE_VIOLATION", repo.db.apply({ workspace: ws.dir }))).details.violations);
  assert.deepEqual(await violations(), ["binary", "clash", "gone"]);

  await repo.land({ other: "3" });
  ws.write({ clash: `${ws.read("clash")}more\n`, "gone.awbs-conflict": null });
  await repo.db.refreshView({ workspace: ws.dir });
  assert.deepEqual(await violations(), ["binary", "clash"]);
  ws.write({ clash: "settled\n", "binary.awbs-conflict": null });
  assert.deepEqual(paths((await repo.db.apply({ workspace: ws.dir })).changes), [
    "binary",
    "clash",
    "clean",
    "gone",
  ]);
});

test("conflict markers land in no mode", async (world) => {
  const repo = await world.database();
  for (const mode of ["lenient", "review"]) {
    const ws = (await repo.view({ write: ["src"], mode })).write({
      "src/a.txt": "mine\n",
      "src/b.txt": mode,
    });
    await repo.land({ "src/a.txt": `${mode}\n` });
    await repo.db.refreshView({ workspace: ws.dir, merge: true });
    const { changes, dropped } = await repo.db.apply({ workspace: ws.dir, approve: true });
    assert.deepEqual([paths(changes), paths(dropped)], [["src/b.txt"], ["src/a.txt"]]);
  }
  await repo.db.verifyLedger({ deep: true });
});

test("a refresh writes through no link and over no ignored file", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.log\n" });
  const outside = world.place().at("outside").write({ "guide.md": "guide\n", "refs/heads/view": "kept" });
  const ws = await repo.view({ write: ["."] });
  ws.write({
    docs: { link: outside.dir },
    "src/a.txt": { link: outside.path("guide.md") },
    "notes.log": "mine",
  });
  ws.write({
    ".git/refs": { link: outside.path("refs") },
    ".git/objects": { link: outside.dir },
    ".git/index": { link: outside.path("guide.md") },
  });
  ws.write({ ".awbs-view.json": { link: outside.path("guide.md") } });
  const theirs = await repo.view({ write: ["docs", "src", "notes.log"] });
  theirs.write({ "docs/guide.md": "new", "docs/more/x": "new", "src/a.txt": "new", "notes.log": "theirs" });
  await repo.db.apply({ workspace: theirs.dir });
  const { conflicts } = await repo.db.refreshView({ workspace: ws.dir, merge: true });
  assert.deepEqual(paths(conflicts), ["docs/guide.md", "docs/more/x", "notes.log", "src/a.txt"]);
  assert.deepEqual(outside.files(), { "guide.md": "guide\n", "refs/heads/view": "kept" });
  assert.equal(ws.read("notes.log"), "mine");
});

test("the agent's commits, branches and stashes survive, and its Git shows what is to land", async (world) => {
  const repo = await world.database();
  for (const standalone of [false, true]) {
    const ws = await repo.view({ write: ["src"], standalone });
    ws.write({ "src/a.txt": "stashed" }).git("stash");
    ws.git("switch", "-c", "topic/one");
    const commit = ws.commit({ "src/a.txt": "committed" });
    ws.git("gc", "--quiet");
    await repo.land({ [`src/${standalone}/new`]: `theirs ${standalone}` });
    await repo.db.refreshView({ workspace: ws.dir });
    assert.equal(ws.git("status", "--porcelain", "--branch"), "## topic/one\nM  src/a.txt");
    assert.deepEqual([ws.git("rev-parse", "HEAD^"), ws.git("show", "stash:src/a.txt")], [commit, "stashed"]);
    ws.git("fsck", "--strict");
  }
  const ws = (await repo.view({ write: ["src"] })).write({ ".git/rebase-merge/onto": "" });
  await repo.land({ "src/b.txt": "new" });
  assert.match(
    (await refusal("E_WORKSPACE", repo.db.refreshView({ workspace: ws.dir }))).hint,
    /rebase --abort/,
  );
});

test("a successor loses what the policy now hides, and a tracked file displaces a provided one", async (world) => {
  const repo = await world.database();
  const ws = await repo
    .write({ "src/.env": "local" })
    .view({ read: ["docs"], write: ["src"], provide: ["src/.env"] });
  await repo.write({ "src/.env": null }).land({ "src/.env": "tracked", "docs/guide.md": "secret" });
  await repo.db.setPolicy({ hidden: ["docs/"] });
  await repo.db.refreshView({ workspace: ws.dir });
  assert.deepEqual(ws.files(), { "src/.env": "tracked", "src/a.txt": "a\n", "src/b.txt": "b\n" });
  assert.deepEqual(Object.values(repo.at(".git/awbs/trash").files()), ["local"]);
  assert.deepEqual(
    paths((await repo.db.collect({ workspace: ws.write({ "src/.env": "edit" }).dir })).changes),
    ["src/.env"],
  );
});

test("an edit made while the refresh is being signed is kept, as a conflict", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  await repo.land({ "src/a.txt": "theirs", "src/b.txt": null });
  const journal = `.git/awbs/refreshes/${ws.view.viewId}`;
  const clock = () => (
    repo.has(journal) && ws.write({ "src/a.txt": "late", "src/b.txt": "late" }),
    new Date()
  );
  const { conflicts } = await (await repo.open({ clock })).refreshView({ workspace: ws.dir });
  assert.deepEqual(paths(conflicts).sort(), ["src/a.txt", "src/b.txt"]);
  assert.deepEqual(
    ["src/a.txt", "src/b.txt", "src/a.txt.awbs-conflict"].map((name) => ws.read(name)),
    ["late", "late", "theirs"],
  );
});

test("naming a view that was replaced points to its successor", async (world) => {
  const repo = await world.database();
  const { viewId } = (await repo.view({ write: ["src"] })).view;
  const successor = await repo.db.grantView({ viewId, write: ["docs"] });
  for (const method of ["revokeView", "refreshView"]) {
    const { hint } = await refusal("E_VIEW_REVOKED", repo.db[method]({ viewId }));
    assert.ok(hint.startsWith(`Name view ${successor.viewId.slice(0, 8)} instead.`), hint);
  }
  const { warnings } = await repo.db.removeView({ viewId });
  assert.equal(warnings[0].details.successor, successor.viewId);
});

test("a revoked or expired view, or a failed signature, leaves the workspace as it is", async (world) => {
  const repo = await world.database();
  const [revoked, brief] = [
    await repo.view({ write: ["src"] }),
    await repo.view({ write: ["src"], ttl: "1h" }),
  ];
  await repo.db.revokeView({ viewId: revoked.view.viewId });
  await repo.land({ "src/a.txt": "new" });
  await refusal("E_VIEW_REVOKED", repo.db.refreshView({ workspace: revoked.dir }));
  const later = await repo.open({ clock: () => new Date(Date.now() + 7_200_000) });
  await refusal("E_VIEW_EXPIRED", later.refreshView({ workspace: brief.dir }));
  await refusal("E_CONFLICT", repo.db.refreshView({ workspace: brief.dir, expect: "HEAD^" }));
  assert.deepEqual([revoked.read("src/a.txt"), brief.read("src/a.txt")], ["a\n", "a\n"]);
  const both = await Promise.allSettled([1, 2].map(() => repo.db.refreshView({ workspace: brief.dir })));
  assert.equal(both.filter(({ value }) => value?.predecessor).length, 1, JSON.stringify(both));
  assert.deepEqual([brief.read("src/a.txt"), (await repo.db.listViews()).views.length], ["new", 1]);
});

test("a refresh converts line endings and moves submodules as a checkout would", async (world) => {
  const repo = world.repository({ ".gitattributes": "*.txt eol=crlf\n", "src/a.txt": lines() });
  const gitlinks = (...entries) => {
    for (const [path, digit] of entries)
      repo.git(
        "update-index",
        "--add",
        "--cacheinfo",
        `${digit === "0" ? 0 : 160000},${digit.repeat(40)},${path}`,
      );
    repo.rawGit("commit", "--quiet", "-m", "Submodules");
  };
  gitlinks(["src/moved", "1"], ["src/dropped", "2"]);
  const ws = await (await world.initialise(repo)).view({ write: ["src"] });
  ws.write({ "src/a.txt": lines("mine").replaceAll("\n", "\r\n") });
  repo.write({ "src/a.txt": lines(null, null, null, null, "theirs") }).git("add", "src/a.txt");
  repo.git("rm", "--cached", "src/dropped");
  gitlinks(["src/moved", "3"], ["src/added", "4"]);
  await repo.db.adopt({ revision: "HEAD" });
  assert.deepEqual((await repo.db.refreshView({ workspace: ws.dir, merge: true })).conflicts, []);
  assert.deepEqual(fs.readdirSync(ws.path("src")).sort(), ["a.txt", "added", "moved"]);
  await repo.db.apply({ workspace: ws.dir });
  assert.equal(repo.trusted("src/a.txt"), lines("mine", null, null, null, "theirs"));
});

test("a refresh waits for a revert that the agent has left halfway", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  ws.commit({ "src/a.txt": "tried\n" });
  ws.git("revert", "--no-commit", "HEAD");
  await repo.land({ "src/b.txt": "newer\n" });
  const { hint } = await refusal("E_WORKSPACE", repo.db.refreshView({ workspace: ws.dir }));
  assert.match(hint, /git revert --abort/);
  ws.git("revert", "--abort");
  await repo.db.refreshView({ workspace: ws.dir });
  assert.deepEqual([ws.read("src/a.txt"), ws.read("src/b.txt")], ["tried\n", "newer\n"]);
});

const STAGING = `echo staged > src/a.txt; git add src; echo later >> src/a.txt; echo unstaged > src/b.txt
  git mv src/old src/moved; git rm -q src/file; mkdir src/file; echo in > src/file/in; git add src/file
  echo intended > src/intended; git add --intent-to-add src/intended`;
const STAGED = "git status --porcelain --no-renames; git show :src/a.txt :src/moved";
const STILL_STAGED = `MM src/a.txt\n M src/b.txt\nD  src/file\nA  src/file/in\nA  src/moved\nD  src/old\n?? src/intended\nstaged\nold\n`;
const TO_STAGE_IN = { ...SAMPLE, "src/old": "old\n", "src/file": "file\n" };

test("a grant and a refresh leave staged what the agent has staged", async (world) => {
  const repo = await world.database(TO_STAGE_IN);
  const ws = await repo.view({ write: ["src"] });
  ws.run("sh", ["-ec", STAGING]);
  await repo.db.grantView({ workspace: ws.dir, read: ["lib"] });
  assert.equal(ws.run("sh", ["-ec", STAGED]).stdout, STILL_STAGED);
  await repo.land({ "src/theirs": "theirs\n", "lib/c.txt": "changed\n" });
  await repo.db.refreshView({ workspace: ws.dir });
  assert.equal(ws.run("sh", ["-ec", STAGED]).stdout, STILL_STAGED);
  ws.git("fsck", "--strict");
});

sandboxTest("so does the refresh of a mounted view", async (world) => {
  const repo = await world.database(TO_STAGE_IN);
  const { runId } = await runWell(repo, STAGING, { write: ["src"], files: "mount" });
  await repo.land({ "src/theirs": "theirs\n" });
  assert.equal((await runWell(repo, STAGED, { resume: runId, refresh: true })).output, STILL_STAGED);
});

test("an ignored file that the agent has added is collected beside one that it only intends to add", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.log\n" });
  const ws = (await repo.view({ write: ["src"] })).write({ "src/kept.log": "kept", "src/later": "later" });
  ws.git("add", "--force", "src/kept.log");
  ws.git("add", "--intent-to-add", "src/later");
  assert.deepEqual(paths((await repo.db.collect({ workspace: ws.dir })).changes), [
    "src/kept.log",
    "src/later",
  ]);
});
