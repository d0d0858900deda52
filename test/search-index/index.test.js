import assert from "node:assert/strict";
import * as fs from "node:fs";
import { Vocabulary } from "../../dist/search-index/vocabulary.js";
import { storedWords } from "../../dist/search-index/words.js";
import { seeded, seeds } from "../support/random.js";
import { test } from "../support/suite.js";

const FILES = { "a/one.md": "1\n", "a/two.md": "2\n", "b/three.md": "3\n" };
const everything = (db) => db.query({ status: "all", limit: 100_000 });

test("a deleted, truncated or overwritten index rebuilds itself, also under an open database", async (world) => {
  const repo = await world.database(FILES);
  await repo.land({ "a/two.md": null });
  const expected = await everything(repo.db);
  assert.equal(expected.entries.find(({ path }) => path === "a/two.md").status, "removed");
  const [data, lock] = ["data.mdb", "lock.mdb"].map((name) => repo.path(".awbs/index", name));
  const damages = [
    () => fs.rmSync(repo.path(".awbs"), { recursive: true }),
    () => [data, lock, repo.path(".awbs/.gitignore")].forEach((file) => fs.writeFileSync(file, "junk")),
    () => fs.truncateSync(data, 8192),
    () => fs.writeFileSync(data, fs.readFileSync(data).fill(0xa5, 8192)),
    () => fs.writeFileSync(lock, Buffer.alloc(9000, 0xa5)),
    () => fs.writeFileSync(lock, ""),
    () => repo.write({ ".awbs/index": "a file" }),
  ];
  for (const damage of damages) {
    damage();
    assert.deepEqual(await everything(repo.db), expected, String(damage));
    assert.equal(repo.git("status", "--porcelain"), "");
  }
});

test("a link named .awbs is not followed, and a bare repository holds its own index", async (world) => {
  const elsewhere = world.place(world.freshPath("elsewhere")).write({ "index/mine": "mine" });
  const repo = await world.database(FILES);
  repo.write({ ".awbs": { link: elsewhere.dir } });
  assert.equal((await repo.db.query()).total, 5);
  assert.deepEqual(elsewhere.files(), { "index/mine": "mine" });

  const bare = world.place(world.freshPath("bare"));
  world
    .place()
    .git(
      "clone",
      "--quiet",
      "--bare",
      world.repository(FILES, { init: ["--object-format=sha256"] }).dir,
      bare.dir,
    );
  const { db } = await world.initialise(bare);
  await db.setSummary({ path: "a", text: "found" });
  assert.equal((await db.query({ terms: ["found"] })).total, 1);
  assert.ok(bare.has(".awbs/index/data.mdb"));
});

test("a partial clone is indexed without downloading what it lacks", async (world) => {
  const origin = world.repository(FILES, { config: { "uploadpack.allowFilter": "true" } });
  origin.commit({ "a/two.md": null });
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", "--filter=blob:none", `file://${origin.dir}`, clone.dir);
  const { db } = await world.initialise(clone);
  const { entries } = await db.query({ status: "all", under: "a", kind: "file" });
  assert.deepEqual(
    entries.map(({ size }) => size),
    [2, null],
  );
});

test("without LMDB only searching fails", async (world) => {
  const repo = await world.database(FILES);
  const preload = world
    .place()
    .write({ "no-addons.cjs": 'process.dlopen = () => { throw new Error("no addon"); };' });
  world.env.NODE_OPTIONS = `--require ${preload.path("no-addons.cjs")}`;
  assert.equal(repo.json("index", "query").error.code, "E_INDEX_UNAVAILABLE");
  const { workspace } = repo.ok("view", "create", "--write", "a");
  world.place(workspace).write({ "a/one.md": "new\n" });
  assert.ok(repo.ok("apply", "--workspace", workspace).commit);
  assert.match(repo.run("git", ["commit", "--allow-empty", "-m", "Outside"]).stderr, /git awbs commit/);
});

test("a restored ledger takes the index back with it", async (world) => {
  const repo = await world.database(FILES);
  await repo.db.setSummary({ path: "a", text: "early" });
  const [expected, { entryHash }] = [await everything(repo.db), await repo.db.status()];
  const backup = repo.git("rev-parse", "refs/awbs/ledger");
  await repo.db.setSummary({ path: "b", text: "late" });
  await repo.land({ "c.md": "" });
  await everything(repo.db);
  repo.rawGit("update-ref", "refs/awbs/ledger", backup);
  await assert.rejects(repo.db.query(), { code: "E_LEDGER_REWOUND" });
  await repo.db.acceptLedger({ entry: entryHash });
  assert.deepEqual(await everything(repo.db), expected);
});

test("queries in several processes answer during rebuilds", async (world) => {
  const repo = await world.database(FILES);
  const commands = ["rebuild", "query", "query", "rebuild", "query"];
  let running = true;
  const ended = Promise.all(commands.map((verb) => repo.start("git-awbs", ["index", verb]).ended));
  void ended.then(() => (running = false));
  for (let round = 0; running && round < 300; round++) assert.equal((await repo.db.query()).total, 5);
  for (const { status, stderr } of await ended) assert.equal(status, 0, stderr);
});

