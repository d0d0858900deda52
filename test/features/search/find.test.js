import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const FILES = {
  "book/02.md": "# 第二回\n\n这林如海姓林名海。\n今只有嫡妻贾氏生得一女，乳名黛玉，父亲爱如珍宝。\n",
  "book/03.md": "# 第三回\n\n宝玉看罢，笑道：这个妹妹我曾见过的。\n",
  "book/34.md": "Mr. Darcy walked about the room.\n\nHe had proposed, and she had refused the proposal.\n",
  "book/35.md": "Mr. Darcy handed her a letter.\n",
  "src/lexer.ts": "export function splitTokens(source) {\n  return source.split(' ');\n}\n",
  "src/main.ts": "import { splitTokens } from './lexer';\nconsole.log(splitTokens(input));\n",
  "src/net.ts": "export const wait = 5;\n",
  "src/disk.ts": "export const size = 7;\n",
  "secret/plan.md": "The proposal to buy the walrus.\n",
};

const first = async (db, text, options) => (await db.find({ text, ...options })).entries[0];

test("find ranks by contents, names, summaries, commits and tasks, with no term required", async (world) => {
  const repo = world.repository(FILES);
  repo.commit({ "src/net.ts": "export const wait = 9;\n" }, "Cure the flaky handshake");
  repo.git("mv", "src/net.ts", "src/wire.ts");
  repo.commit({}, "Rename");
  const { db } = await world.initialise(repo);
  const chinese = await first(db, "林黛玉的父亲");
  assert.deepEqual([chinese.path, chinese.snippets[0].line], ["book/02.md", 4]);
  for (const [text, path] of [
    ["Darcy proposal", "book/34.md"],
    ["chapter 3", "book/03.md"],
    ["`split_tokens` loses a quux", "src/lexer.ts"],
    ["see src/disk.ts:12", "src/disk.ts"],
    ["Handshakes are flaky again", "src/wire.ts"],
  ])
    assert.equal((await first(db, text)).path, path, text);
  assert.deepEqual((await db.find({ text: "xyzzy" })).entries, []);
  await refusal("E_USAGE", db.find({ text: " \n" }));

  await db.setSummary({ path: "src/disk.ts", text: "Quota of the archive" });
  const { taskId } = await db.openTask({ goal: "Translate the epistolary scenes" });
  const place = await repo.view({ write: ["book", "src"], task: taskId });
  await db.apply({ workspace: place.write({ "book/35.md": "Une lettre.\n" }).dir, message: "Work" });
  assert.equal((await first(db, "epistolary")).path, "book/35.md");
  await repo.land({ "src/disk.ts": "export const size = 8;\n" });
  const { path, stale } = await first(db, "archive quota");
  assert.deepEqual([path, stale], ["src/disk.ts", true]);
});

test("find reads the area that a title starts with, and knows which files change together", async (world) => {
  const twins = ["api/one.ts", "api/two.ts", "cli/one.ts", "config-files/one.ts"];
  const repo = world.repository({
    ...Object.fromEntries(twins.map((path) => [path, "retry\n"])),
    "net.ts": "",
  });
  for (const round of [1, 2, 3])
    repo.commit(
      { "net.ts": `handshake retry ${round}\n`, "api/two.ts": `retry\n${"\n".repeat(round)}` },
      "Work",
    );
  const { db } = await world.initialise(repo);
  const paths = async (text) => (await db.find({ text, limit: 2 })).entries.map(({ path }) => path);
  assert.deepEqual(await paths("Retry the handshake"), ["net.ts", "api/two.ts"]);
  for (const text of ["fix(configuration): retry", "config-files: retry\n\nSigned-off-by: cli"])
    assert.equal((await paths(text))[0], "config-files/one.ts", text);
});

/** In each case, `path` would lose without the evidence in question, if only by the order of names. */
const EVIDENCE = {
  "a literal that a file holds letter for letter": {
    files: { "a.ts": "deny(fs); colour = dry + run;\n", "b.ts": "FS.deny; colour = '--dry-run';\n" },
    texts: ["Wrong\n\nSee fs.deny", "Wrong\n\nSee `colour = '`"],
    path: "b.ts",
  },
  "words of the title that stand side by side": {
    files: { "a.ts": "busy reader, loops\n", "b.ts": "reader, busy loops\n" },
    texts: ["End the busy loop"],
    path: "b.ts",
  },
  "a term that one file has to itself": {
    files: { "a.ts": "frame, read\n", "b.ts": "readFrame\n" },
    texts: ["Wrong\n\nIt cannot read frame"],
    path: "b.ts",
  },
  "a path with no words but the task's": {
    files: { "extra/cache/store.ts": "", "lru/store.ts": "", "z/cache/store.ts": "" },
    texts: ["Empty the store of the cache"],
    path: "z/cache/store.ts",
  },
  "code before prose that says the same": {
    files: { "a.md": "handshake\n", "b.ts": "handshake\n" },
    texts: ["handshake"],
    path: "b.ts",
  },
};

