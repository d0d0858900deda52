import assert from "node:assert/strict";
import { test } from "../../support/suite.js";

const FILES = {
  "README.md": "Read me\n",
  "src/parseTree.ts": "export const Needle = 1;\n",
  "src/http_client.py": "import os\n# a needle, and [a-z]*\n",
  "src/XMLReader2.java": "class A {}\n",
  "docs/Café Straße.md": "CAFÉ\n",
  "docs/tree/intro.md": "intro\n",
  "app/[id]/c++.txt": "plus\n",
  "book/01.md": "one\n",
  "book/02.md": "two\n",
  link: { link: "README.md" },
};

const pathsOf = ({ entries }) => entries.map(({ path }) => path);
const finder = (db) => async (terms, options) => pathsOf(await db.query({ terms: [terms], ...options }));

test("terms match prefixes and parts of names, in any case and Unicode form", async (world) => {
  const find = finder((await world.database(FILES)).db);
  const cases = {
    "src/parseTree.ts": ["pars", "PARSETREE", "parse_tree", "tree src", "ｐａｒｓｅ", "src/parseTree.ts"],
    "src/http_client.py": ["client", "httpClient", "HTTP-CLIENT"],
    "src/XMLReader2.java": ["xml", "reader2", "xmlreader"],
    "docs/Café Straße.md": ["cafe\u0301", "CAFÉ", "strasse", "STRAẞE"],
    "app/[id]/c++.txt": ["[id] txt", "++", '"c++" (app)'],
  };
  for (const [path, queries] of Object.entries(cases))
    for (const terms of queries) assert.deepEqual(await find(terms), [path], terms);
  for (const terms of ["arse", "parse client", "*", "readme OR intro"])
    assert.deepEqual(await find(terms), [], terms);
  assert.deepEqual(await find("tree"), ["docs/tree", "src/parseTree.ts", "docs/tree/intro.md"]);
});

test("any substring of Chinese or Japanese text matches, and nothing else", async (world) => {
  const { db } = await world.database(FILES);
  const long = "a".repeat(60);
  await db.setSummary({ path: "book/01.md", text: "林黛玉初进贾府遇见宝玉" });
  await db.setSummary({
    path: "book/02.md",
    text: `林黛，黛玉。データベースを検索するAPI 𠮷野家 ΟΔΟΣ ${long}b`,
  });
  const find = finder(db);
  for (const terms of ["林黛玉", "黛玉 宝玉", "府", "进贾府遇见"])
    assert.deepEqual(await find(terms), ["book/01.md"], terms);
  for (const terms of [
    "ベース",
    "ﾍﾞｰｽ",
    "ベース".normalize("NFD"),
    "を検索",
    "するapi",
    "𠮷野",
    "οδος",
    `${long}b`,
  ])
    assert.deepEqual(await find(terms), ["book/02.md"], terms);
  for (const terms of ["宝黛", `${long}c`]) assert.deepEqual(await find(terms), [], terms);
});

test("a record names its last change, and a removed one the last commit that held it", async (world) => {
  const repo = world.repository({ "old/gone.txt": "gone\n", "kept.TXT": "kept\n" });
  const first = repo.git("rev-parse", "HEAD");
  const second = repo.commit({ old: null });
  const { db } = await world.initialise(repo);
  const { commit, changesetId } = await repo.land({ "kept.TXT": "changed\n" });
  assert.deepEqual((await db.query()).entries, [
    {
      path: "kept.TXT",
      kind: "file",
      status: "active",
      type: "txt",
      size: 8,
      oid: repo.git("rev-parse", `${commit}:kept.TXT`),
      commit,
      time: new Date(repo.git("log", "-1", "--format=%cI", commit)).toISOString(),
      changesetId,
      lastHeldBy: null,
      summary: "TXT file of 8 bytes",
      summarySource: "mechanical",
      tags: [],
      resource: null,
      metadata: {},
      stale: false,
    },
  ]);
  const removed = (await db.query({ status: "removed" })).entries;
  assert.deepEqual(
    removed.map((entry) => [entry.path, entry.kind, entry.commit, entry.lastHeldBy, entry.changesetId]),
    [
      ["old", "directory", second, first, null],
      ["old/gone.txt", "file", second, first, null],
    ],
  );
});

