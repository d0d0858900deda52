import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { team } from "../../support/team.js";
import { refusal } from "../../support/world.js";

const chapter = (name) => Array.from({ length: 20 }, (_, line) => `${name}, line ${line}\n`).join("");
const BOOK = {
  "book/1.md": chapter("one"),
  "book/2.md": chapter("two"),
  "pic.bin": Buffer.of(0, 255, 13, 10),
};

test("show, restore and log follow a file through a rename with edits", async (world) => {
  const repo = await world.database(BOOK);
  const start = repo.git("rev-parse", "HEAD");
  await repo.land({ "book/1.md": `${chapter("one")}more\n` }, { message: "Revise" });
  await repo.land(
    { "book/1.md": null, "book/arrival.md": `${chapter("one")}other\n` },
    { message: "Rename" },
  );
  const logged = async (options) =>
    (await repo.db.log({ path: "book/arrival.md", ...options })).entries.map(({ summary }) => summary);
  assert.deepEqual([await logged(), await logged({ follow: true })], [["Rename"], ["Rename", "Revise"]]);
  const { nextBefore } = await repo.db.log({ path: "book/arrival.md", follow: true, limit: 1 });
  assert.deepEqual(await logged({ follow: true, before: nextBefore }), ["Revise"]);

  const { path, text } = repo.ok("show", "book/arrival.md", "--at", start);
  assert.deepEqual([path, text], ["book/1.md", chapter("one")]);
  assert.deepEqual(repo.run("git-awbs", ["show", "pic.bin"], { encoding: "buffer" }).stdout, BOOK["pic.bin"]);
  await refusal("E_NOT_FOUND", repo.db.show({ path: "book/1.md" }));
  await refusal("E_USAGE", repo.db.show({ path: "book" }));

  assert.equal(repo.at("book").ok("restore", "arrival.md", "--to", start).changes.length, 1);
  assert.equal(repo.read("book/arrival.md"), chapter("one"));
  assert.equal((await repo.db.restore({ path: "book/arrival.md", to: start })).commit, null);
  await repo.db.restore({ path: "book", to: start });
  assert.equal(repo.git("diff", start, "HEAD"), "");
  await refusal("E_NOT_FOUND", repo.db.restore({ path: "never.md", to: start }));
  await repo.db.verifyLedger({ deep: true });
});

test("a workspace is shown only its own files, at its own commit", async (world) => {
  const repo = await world.database(BOOK);
  const place = await repo.view({ read: ["book"], hide: ["2.md"] });
  await repo.land({ "book/1.md": "later\n" });
  assert.equal(place.ok("show", "book/1.md").text, chapter("one"));
  for (const path of ["book/2.md", "pic.bin", "book"])
    assert.equal(place.json("show", path).error.code, "E_NOT_FOUND");
  assert.equal(place.json("show", "book/1.md", "--at", "HEAD").error.code, "E_UNAUTHORIZED");
});

test("a summary follows its file or directory, and says when it was written", async (world) => {
  let day = 1;
  const repo = await world.database(BOOK, { clock: () => new Date(Date.UTC(2030, 0, day)) });
  const { db } = repo;
  const start = repo.git("rev-parse", "HEAD");
  const summaries = [
    ["book/1.md", "one"],
    ["book/2.md", "two"],
    ["book", "whole"],
  ].map(([path, text]) => ({ path, text, resource: text }));
  await db.setSummaries({ summaries });
  const described = async () =>
    Object.fromEntries((await db.listSummaries()).summaries.map(({ path, text }) => [path, text]));
  await described();
  day = 2;

  await repo.land({ "book/1.md": chapter("new"), "book/2.md": chapter("one"), "book/3.md": chapter("two") });
  assert.deepEqual(await described(), { book: "whole", "book/2.md": "one", "book/3.md": "two" });
  const moved = {
    "novel/1.md": chapter("new"),
    "novel/2.md": chapter("one"),
    "novel/3.md": `${chapter("two")}more\n`,
  };
  await repo.land({ book: null, ...moved });
  assert.deepEqual(await described(), { novel: "whole", "novel/2.md": "one", "novel/3.md": "two" });
  assert.deepEqual((await db.createView({ writeResource: ["two"], dryRun: true })).scope.write, [
    "novel/3.md",
  ]);

  await db.setSummary({ path: "novel/3.md", tag: ["late"] });
  const { stale, writtenAt, commit } = repo.ok("summary", "get", "novel/3.md");
  assert.deepEqual([stale, writtenAt, commit], [true, "2030-01-01T00:00:00.000Z", start]);
  await repo.land({ "novel/2.md": null, "novel/other.md": chapter("other") });
  assert.equal((await db.getSummary({ path: "novel/2.md" })).status, "removed");
  await db.verifyLedger({ deep: true });
});

test("a summary and the log follow a rename that the host has merged", async (world) => {
  const { colleague, repo } = await team(world);
  await repo.db.setSummary({ path: "lib/c.txt", text: "The library" });
  colleague.publish({ "lib/c.txt": chapter("c") });
  repo.git("pull", "--quiet");
  colleague.publish({ "lib/c.txt": null, "lib/d.txt": chapter("c") });
  repo.git("pull", "--quiet");
  assert.equal((await repo.db.getSummary({ path: "lib/d.txt" })).text, "The library");
  assert.equal((await repo.db.log({ path: "lib/d.txt", follow: true })).entries.length, 2);
  await repo.db.verifyLedger({ deep: true });
});
