import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

/** By the system's iconv, which Git uses too. */
const inEncoding = (world, encoding, text) =>
  world
    .place()
    .run("iconv", ["-f", "UTF-8", "-t", encoding], { input: Buffer.from(text), encoding: "buffer" }).stdout;

async function setUp(world) {
  const text = "林黛玉说：hello\n";
  const repo = await world.database({
    ".gitattributes": "book/declared* text working-tree-encoding=GBK\n",
    "book/declared.txt": inEncoding(world, "GBK", text),
    "book/gbk.txt": inEncoding(world, "GBK", text),
    "book/wide.txt": inEncoding(world, "UTF-16BE", `\ufeff${text}`),
    "book/marked.txt": `\ufeff${text}`,
    "book/picture.bin": Buffer.of(0, 200, 1),
  });
  const place = await repo.view({ write: ["book"] });
  const call = (name, options) => repo.db[name]({ workspace: place.dir, ...options });
  return { repo, place, call, text };
}

test("a file is read in the encoding that is named, and never in a guessed one", async (world) => {
  const { call, text } = await setUp(world);
  const read = (name, encoding) => call("readWorkspaceFile", { path: `book/${name}.txt`, encoding });
  for (const file of [["declared"], ["marked"], ["gbk", "gbk"], ["wide", "UTF-16"]])
    assert.equal((await read(...file)).text, text);
  assert.match((await refusal("E_USAGE", read("gbk"))).hint, /encoding/);
  assert.match((await refusal("E_USAGE", read("wide"))).message, /UTF-16/);
  for (const file of [
    ["declared", "Shift_JIS"],
    ["gbk", "klingon"],
    ["gbk", "hex"],
  ])
    await refusal("E_USAGE", read(...file));
});

test("edit and write keep the file's encoding, byte order and mark", async (world) => {
  const { repo, place, call } = await setUp(world);
  const edit = (name, encoding, newText = "宝玉") =>
    call("editWorkspaceFile", { path: `book/${name}.txt`, oldText: "hello", newText, encoding });
  await refusal("E_USAGE", edit("gbk"));
  await refusal("E_USAGE", edit("declared", undefined, "🙂"));
  const { hash } = await edit("gbk", "GBK");
  for (const file of [["declared"], ["marked"], ["wide", "utf-16"]]) await edit(...file);
  const edited = "林黛玉说：宝玉\n";
  assert.deepEqual(readFileSync(place.path("book/gbk.txt")), inEncoding(world, "GBK", edited));
  assert.deepEqual(
    readFileSync(place.path("book/wide.txt")),
    inEncoding(world, "UTF-16BE", `\ufeff${edited}`),
  );
  assert.equal(place.read("book/marked.txt"), `\ufeff${edited}`);

  const whole = { path: "book/gbk.txt", content: "新\n", expectedHash: hash };
  await refusal("E_USAGE", call("writeWorkspaceFile", whole));
  await call("writeWorkspaceFile", { ...whole, encoding: "GBK" });
  await call("writeWorkspaceFile", { path: "book/declared-new.txt", content: "新\n" });
  assert.deepEqual(readFileSync(place.path("book/gbk.txt")), inEncoding(world, "GBK", "新\n"));
  await repo.db.apply({ workspace: place.dir });
  assert.deepEqual(
    [repo.trusted("book/declared.txt"), repo.trusted("book/declared-new.txt")],
    [edited, "新\n"],
  );
});

test("a search lists the files that it could not read", async (world) => {
  const { repo, call } = await setUp(world);
  const paths = (list) => list.map(({ path }) => path);
  const ofAgent = await call("searchWorkspace", { query: "林黛玉" });
  const ofController = await repo.db.query({ grep: "林黛玉" });
  for (const found of [ofAgent.matches, ofController.entries])
    assert.deepEqual(paths(found), ["book/declared.txt", "book/marked.txt"]);
  for (const { unread } of [ofAgent, ofController])
    assert.deepEqual(paths(unread.files), ["book/gbk.txt", "book/wide.txt"]);
  const named = await call("searchWorkspace", { query: "林黛玉", encoding: "GBK" });
  assert.deepEqual(paths(named.matches), ["book/declared.txt", "book/gbk.txt"]);
  assert.match(repo.awbs("index", "query", "--grep", "林黛玉").stdout, /gbk.txt: it is not UTF-8/);
});