for (const [name, { files, texts, path }] of Object.entries(EVIDENCE)) {
  test(`find favours ${name}`, async (world) => {
    const { db } = await world.database(files);
    for (const text of texts) assert.equal((await first(db, text, { limit: 1 })).path, path, text);
  });
}

test("find favours the files of commits whose titles hold the whole area", async (world) => {
  const repo = world.repository({ "a.ts": "", "b.ts": "" });
  for (let round = 0; round < 20; round++) {
    repo.commit({ "b.ts": `${round}\n` }, "wire codec: work");
    repo.commit({ "a.ts": `${round}\n` }, "wire: work\n\ncodec, retry");
  }
  const { db } = await world.initialise(repo);
  const lead = async (text) => {
    const scores = Object.fromEntries(
      (await db.find({ text })).entries.map(({ path, score }) => [path, score]),
    );
    return scores["b.ts"] - scores["a.ts"];
  };
  assert.ok((await lead("wire codec: retry")) > (await lead("wire codec, retry")));
});

test("a commit's message tells of its tests only if it changed nothing else", async (world) => {
  const repo = world.repository(FILES);
  repo.commit({ "src/net.ts": "1\n", "test/net.ts": "1\n", "CHANGELOG.md": "1\n" }, "Cure the handshake");
  repo.commit({ "test/disk.ts": "1\n" }, "Cover the quota");
  const { db } = await world.initialise(repo);
  const paths = async (text) => (await db.find({ text })).entries.map(({ path }) => path);
  assert.deepEqual([await paths("handshake"), await paths("quota")], [["src/net.ts"], ["test/disk.ts"]]);
});

test("the command reads an issue from standard input, and an empty query points to it", async (world) => {
  const repo = await world.database(FILES);
  const input = "\ufeffThe lexer is wrong\r\n\r\nIt splits tokens badly.\r\n";
  const { entries } = JSON.parse(
    repo.run("git-awbs", ["index", "find", "-", "--limit", "1", "--json"], { input }).stdout,
  );
  assert.deepEqual(
    entries.map(({ path }) => path),
    ["src/lexer.ts"],
  );
  assert.match(
    repo.awbs("index", "query", "Darcy", "proposal").stdout,
    /git awbs index find 'Darcy proposal'/,
  );
});

test("what a view cannot see has no effect on what it finds", async (world) => {
  const results = [];
  for (const secret of ["Darcy Darcy walrus proposal\n", "nothing\n"]) {
    const repo = world.repository(FILES);
    repo.commit({ "secret/plan.md": secret, "secret/more.md": secret, "book/35.md": "A letter.\n" }, secret);
    repo.commit({ "secret/plan.md": `${secret}!` }, secret);
    await world.initialise(repo);
    const place = await repo.view({ read: ["."], hide: ["/secret/"] });
    const text = "Darcy walrus proposal";
    results.push(
      place.ok("index", "find", text).entries,
      (await repo.db.findInWorkspace({ workspace: place.dir, text })).entries,
    );
  }
  assert.deepEqual(
    results[0].map(({ path }) => path),
    ["book/34.md"],
  );
  for (const entries of results) assert.deepEqual(entries, results[0]);
});

test("a file that was moved into a view leaves its earlier messages behind", async (world) => {
  const repo = world.repository(FILES);
  repo.commit({ "secret/plan.md": "Agreed.\n" }, "Dismiss the narwhal");
  repo.git("mv", "secret/plan.md", "book/plan.md");
  repo.commit({}, "Publish");
  repo.commit({ "book/plan.md": "Agreed by all.\n" }, "Count the votes");
  const { db } = await world.initialise(repo);
  const own = await (await repo.view({ read: ["book"] })).open();
  assert.equal((await first(db, "narwhal")).path, "book/plan.md");
  assert.equal(await first(own, "narwhal"), undefined);
  assert.equal((await first(own, "votes")).path, "book/plan.md");
});