test("many records, merges and names that are long or not UTF-8 are all indexed", async (world) => {
  const repo = world.repository(FILES);
  const oid = repo.git("rev-parse", "HEAD:a/one.md");
  const long = `${"deep/".repeat(3)}${"長".repeat(80)}/`.repeat(9).concat("end.md");
  const names = [...Array.from({ length: 33_000 }, (_, number) => `many/${number}`), long].map((name) =>
    Buffer.from(name),
  );
  const lines = [...names, Buffer.from("caf\xe9", "latin1")].flatMap((name) => [
    Buffer.from(`100644 ${oid}\t`),
    name,
    Buffer.of(0),
  ]);
  repo.run("git", ["update-index", "-z", "--index-info"], { input: Buffer.concat(lines) });
  const side = repo.git("commit-tree", "-p", "HEAD", "-m", "Side", repo.git("write-tree"));
  const merge = repo.git("commit-tree", "-p", "HEAD", "-p", side, "-m", "Merge", `${side}^{tree}`);
  repo.git("update-ref", "HEAD", merge);
  const { db } = await world.initialise(repo);
  assert.equal((await db.query({ under: "many" })).total, 33_001);
  await db.setSummaries({ summaries: ["many/0", "many/9999", long].map((path) => ({ path, text: "edge" })) });
  const { entries } = await db.query({ terms: ["edge"] });
  assert.deepEqual(
    entries.map(({ path, commit }) => [path, commit]),
    [long, "many/0", "many/9999"].map((path) => [path, merge]),
  );
  assert.equal((await db.query({ terms: ["caf"] })).entries[0].path, "caf\udce9");
});

const WORDS = ["red", "reed", "green", "blue", "林黛玉", "黛玉宝", "宝玉"];
const NAMES = ["red", "green", "blue.md", "reed.md"];

/** What a query should find, from Git and the summaries alone. */
async function scan(repo, summaries, terms) {
  const listed = repo
    .git("ls-tree", "-r", "-t", "--name-only", "refs/awbs/trusted")
    .split("\n")
    .filter(Boolean);
  const holds = (text, term) =>
    /[a-z]/.test(term) ? text.split(/[ ./]/).some((word) => word.startsWith(term)) : text.includes(term);
  return listed
    .filter((path) => terms.every((term) => holds(`${path} ${summaries.get(path) ?? ""}`, term)))
    .sort();
}

async function pagedPaths(db, options) {
  const { entries, nextCursor } = await db.query({ ...options, limit: 3 });
  const rest = nextCursor ? await pagedPaths(db, { ...options, cursor: nextCursor }) : [];
  return [...entries.map(({ path }) => path), ...rest];
}

for (const seed of seeds(4)) {
  test(`the caught-up index equals a rebuilt one, and a query a plain scan (seed ${seed})`, async (world) => {
    const random = seeded(seed);
    const repo = await world.database({ "red/blue.md": "0", "green/red/reed.md": "0", keep: "0" });
    const { db } = repo;
    const [summaries, landed] = [new Map(), []];
    const steps = [
      async (step) => {
        const workspace = await repo.view({ write: ["."] });
        for (const names of random.times(3, () => random.times(3, () => random.pick(NAMES)))) {
          const inTheWay = Object.keys(workspace.files()).find((file) =>
            names.join("/").startsWith(`${file}/`),
          );
          if (inTheWay) workspace.write({ [inTheWay]: null });
          workspace.write({ [names.join("/")]: random.chance(0.3) ? null : `${step}` });
        }
        const { commit, changesetId } = await db.apply({ workspace: workspace.dir });
        if (commit) landed.push(changesetId);
      },
      async () => {
        if (landed.length > 0) landed.push((await db.revert({ changesetId: landed.pop() })).changesetId);
      },
      async () => {
        const path = random.pick(await scan(repo, summaries, []));
        summaries.set(path, random.times(3, () => random.pick(WORDS)).join(" "));
        await db.setSummary({ path, text: summaries.get(path) });
      },
    ];
    const { ino } = (await db.query(), fs.statSync(repo.path(".awbs/index/data.mdb")));
    const asked = [];
    for (let step = 0; step < 14; step++) {
      await random.pick([...steps, steps[0], steps[2]])(step);
      if (random.chance(0.3)) continue;
      const terms = random.times(2, () => random.pick(WORDS).slice(0, 1 + random.below(4)));
      assert.deepEqual(
        (await pagedPaths(db, { terms })).sort(),
        await scan(repo, summaries, terms),
        `${terms}`,
      );
      asked.push({ terms, status: "all" });
    }
    const filters = [{ stale: true }, { unsummarized: true }, { under: "red", status: "removed" }];
    const answers = () =>
      Promise.all([everything(db), ...[...asked, ...filters].map((query) => pagedPaths(db, query))]);
    const caughtUp = await answers();
    assert.equal(fs.statSync(repo.path(".awbs/index/data.mdb")).ino, ino, "it was rebuilt on the way");
    await db.rebuildIndex();
    assert.deepEqual(await answers(), caughtUp);
  });
}

test("words that are remembered are the words of the text", () => {
  const random = seeded(1);
  const characters = [..."aAbB1_-. \n\u0301é林黛\u00ad\ufb01"];
  const vocabulary = new Vocabulary();
  for (let round = 0; round < 3000; round++) {
    const text = random.times(random.below(16), () => random.pick(characters)).join("");
    const numbers = [];
    vocabulary.eachWord(text, (number) => numbers.push(number));
    const expected = storedWords(text).map((word) => vocabulary.numberOf(word));
    assert.deepEqual(numbers, expected, JSON.stringify(text));
  }
});
