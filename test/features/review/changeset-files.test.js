import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { which } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

/** Exports `edits` from one clone. `other` was copied before they were made, so it has none of their content. */
async function exported(world, edits, { files = SAMPLE, view = { write: ["src"] }, init } = {}) {
  const repo = await world.database(files, { init });
  const ws = await repo.view(view);
  const other = world.place(world.freshPath("other"));
  fs.cpSync(repo.dir, other.dir, { recursive: true });
  other.db = await other.open();
  await other.db.verifyLedger({ trust: repo.chainId });
  const { changesetId } = await repo.db.collect({
    workspace: ws.write(edits).dir,
    message: "Fix it",
    meta: { by: "agent" },
  });
  const { file } = await repo.db.exportChangeset({ changesetId, out: world.freshPath("file") });
  return { repo, other, ws, changesetId, file };
}

test("an exported changeset is readable, and lands in another clone byte for byte", async (world) => {
  const edits = {
    "src/a.txt": "payload\r\nend of changeset\r\n",
    "src/b.txt": null,
    "src/林\nb.txt": "b\n",
    "src/empty": { executable: "" },
    "src/link": { link: "/etc" },
    "src/big": randomBytes(300_000),
  };
  const { repo, other, ws, changesetId } = await exported(world, edits, { init: ["--object-format=sha256"] });
  const { file } = repo.ok("changeset", "export", changesetId.slice(0, 8), "--out", "../out/fix.awbs");
  const text = fs.readFileSync(file, "utf8");
  assert.match(text, /^-a\n\+payload\r\n/m);
  fs.writeFileSync(file, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  const imported = other.ok("changeset", "import", file);
  assert.deepEqual(
    [imported.changesetId, imported.status, imported.message, imported.metadata],
    [changesetId, "valid", "Fix it", { by: "agent" }],
  );
  await other.db.apply({ changesetId });
  assert.deepEqual(other.at("src").files(), ws.at("src").files());
  assert.equal((await other.db.importChangeset({ file })).state, "applied");
  await refusal("E_NOT_FOUND", other.db.exportChangeset({ changesetId, out: file }));
});

test("a conflict names a refresh only where the workspace is", async (world) => {
  const { repo, other, changesetId, file } = await exported(world, { "src/a.txt": "imported\n" });
  // The copy took the record of the workspace along, which a clone would not have.
  other.write({ ".git/awbs/workspaces": null });
  await other.db.importChangeset({ file });
  const hints = [];
  for (const clone of [repo, other]) {
    clone.write({ "src/a.txt": "meanwhile\n" }).git("add", "src");
    await clone.db.commit({ message: "Meanwhile" });
    hints.push((await refusal("E_CONFLICT", clone.db.apply({ changesetId }))).hint);
  }
  assert.deepEqual(
    hints.map((hint) => hint.includes("view refresh")),
    [true, false],
  );
  assert.match(hints[1], new RegExp(`--from ${changesetId.slice(0, 12)}`));
});

test("an altered, cut or foreign file is refused, and leaves no changeset", async (world) => {
  const { other, file } = await exported(world, { "src/a.txt": "harmless\n", "src/copy": "c\n" });
  const text = fs.readFileSync(file, "utf8");
  const base64 = (content) => Buffer.from(content).toString("base64");
  const known = other.git("rev-parse", "HEAD:lib/c.txt");
  for (const [altered, reason] of [
    [text.replace("+harmless", "+friendly"), /diff does not show/],
    [text.replace(base64("harmless\n"), base64("harmful\n")), /payload was altered/],
    [text.replace(`blob ${known}\n${base64("c\n")}\n`, ""), /payload does not match/],
    [text.replace('{"path":"src/copy","after"', '{"path":"src/other","after"'), /not what its id says/],
    [
      text.replace('{"path":"src/copy","after"', '{"path":"src/../.git/config","after"'),
      /no changeset can hold/,
    ],
    [text.slice(0, text.lastIndexOf("end of")), /ends too soon/],
    [text.replace('"edits"', '"more"'), /header is unreadable/],
    ["diff --git a/x b/x\n", /does not start with/],
  ]) {
    fs.writeFileSync(file, altered);
    assert.match((await refusal("E_CHANGESET_INVALID", other.db.importChangeset({ file }))).message, reason);
  }
  assert.deepEqual((await other.db.listChangesets()).changesets, []);
  fs.writeFileSync(file, text);
  await refusal("E_UNKNOWN_CHAIN", (await world.database()).db.importChangeset({ file }));
  await refusal("E_NOT_FOUND", other.db.importChangeset({ file: world.root }));
});

test("a file that calls itself valid is judged by the contract", async (world) => {
  const { other, file, changesetId } = await exported(world, { "docs/guide.md": "out of scope" });
  const [first, header, ...rest] = fs.readFileSync(file, "utf8").split("\n");
  const claims = JSON.parse(header);
  Object.assign(claims.manifest, { status: "valid", violations: [], changes: [] });
  fs.writeFileSync(file, [first, JSON.stringify(claims), ...rest].join("\n"));
  const { status, changes } = await other.db.importChangeset({ file });
  assert.deepEqual([status, changes.length], ["invalid", 1]);
  await refusal("E_SCOPE_VIOLATION", other.db.apply({ changesetId }));
});

test.needs("git-lfs", which("git-lfs"), "the file carries LFS content", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const files = { ...SAMPLE, ".gitattributes": "*.bin filter=lfs -text\n" };
  const { other, file, changesetId } = await exported(world, { "src/model.bin": "weights" }, { files });
  await other.db.importChangeset({ file });
  await other.db.apply({ changesetId });
  assert.equal(other.read("src/model.bin"), "weights");
  assert.match(other.trusted("src/model.bin"), /^version https/);
});