test("filters combine", async (world) => {
  const repo = await world.database(FILES);
  const { db } = repo;
  const start = repo.git("rev-parse", "HEAD");
  await db.setSummary({ path: "book/01.md", text: "First", tag: ["Draft", "prose"], resource: "novel" });
  await db.setSummary({ path: "book/02.md", text: "Second", tag: ["prose"] });
  await repo.land({ "book/02.md": "more\n" });
  const cases = [
    [{ under: "./book/" }, ["book", "book/01.md", "book/02.md"]],
    [{ under: "boo" }, []],
    [{ glob: ["*.py", "./README.*"] }, ["README.md", "src/http_client.py"]],
    [{ glob: ["docs/Caf*", "src/parseTree.[st]s"] }, ["docs/Café Straße.md", "src/parseTree.ts"]],
    [{ glob: ["book/*", "!./book/01.md"] }, ["book/02.md"]],
    [{ kind: "symlink" }, ["link"]],
    [{ tag: ["draft", "prose"] }, ["book/01.md"]],
    [{ resource: "novel" }, ["book/01.md"]],
    [{ stale: true }, ["book/02.md"]],
    [{ unsummarized: true, under: "book" }, ["book"]],
    [{ changedSince: start }, ["book", "book/02.md"]],
    [{ changedSince: "2999-01-01" }, []],
    [{ changedSince: "7d", kind: "symlink" }, ["link"]],
    [{ grep: "NEEDLE" }, ["src/http_client.py", "src/parseTree.ts"]],
    [{ grep: "needle", terms: ["parse"] }, ["src/parseTree.ts"]],
    [{ grep: "[a-z]*" }, ["src/http_client.py"]],
    [{ grep: "cafe\u0301" }, ["docs/Café Straße.md"]],
    [{ grep: "plus", terms: ["nothing"] }, []],
  ];
  // A duration wins over a commit that happens to go by the same name.
  repo.git("tag", "365d");
  cases.push([{ changedSince: "365d", kind: "symlink" }, ["link"]]);
  repo.write({ "README.md": "a needle that has not landed\n" });
  for (const [options, paths] of cases)
    assert.deepEqual(pathsOf(await db.query(options)), paths, JSON.stringify(options));
  assert.deepEqual((await db.query({ grep: "a needle" })).entries[0].lines, [
    { line: 2, text: "# a needle, and [a-z]*" },
  ]);
  for (const options of [
    { changedSince: "01/02/2026" },
    { changedSince: "2026-02-30" },
    { cursor: "x" },
    { grep: "a\nb" },
    { grep: "a", status: "removed" },
  ])
    await assert.rejects(db.query(options), { code: "E_USAGE" }, JSON.stringify(options));
});

test("a page continues where the last ended, though changes land between them", async (world) => {
  const repo = await world.database(FILES);
  const first = await repo.db.query({ under: "book", kind: "file", limit: 1 });
  await repo.land({ "book/00.md": "", "book/015.md": "" });
  const rest = await repo.db.query({ under: "book", kind: "file", cursor: first.nextCursor });
  assert.deepEqual([first.total, ...pathsOf(first)], [2, "book/01.md"]);
  assert.deepEqual([rest.total, rest.nextCursor, ...pathsOf(rest)], [4, null, "book/02.md", "book/015.md"]);
});

test("a view confines results, totals and summaries, and so does its workspace", async (world) => {
  const repo = await world.database(FILES);
  await repo.db.setSummary({ path: "src/parseTree.ts", text: "secret" });
  await repo.db.setSummary({ path: "src", text: "holds a secret" });
  const workspace = await repo.view({ read: ["src"], hide: ["*.ts"] });
  const inside = await workspace.open();
  for (const [db, options] of [
    [repo.db, { view: workspace.view.viewId }],
    [repo.db, { visible: (path) => /\.(py|java)$/.test(path) }],
    [inside, {}],
  ]) {
    assert.deepEqual(pathsOf(await db.query(options)), ["src/XMLReader2.java", "src/http_client.py"]);
    assert.equal((await db.query({ ...options, terms: ["secret"] })).total, 0);
    assert.equal((await db.query({ ...options, grep: "needle" })).total, 1);
  }
  assert.equal((await inside.listSummaries()).total, 0);
  await assert.rejects(inside.getSummary({ path: "src/parseTree.ts" }), { code: "E_NOT_FOUND" });
  await assert.rejects(inside.setSummary({ path: "src", text: "x" }), { code: "E_UNAUTHORIZED" });
});

test("a view is made from a query, and its matches are frozen as paths", async (world) => {
  const repo = await world.database(FILES);
  await repo.db.setSummaries({
    summaries: [
      { path: "book", resource: "novel" },
      { path: "README.md", tags: ["guide"] },
      { path: "book/01.md", tags: ["guide"] },
      { path: "link", tags: ["guide"] },
    ],
  });
  const selection = {
    readQuery: ["http client"],
    readTag: ["guide"],
    writeResource: ["novel"],
    hide: ["link"],
  };
  const workspace = await repo.view(selection);
  const { read, write } = workspace.view.scope;
  assert.deepEqual({ read, write }, { read: ["README.md", "src/http_client.py"], write: ["book"] });
  assert.deepEqual(Object.keys(workspace.files()).sort(), [
    "README.md",
    "book/01.md",
    "book/02.md",
    "src/http_client.py",
  ]);
  const globbed = await repo.view({ readResource: ["novel"], writeGlob: ["02.md"] });
  assert.deepEqual(globbed.view.scope.read, ["book/01.md"]);
  for (const readQuery of [["nothing"], [" "]])
    await assert.rejects(repo.view({ readQuery }), { code: "E_NOT_FOUND" });
});

test("the commands print what their schemas say, and summaries as text", async (world) => {
  const repo = await world.database(FILES);
  const book = repo.at("book");
  assert.equal(book.ok("summary", "set", "01.md", "--text", "Red \u001b[31m", "--meta", "a=b").changed, 1);
  assert.deepEqual(book.ok("summary", "get", "01.md").metadata, { a: "b" });
  assert.equal(repo.ok("summary", "list").total, 1);
  assert.equal(repo.ok("index", "rebuild").records, 16);
  assert.deepEqual(pathsOf(book.ok("index", "query", "red", "--under", ".", "--grep", "one")), [
    "book/01.md",
  ]);
  assert.equal(repo.awbs("index", "query", "red").stdout, "book/01.md  Red \\u001b[31m\n1 match.\n");
  assert.equal(repo.git("status", "--porcelain"), "");
});
