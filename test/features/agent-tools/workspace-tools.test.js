import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const SECRETS = {
  "src/key.pem": "old secret\n",
  "src/vault/inner.pem": "inner secret\n",
  "lib/c.txt": "lib secret\n",
};
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

/** A view of `files`, and the library's tools bound to it. */
async function setUp(world, files = {}, { clock, ...view } = {}) {
  const repo = await world.database({ ...SAMPLE, ...SECRETS, ...files }, { clock });
  const place = await repo.view({ read: ["docs"], write: ["src"], hide: ["*.pem"], ...view });
  const bind = (name) => (options) => repo.db[name]({ workspace: place.dir, ...options });
  const tools = [
    ...["inspect", "list", "search", "diff", "submit"].map((verb) => [verb, bind(`${verb}Workspace`)]),
    ...["read", "write", "edit", "move", "delete"].map((verb) => [verb, bind(`${verb}WorkspaceFile`)]),
  ];
  return { repo, place, tools: Object.fromEntries(tools) };
}

test("nothing outside the view is reached by a path, a link or a search", async (world) => {
  const { repo, place, tools } = await setUp(world);
  const before = repo.files();
  place.write({ "src/out": { link: repo.path("lib") }, "src/leak": { link: repo.path("lib/c.txt") } });
  for (const path of ["../x", repo.path("lib/c.txt"), "src/../../x", ".git/config", ".awbs-view.json"]) {
    await refusal("E_USAGE", tools.read({ path }));
    await refusal("E_USAGE", tools.write({ path, content: "x" }));
    await refusal("E_USAGE", tools.move({ path: "src/a.txt", to: path }));
  }
  for (const path of ["lib/c.txt", "src/key.pem", "src/out/c.txt"]) {
    for (const tool of [tools.read, tools.list, tools.delete]) await refusal("E_NOT_FOUND", tool({ path }));
    await refusal("E_NOT_FOUND", tools.search({ path, query: "secret" }));
  }
  await refusal("E_USAGE", tools.write({ path: "src/out/new.txt", content: "x" }));
  await refusal("E_USAGE", tools.edit({ path: "src/leak", oldText: "lib", newText: "x" }));
  for (const options of [{ query: "secret" }, { query: "pem", in: "index" }, { query: "core", path: "." }])
    assert.deepEqual(await tools.search(options), { matches: [], more: false });
  assert.deepEqual((await tools.search({ query: "secret", path: "src/out" })).matches, []);
  const link = await tools.read({ path: "src/leak" });
  assert.deepEqual([link.kind, link.text], ["link", undefined]);
  await tools.write({ path: "src/leak", content: "mine\n", expectedHash: link.hash });
  await tools.delete({ path: "src/out" });
  assert.deepEqual(repo.files(), before);
  assert.deepEqual(
    (await tools.list()).entries.map(({ path }) => path),
    ["docs", "docs/guide.md", "src", "src/a.txt", "src/b.txt", "src/leak"],
  );
});

test("what the agent overwrote outside its view stays unknown to it", async (world) => {
  const { place, tools } = await setUp(world, {}, { mode: "review" });
  place.write({ "src/key.pem": "x\n", "lib/c.txt": "x\n", "src/vault": "x\n", "src/a.txt": "mine\n" });
  const answers = [await tools.diff(), await tools.inspect(), await tools.submit()];
  assert.doesNotMatch(JSON.stringify(answers), /secret|inner/);
  assert.match(answers[0].diff, /^\+mine$/m);
  assert.deepEqual(
    answers[2].violations.map(({ path }) => path),
    ["lib/c.txt", "src/key.pem", "src/vault"],
  );
});

