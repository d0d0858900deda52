import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { docx, pdf, pptx, xlsx } from "../../support/documents.js";
import { which } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const DOCUMENTS = {
  "papers/letter.docx": docx(["Dear reader", "The walrus budget 预算"]),
  "papers/talk.pptx": pptx(["Welcome", "Agenda", "A walrus budget"]),
  "papers/costs.xlsx": xlsx({ Notes: ["nothing"], Spring: ["walrus budget", 120] }),
  "papers/report.pdf": pdf(["Contents", "Our walrus budget"]),
  "papers/broken.docx": "not an archive",
  "papers/broken.pdf": "%PDF-1.4\nwithout pages",
};
const PLACES = {
  "papers/costs.xlsx": "sheet Spring",
  "papers/letter.docx": "page 2",
  "papers/report.pdf": "page 2",
  "papers/talk.pptx": "slide 3",
};

const placesOf = (entries, lines) =>
  Object.fromEntries(entries.map((entry) => [entry.path, lines(entry).place]));

test("documents are searched and read as text, and one that cannot be read stops nothing", async (world) => {
  const repo = await world.database(DOCUMENTS);
  const { entries, unread } = repo.ok("index", "query", "--grep", "Walrus budget");
  assert.deepEqual(
    placesOf(entries, ({ lines }) => lines[0]),
    PLACES,
  );
  assert.deepEqual(
    unread.files.map(({ path }) => path),
    ["papers/broken.docx", "papers/broken.pdf"],
  );
  assert.deepEqual(
    placesOf((await repo.db.find({ text: "walruses" })).entries, ({ snippets }) => snippets[0]),
    PLACES,
  );
  const sheet = await repo.db.show({ path: "papers/costs.xlsx", section: "sheet Spring" });
  assert.deepEqual([sheet.kind, sheet.text], ["document", "walrus budget\t120\n"]);
  assert.match(
    (await refusal("E_USAGE", repo.db.show({ path: "papers/broken.docx" }))).message,
    /cannot be parsed as docx/,
  );

  const place = (await repo.view({ write: ["papers"] })).write({
    "papers/letter.docx": docx(["walrus budget first"]),
  });
  const { matches } = await repo.db.searchWorkspace({ workspace: place.dir, query: "walrus budget" });
  assert.deepEqual(
    placesOf(matches, (match) => match),
    { ...PLACES, "papers/letter.docx": "page 1" },
  );
  assert.equal(
    (await repo.db.readWorkspaceFile({ workspace: place.dir, path: "papers/letter.docx" })).text,
    "walrus budget first\n",
  );
});

test("an archive that unpacks to too much is listed", async (world) => {
  const archive = docx([randomBytes(200_000).toString("hex")]);
  // The size that the central directory gives for the last file.
  archive.writeUInt32LE(150_000_000, archive.lastIndexOf("PK\x01\x02") + 24);
  const repo = await world.database({ "large.docx": archive });
  assert.match((await repo.db.query({ grep: "small" })).unread.files[0].reason, /unpacks to more than/);
});

test("other formats go through textconv, unless it may decrypt or an agent chose it", async (world) => {
  const packed = gzipSync("a walrus, a walrus, a walrus\n");
  const files = { "a.gz": packed, "b.own": packed, "c.bad": packed, "d.later": packed };
  const config = {
    "diff.gz.textconv": "gzip -dc",
    "diff.own.textconv": "sh -c 'gzip -dc <$0'",
    "diff.bad.textconv": "false",
    "diff.bad.awbsShare": "true",
  };
  const attributes = "*.gz diff=gz\n*.own diff=own\n*.bad diff=bad\n";
  const repo = await world.database({ ...files, ".gitattributes": attributes }, { config });
  const found = async () => (await repo.db.query({ grep: "walrus" })).entries.map(({ path }) => path);
  assert.deepEqual(await found(), ["a.gz"]);
  const [withheld, ...failed] = (await repo.db.query({ grep: "walrus" })).unread.files;
  assert.match(`${withheld.path} ${withheld.reason}`, /^b\.own .*may decrypt.*awbsShare/);
  assert.deepEqual(failed, [{ path: "c.bad", reason: "its textconv command failed" }]);

  const place = (await repo.view({ write: ["."] })).write({
    ".gitattributes": `${attributes}*.later diff=gz\n`,
  });
  const kindOf = async (path) => (await repo.db.readWorkspaceFile({ workspace: place.dir, path })).kind;
  assert.deepEqual(
    [await kindOf("a.gz"), await kindOf("b.own"), await kindOf("d.later")],
    ["document", "binary", "binary"],
  );
  await repo.db.apply({ workspace: place.dir });
  assert.deepEqual(await found(), ["a.gz", "d.later"]);

  repo.git("config", "diff.own.awbsShare", "true");
  repo.git("config", "diff.gz.awbsShare", "false");
  assert.deepEqual(
    repo.ok("index", "query", "--grep", "walrus").entries.map(({ path }) => path),
    ["b.own"],
  );
});

test.needs("git-lfs", which("git-lfs"), "a file in Git LFS is searched by its content", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const repo = await world.database({
    ".gitattributes": "big/* filter=lfs -text\n",
    "big/a.docx": docx(["walrus"]),
    "big/b.txt": "walrus\n",
  });
  assert.deepEqual(
    (await repo.db.query({ grep: "walrus" })).entries.map(({ path }) => path),
    ["big/a.docx"],
  );
  assert.equal((await repo.db.show({ path: "big/b.txt" })).text, "walrus\n");
  const { dir } = await repo.view({ read: ["big"] });
  assert.equal((await repo.db.searchWorkspace({ workspace: dir, query: "walrus" })).matches.length, 2);
});
