// The files and packs that git-awbs makes straight from Git's packs, compared with what Git makes of them.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { deflateSync } from "node:zlib";
import { Packs, PackReader } from "../../dist/git/packed-objects.js";
import { inflateInto } from "../../dist/system/inflater.js";
import { seeded } from "../support/random.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

/** Texts that are alike, so that Git stores most of them as deltas. */
function similarFiles(random, count, path) {
  const lines = Array.from({ length: 40 }, () => `${random.below(1e9)} ${random.below(1e9)}\n`);
  const text = (at) => lines.with(at % 40, `changed in ${path(at)}\n`).join("");
  return Object.fromEntries(Array.from({ length: count }, (_, at) => [path(at), text(at)]));
}

const packOf = (repo) =>
  repo.path(
    ".git/objects/pack",
    fs.readdirSync(repo.path(".git/objects/pack")).find((name) => name.endsWith(".pack")),
  );

test("inflating refuses what is damaged, cut short or of another size, and then goes on", () => {
  const text = Buffer.from("some text ".repeat(50));
  const stream = deflateSync(text);
  const damaged = Buffer.concat([stream.subarray(0, -1), Buffer.of(~stream.at(-1))]);
  const wrong = [
    [damaged, 0],
    [stream.subarray(0, -2), 0],
    [stream, 1],
    [stream, -1],
  ];
  for (const [input, more] of wrong) {
    const room = Buffer.alloc(1000);
    assert.throws(() => inflateInto(input, room, text.length + more));
    inflateInto(stream, room.fill(0), text.length);
    assert.deepEqual(room.subarray(0, text.length), text);
  }
});

test("each object of a pack reads as Git reads it, with either kind of delta and of offset", (world) => {
  for (const [format, byOffset] of [
    ["sha1", true],
    ["sha256", false],
  ]) {
    const random = seeded(1);
    const repo = world.repository({ empty: "" }, { init: [`--object-format=${format}`] });
    for (let round = 0; round < 4; round++) {
      const long = `${round}${"a long run that a delta copies whole\n".repeat(5000)}${round}`;
      repo.commit({ ...similarFiles(random, 20, (at) => `f${at}`), long });
    }
    repo.git("-c", `repack.useDeltaBaseOffset=${byOffset}`, "repack", "-adfq");
    fs.rmSync(packOf(repo).replace(/pack$/, "idx"));
    // This puts every offset past 1,000 in the table that is meant for those past 2 GiB.
    repo.git("index-pack", "--index-version=2,1000", packOf(repo));
    assert.match(repo.git("verify-pack", "--stat-only", packOf(repo)), /chain length = 2/);

    const oids = repo.git("rev-list", "--objects", "--no-object-names", "HEAD").split("\n");
    const [packs, reader] = [new Packs(repo.path(".git/objects"), oids[0].length / 2), new PackReader()];
    world.onDispose(() => packs.close());
    const read = packs.locate(oids.map((oid) => ({ oid }))).map(({ pack, offset }) => {
      const { type, data } = reader.read(pack, offset);
      return `${["commit", "tree", "blob"][type - 1]}\n${data.toString("latin1")}\n`;
    });
    const options = { input: oids.join("\n"), encoding: "latin1" };
    assert.equal(read.join(""), repo.run("git", ["cat-file", "--batch=%(objecttype)"], options).stdout);
    assert.deepEqual(packs.locate([{ oid: "1".repeat(oids[0].length) }]), [undefined]);
  }
});

test("a view of thousands of packed files is Git's checkout, and its packs hold nothing else", async (world) => {
  const repo = world.repository({
    ...similarFiles(seeded(2), 2400, (at) => `${at % 8 ? `shown/${at % 7}` : "secret"}/${at}.txt`),
    ".gitattributes": "* text=auto\n*10.txt eol=crlf\n*.id ident\n*.up filter=upper\n",
    "shown/a.id": "$Id$\n",
    "shown/a.up": "quiet\n",
    "shown/run": "#!/bin/sh\n",
  });
  fs.chmodSync(repo.path("shown/run"), 0o755);
  fs.symlinkSync("run", repo.path("shown/link"));
  repo.commit({});
  repo.git("repack", "-adq");
  repo.commit({ "shown/loose": "not packed\n" });
  repo.git("config", "filter.upper.smudge", "tr a-z A-Z");
  repo.git("config", "filter.upper.clean", "tr A-Z a-z");
  const byGit = world.place(world.freshPath("tree"));
  repo.git("worktree", "add", "--quiet", "--detach", byGit.dir);
  await world.initialise(repo);

  const workspace = await repo.view({ write: ["shown"] });
  assert.deepEqual(workspace.at("shown").files(), byGit.at("shown").files());
  const mode = (place, path) => fs.lstatSync(place.path("shown", path)).mode;
  for (const path of ["run", "link", "1/1.txt"]) assert.equal(mode(workspace, path), mode(byGit, path));
  assert.equal(workspace.git("status", "--porcelain"), "");
  const unreachable = workspace
    .git("fsck", "--full", "--strict", "--unreachable")
    .split("\n")
    .filter(Boolean);
  // The repository also has the filtered file as the database stores it.
  const stored = repo.git("rev-parse", "HEAD:shown/a.up");
  assert.deepEqual(
    unreachable.filter((line) => line.includes("blob")),
    [`unreachable blob ${stored}`],
  );
  assert.equal((await repo.db.collect({ workspace: workspace.dir })).changes.length, 0);

  const listing = repo.git("verify-pack", "--verbose", packOf(repo));
  const [, length, offset] = new RegExp(
    `^${repo.git("rev-parse", "HEAD:shown/1/1.txt")} +blob +\\d+ (\\d+) (\\d+)`,
    "m",
  ).exec(listing);
  const bytes = fs.readFileSync(packOf(repo));
  bytes[Number(offset) + Number(length) - 1] ^= 1;
  fs.chmodSync(packOf(repo), 0o644);
  fs.writeFileSync(packOf(repo), bytes);
  await refusal("E_GIT", repo.view({ write: ["shown"] }));
});