test("a write outside the scope is refused at once, and changes nothing", async (world) => {
  const { place, tools } = await setUp(
    world,
    { "src/ro/x.txt": "x\n", "src/own/y.txt": "y\n" },
    { read: ["docs", "src/ro"] },
  );
  const before = place.files();
  for (const path of [
    "docs/guide.md",
    "lib/new.txt",
    "src/new.pem",
    "src2/a.txt",
    "src/vault",
    "src/RO/X.txt",
  ]) {
    await refusal("E_SCOPE_VIOLATION", tools.write({ path, content: "x" }));
    await refusal("E_SCOPE_VIOLATION", tools.move({ path: "src/a.txt", to: path }));
  }
  await refusal("E_SCOPE_VIOLATION", tools.move({ path: "docs/guide.md", to: "src/guide.md" }));
  await refusal("E_SCOPE_VIOLATION", tools.delete({ path: "src", recursive: true }));
  await refusal("E_USAGE", tools.delete({ path: "src/own" }));
  await refusal("E_USAGE", tools.move({ path: "src/own", to: "src/own/deeper" }));
  await refusal("E_CONFLICT", tools.move({ path: "src/a.txt", to: "src/b.txt" }));
  await refusal("E_USAGE", tools.write({ path: "src/new.bin", content: "not base64!", encoding: "base64" }));
  await tools.write({ path: "src/new/file.txt", content: "x", dryRun: true });
  await tools.move({ path: "src/own", to: "src/moved", dryRun: true });
  await tools.delete({ path: "src/own", recursive: true, dryRun: true });
  assert.deepEqual(place.files(), before);
  await tools.move({ path: "./src/own/", to: "src/deep/moved" });
  assert.equal(place.read("src/deep/moved/y.txt"), "y\n");
  await tools.delete({ path: "src/deep/moved", recursive: true });
  assert.deepEqual((await tools.inspect()).skipped, []);
});

test("of several writes from one hash, exactly one is made", async (world) => {
  const { place, tools } = await setUp(world);
  const path = "src/a.txt";
  await refusal("E_CONFLICT", tools.write({ path, content: "blind" }));
  const tries = await Promise.allSettled(
    ["1", "2", "3", "4"].map((content) => tools.write({ path, content, expectedHash: sha256("a\n") })),
  );
  assert.deepEqual(
    tries.flatMap(({ value }) => value?.hash ?? []),
    [sha256(place.read(path))],
  );
  await refusal("E_CONFLICT", tools.delete({ path, expectedHash: sha256("a\n") }));
});

test("an edit keeps line endings, the byte order mark and the mode", async (world) => {
  const script = Buffer.from("\xef\xbb\xbfone\r\ntwo\r\ncaf\xc3\xa9 two\r\n", "latin1");
  const { place, tools } = await setUp(world, { "src/run.sh": { executable: script } });
  const edit = (options) => tools.edit({ path: "src/run.sh", ...options });
  await refusal("E_USAGE", edit({ oldText: "two", newText: "2" }));
  await refusal("E_CONFLICT", edit({ oldText: "three", newText: "3" }));
  await edit({ oldText: "one\ntwo", newText: "$&\ntwo" });
  const { hash } = await edit({ oldText: "two", newText: "2", replaceAll: true });
  assert.equal(hash, sha256(Buffer.from("\xef\xbb\xbf$&\r\n2\r\ncaf\xc3\xa9 2\r\n", "latin1")));
  assert.ok(statSync(place.path("src/run.sh")).mode & 0o100);
});

