import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "../../support/suite.js";

const FILES = { "a.md": "a\n", "dir/b.md": "b\n", "章/一.md": "c\n" };

function saved(world, content) {
  const path = world.freshPath("input");
  writeFileSync(path, content);
  return path;
}

test("a summary is stale while its content differs, and only new text renews it", async (world) => {
  const repo = await world.database(FILES);
  const { db } = repo;
  const get = () => db.getSummary({ path: "a.md" });
  await db.setSummary({ path: "a.md", text: "First", tag: ["x"], resource: "r" });
  const { oid, stale } = await get();
  assert.equal(stale, false);
  await repo.land({ "a.md": "changed\n" });
  await db.setSummary({ path: "a.md", tag: ["y"] });
  assert.equal((await get()).stale, true);
  await db.setSummary({ path: "a.md", text: "Second" });
  assert.deepEqual(Object.values(await get()).slice(3, 8), ["active", ["y"], "r", {}, false]);
  assert.equal((await db.setSummary({ path: "a.md", text: "Second" })).entryHash, null);

  await db.setSummaries({ summaries: [{ path: "a.md", text: "Written meanwhile", oid }], replace: true });
  assert.deepEqual(Object.values(await get()).slice(3, 8), ["active", [], null, {}, true]);
  await repo.land({ "a.md": null });
  assert.equal((await get()).status, "removed");
  const { writtenAt: _, commit: __, ...listed } = await get();
  assert.deepEqual((await db.listSummaries()).summaries, [listed]);
  await db.verifyLedger({ deep: true });
});

test("unknown and reserved paths, and options that contradict each other, are refused", async (world) => {
  const { db } = await world.database(FILES);
  const cases = [
    [{ path: "missing.md", text: "x" }, "E_NOT_FOUND"],
    [{ path: ".awbs/index", text: "x" }, "E_USAGE"],
    [{ path: ".git/config", text: "x" }, "E_USAGE"],
    [{ path: ".", text: "x" }, "E_USAGE"],
    [{ path: "a.md" }, "E_USAGE"],
    [{ path: "a.md", text: "x", file: "y" }, "E_USAGE"],
    [{ path: "a.md", from: "y" }, "E_USAGE"],
    [{ from: world.place().dir }, "E_NOT_FOUND"],
    [{ path: "a.md", file: world.freshPath("absent") }, "E_NOT_FOUND"],
    [{ path: "a.md", file: saved(world, "x".repeat(65_537)) }, "E_LIMIT"],
  ];
  for (const [options, code] of cases)
    await assert.rejects(db.setSummary(options), { code }, JSON.stringify(options));
  await assert.rejects(db.getSummary({ path: "a.md" }), /has no summary/);
  await assert.rejects(db.getSummary({ path: "." }), /takes no summary/);
});

test("files with a BOM, CRLF and blank lines give the clean result, as one entry", async (world) => {
  const repo = await world.database(FILES);
  const { db } = repo;
  const lines =
    '\ufeff{"path":"./dir/","text":"Eins\\r\\nzwei"}\r\n\r\n {"path":"章/一.md","text":"第一章","tags":[" 书 "]}\r\n';
  assert.equal(repo.run("git-awbs", ["summary", "set", "--from", "-"], { input: lines }).status, 0);
  assert.equal((await db.status()).entries, 2);
  await db.setSummary({ path: "a.md", file: saved(world, "\ufeffОдин  \r\nдва\r\n\r\n") });
  assert.deepEqual(
    (await db.listSummaries()).summaries.map(({ path, text, tags }) => [path, text, ...tags]),
    [
      ["a.md", "Один\nдва"],
      ["dir", "Eins\nzwei"],
      ["章/一.md", "第一章", "书"],
    ],
  );
});

test("a bad line is named, and nothing is set", async (world) => {
  const { db } = await world.database(FILES);
  const good = '{"path":"a.md","text":"café"}\n';
  const cases = [
    [`${good}\n{"path":`, /Line 3 .*JSON/],
    [`${good}{"path":"dir","summary":"x"}`, /Line 2 .*"summary" is unknown/],
    [`${good}{"path":"dir","tags":"x"}`, /Line 2 .*tags must be array/],
    [`${good}{"path":"nope","text":"x"}`, /does not hold nope/],
    [good + good, /given twice/],
    [Buffer.from(good, "latin1"), /not UTF-8/],
    [Buffer.from(`\ufeff${good}`, "utf16le"), /not UTF-8/],
  ];
  for (const [content, message] of cases)
    await assert.rejects(db.setSummary({ from: saved(world, content) }), message);
  assert.equal((await db.status()).entries, 1);
});

test("a large entry at the head reads the same when it is opened anew", async (world) => {
  const repo = await world.database(FILES);
  const text = ',"operation":0,"operationHash":"x" '.repeat(1500).trim();
  const summaries = ["a.md", "dir"].map((path) => ({ path, text, metadata: { a: "", operationHash: "y" } }));
  await repo.db.setSummaries({ summaries });
  const other = await repo.open();
  assert.deepEqual(await other.log({}), await repo.db.log({}));
  await other.setSummary({ path: "dir/b.md", text: "next" });
  await other.verifyLedger({ deep: true });
});