test("under a directory, find still weighs tasks, and commits that changed other files too", async (world) => {
  const repo = world.repository(FILES);
  repo.commit(
    { "src/net.ts": "export const wait = 9;\n", "book/35.md": "A letter.\n" },
    "Cure the handshake",
  );
  const { db } = await world.initialise(repo);
  const { taskId } = await db.openTask({ goal: "Enlarge the quota" });
  const place = await repo.view({ write: ["book", "src"], task: taskId });
  const paths = ({ entries }) => entries.map(({ path }) => path);
  assert.deepEqual(paths(await db.find({ text: "handshake", under: "src" })), ["src/net.ts"]);
  assert.deepEqual(
    paths(await db.findInWorkspace({ workspace: place.dir, text: "handshake", path: "src" })),
    ["src/net.ts"],
  );
  await db.apply({
    workspace: place.write({ "src/disk.ts": "export const size = 8;\n" }).dir,
    message: "Work",
  });
  assert.deepEqual(paths(await db.find({ text: "quota", under: "src" })), ["src/disk.ts"]);
});

test("a workspace's searches tell of no message, count or view beyond its own, and end with it", async (world) => {
  const repo = world.repository(FILES);
  repo.commit({ "secret/plan.md": "Agreed.\n" }, "Buy the walrus");
  await world.initialise(repo);
  const [place, other] = [await repo.view({ read: ["book"] }), await repo.view({ read: ["src"] })];
  const progress = [];
  const db = await place.open({ onProgress: (one) => progress.push(one) });
  await db.find({ text: "Darcy" });
  assert.ok(progress.some(({ task }) => task === "Indexing contents"));
  assert.deepEqual(
    progress.filter((one) => "total" in one || "done" in one),
    [],
  );

  for (const changedSince of ["HEAD^{/walrus}", "HEAD^{/narwhal}"])
    await refusal("E_USAGE", db.query({ changedSince }));
  for (const changedSince of ["HEAD~1", "2999-01-01T14:00Z"])
    assert.equal((await db.query({ changedSince })).total, 0);
  assert.deepEqual((await repo.db.query({ changedSince: "HEAD^{/walrus}" })).entries, []);

  assert.equal((await db.query({ view: place.view.viewId.slice(0, 8) })).total, 4);
  await refusal("E_NOT_FOUND", db.query({ view: other.view.viewId }));

  repo.ok("view", "revoke", place.view.viewId);
  for (const search of [
    () => db.find({ text: "Darcy" }),
    () => db.query({ grep: "Darcy" }),
    () => db.links({ path: "book/34.md" }),
  ])
    await refusal("E_VIEW_REVOKED", search());
});

test("--read-find puts literal paths in the contract, and a stale summary that selects is named", async (world) => {
  const repo = await world.database(FILES);
  const view = (options) => repo.db.createView({ ...options, dryRun: true });
  assert.deepEqual((await view({ readFind: ["walrus proposal"], top: 1 })).scope.read, ["secret/plan.md"]);
  assert.deepEqual((await view({ readFind: ["walrus proposal"], top: 1, hide: ["/secret/"] })).scope.read, [
    "book/34.md",
  ]);
  await refusal("E_NOT_FOUND", view({ readFind: ["xyzzy"] }));
  await refusal("E_USAGE", view({ read: ["src"], top: 3 }));
  const ran = repo.awbs("run", "--no-sandbox", "--read-find", "Darcy", "--top", "2", "--", "ls", "book");
  assert.equal(ran.stdout, "34.md\n35.md\n", ran.stderr);

  await repo.db.setSummary({ path: "book/03.md", text: "Daiyu is alive" });
  assert.deepEqual((await view({ readQuery: ["alive"] })).warnings, []);
  await repo.land({ "book/03.md": "later\n" });
  for (const options of [{ readQuery: ["alive"] }, { readFind: ["alive"] }])
    assert.match((await view(options)).warnings[0].message, /stale summary.*book\/03.md/);
  const { dir } = await repo.view({ read: ["book"] });
  assert.ok(
    (await repo.db.searchWorkspace({ workspace: dir, query: "alive", in: "index" })).matches[0].stale,
  );
});

test("numbers match whatever their padding, and sort as numbers", async (world) => {
  const repo = await world.database(
    Object.fromEntries(
      ["ch10", "ch007", "ch70", "ch2", "第07回", "20260301"].map((name) => [`${name}.md`, ""]),
    ),
  );
  const found = async (...terms) => (await repo.db.query({ terms })).entries.map(({ path }) => path);
  for (const term of ["7", "07", "0007"]) assert.deepEqual(await found(term), ["ch007.md", "第07回.md"]);
  assert.deepEqual(
    [await found("ch7"), await found("第7回"), await found("2026")],
    [["ch007.md"], ["第07回.md"], ["20260301.md"]],
  );
  await repo.land({ "ch9.md": "" });
  assert.deepEqual(await found("ch"), ["ch2.md", "ch007.md", "ch9.md", "ch10.md", "ch70.md"]);
});