test("text is read by line and searched as it is now, and binary files are described", async (world) => {
  const lines = Array.from({ length: 500 }, (_, index) => `line ${index + 1}\n`).join("");
  const { tools } = await setUp(world, { "src/long.txt": lines, "src/.gitattributes": "*.txt -diff\n" });
  const { endLine, totalLines } = await tools.read({ path: "src/long.txt" });
  assert.deepEqual([endLine, totalLines], [400, 500]);
  assert.equal((await tools.read({ path: "src/long.txt", startLine: 499 })).text, "line 499\nline 500\n");
  assert.equal((await tools.read({ path: "src/long.txt", startLine: 2, endLine: 2 })).text, "line 2\n");
  await tools.write({ path: "src/odd\nname", content: "x\nÉCOLE a.b\n" });
  assert.deepEqual((await tools.search({ query: "école a.b", ignoreCase: true })).matches, [
    { path: "src/odd\nname", line: 2, text: "ÉCOLE a.b" },
  ]);
  const { matches, more } = await tools.search({ query: "^line 4.9$", regex: true, limit: 2 });
  assert.deepEqual([matches.map(({ line }) => line), more], [[409, 419], true]);
  await refusal("E_USAGE", tools.search({ query: "(", regex: true }));
  await refusal("E_USAGE", tools.search({ query: "line \\d", regex: true }));
  await refusal("E_USAGE", tools.write({ path: "src/new/", content: "" }));
  await refusal("E_USAGE", tools.move({ path: "src/a.txt", to: "src/new/" }));
  await tools.write({ path: "src/data", content: "line 500\n\0" });
  assert.deepEqual(
    (await tools.search({ query: "line 500" })).matches.map(({ path }) => path),
    ["src/long.txt"],
  );
  await tools.edit({ path: "src/long.txt", oldText: "line 500", newText: "last" });
  assert.match((await tools.diff({ path: "src/long.txt" })).diff, /^\+last$/m);
  await tools.write({ path: "src/dot.png", content: "AAEC", encoding: "base64" });
  const { kind, size, mediaType, text } = await tools.read({ path: "src/dot.png" });
  assert.deepEqual([kind, size, mediaType, text], ["binary", 3, "image/png", undefined]);
  assert.match((await tools.diff({ path: "src/dot.png" })).diff, /^Binary files .* differ\n$/m);
});

test("an expired view answers nothing, nor does another view's directory", async (world) => {
  let now = Date.now();
  const { repo, tools } = await setUp(world, {}, { ttl: "1h", clock: () => new Date(now) });
  const other = await repo.view({ write: ["lib"] });
  await refusal("E_WORKSPACE", tools.list({ viewId: other.view.viewId }));
  now += 3_600_001;
  const path = "src/a.txt";
  const inputs = {
    search: { query: "a" },
    read: { path },
    write: { path, content: "" },
    edit: { path, oldText: "a", newText: "" },
    move: { path, to: "src/z" },
    delete: { path },
  };
  for (const [verb, tool] of Object.entries(tools)) await refusal("E_VIEW_EXPIRED", tool(inputs[verb]));
});

test("the tools follow their view through an apply and a refresh", async (world) => {
  const { repo, place, tools } = await setUp(world);
  const { viewId } = place.view;
  for (const round of ["one", "two"]) {
    await tools.write({ viewId, path: `src/${round}.txt`, content: round });
    await repo.db.apply({ changesetId: (await tools.submit({ viewId })).changesetId });
    assert.equal((await tools.submit({ viewId })).state, "applied");
    await repo.db.refreshView({ workspace: place.dir });
  }
  assert.deepEqual((await tools.inspect({ viewId })).changes, []);
  assert.equal(repo.trusted("src/two.txt"), "two");
});

test("a search sees the view's own versions, its edits and its ignored files, whatever has landed since", async (world) => {
  const { repo, place, tools } = await setUp(world, {
    ".gitignore": "*.log\nout/\n",
    "src/old.txt": "walrus\n",
    "src/gone.txt": "walrus\n",
  });
  await repo.land({ "src/old.txt": "changed\n", "src/b.txt": "walrus\n", "src/later.txt": "walrus\n" });
  place.write({
    "src/gone.txt": null,
    "src/a.txt": "a walrus\n",
    "src/x.log": "walrus\n",
    "src/out/y": "walrus\n",
  });
  const { matches } = await tools.search({ query: "walrus" });
  assert.deepEqual(
    matches.map(({ path }) => path),
    ["src/a.txt", "src/old.txt", "src/out/y", "src/x.log"],
  );
});
