// --grep and --regex must give what `git grep` gives, whatever state the index is in.
import assert from "node:assert/strict";
import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { seeded, seeds } from "../support/random.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

const PIECES = [
  ..."alpha Beta GAMMA parse_tree parseTree kmem cache 007 x y ab abab a.b (c) [d] e+f g|h ^ $ \\ - { }".split(
    " ",
  ),
  ..."林黛玉 黛玉 宝玉 Straße ÉCOLE école e\u0301cole Привет привет ΟΔΟΣ 🙂".split(" "),
  ..." , ,\t,\n,\n,\r\n".split(","),
];
const NAMES = ["a.txt", "b.md", "src/c.ts", "src/d e.py", "src/deep/中.txt", "lib/f", "lib/g.c", "-h", "i*"];

function content(random) {
  const text = Buffer.from(random.times(random.pick([3, 30, 600]), () => random.pick(PIECES)).join(""));
  if (random.chance(0.1)) return Buffer.concat([Buffer.of(0, 1), text]);
  return random.chance(0.1) ? Buffer.concat([text, Buffer.of(10, 0xe9, 10)]) : text;
}

const someFiles = (random, most) =>
  Object.fromEntries(random.times(most, () => [random.pick(NAMES), content(random)]));

function literal(random) {
  const characters = [
    ...random
      .times(3, () => random.pick(PIECES))
      .join("")
      .replace(/[\r\n]/g, ""),
  ];
  const text = characters.slice(random.below(3)).join("") || "alpha";
  return random.chance(0.3) ? text.toUpperCase() : text;
}

function expression(random, depth = 0) {
  const atom = () =>
    random.pick([
      () => literal(random).replace(/[\\^$.|?*+()[\]{}]/g, "\\$&"),
      () => random.pick(["alpha", "beta", "parse", "黛玉", "abab"]),
      () => random.pick([".", "[a-e]", "[^]x]", "[[:alpha:]|]", "\\w", "[(]"]),
      () => (depth < 2 ? `(${expression(random, depth + 1)})` : "tree"),
    ])() + random.pick(["", "", "", "?", "*", "+", "{2}", "{0,2}", "{,1}"]);
  const branch = () => (depth ? "" : random.pick(["", "", "^", "\\b"])) + random.times(3, atom).join("");
  return random.times(2, branch).join("|");
}

/** The numbers of the first three matching lines of each file. A binary file has none. */
function gitGrep(repo, { grep, regex }) {
  const forms = regex ? [regex] : [grep, grep.normalize("NFC"), grep.normalize("NFD")];
  const args = ["grep", "-z", "-i", regex ? "-E" : "-F", ...forms.flatMap((form) => ["-e", form])];
  const run = (...more) =>
    repo.run("git", [...args, ...more, "refs/awbs/trusted"]).stdout.replaceAll("refs/awbs/trusted:", "");
  const found = Object.fromEntries(
    run("-l")
      .split("\0")
      .slice(0, -1)
      .map((path) => [path, []]),
  );
  for (const record of run("-I", "-n", "--max-count=3").split("\n").slice(0, -1)) {
    const [path, line] = record.split("\0");
    found[path].push(Number(line));
  }
  return found;
}

const DAMAGE = [
  (file) => rmSync(file),
  (file) => writeFileSync(file, "junk"),
  (file) => truncateSync(file, 5000),
  (file) => writeFileSync(file, Buffer.alloc(20_000, 7), { flag: "r+" }),
];

test("--grep and --regex agree with git grep, after landings and with a deleted or damaged index", async (world) => {
  let matched = 0;
  for (const seed of seeds(3)) {
    const random = seeded(seed);
    const repo = await world.database({ ...someFiles(random, 20), link: { link: "alpha" } });
    for (let round = 0; round < 6; round++) {
      for (let asked = 0; asked < 6; asked++) {
        const query = asked % 2 ? { regex: expression(random) } : { grep: literal(random) };
        const { entries, total } = await repo.db.query(query);
        const ours = Object.fromEntries(
          entries.map(({ path, lines }) => [path, lines.map(({ line }) => line)]),
        );
        assert.deepEqual(ours, gitGrep(repo, query), `seed ${seed}: ${JSON.stringify(query)}`);
        matched += total;
      }
      if (round % 3 === 2) random.pick(DAMAGE)(repo.path(".awbs/contents/data.mdb"));
      await repo.land({
        [random.pick(NAMES)]: null,
        ...someFiles(random, 3),
        [`new/${round}`]: content(random),
      });
    }
  }
  assert.ok(matched > 100, `only ${matched} files matched`);
});

test("an expression that is wrong, or whose cost has no bound, is refused", async (world) => {
  const repo = await world.database({ "long.txt": `${"a".repeat(3000)}b\n` });
  assert.equal((await repo.db.query({ regex: "^(a+)+$" })).total, 0);
  for (const regex of ["nowhere(", "[a", "(a*)*\\1c", "\\d+"])
    await refusal("E_USAGE", repo.db.query({ regex }));
  await refusal("E_LIMIT", repo.db.query({ regex: "((a{200}){200}){200}" }));
  await refusal("E_USAGE", repo.db.query({ regex: "a", grep: "a" }));
});

test("a landing indexes only its own files, and a query of paths builds no index of contents", async (world) => {
  const files = Object.fromEntries(
    Array.from({ length: 200 }, (_, number) => [`n/${number}`, `note ${number}\n`]),
  );
  const repo = await world.database(files);
  const totals = new Set();
  const db = await repo.open({
    onProgress: ({ task, total }) => task === "Indexing contents" && totals.add(total),
  });
  await db.query({ terms: ["n"] });
  assert.ok(!repo.has(".awbs/contents"));
  assert.equal((await db.query({ grep: "note" })).total, 200);
  await repo.land({ "n/1": "changed\n", "n/2": null });
  assert.equal((await db.query({ grep: "note" })).total, 198);
  assert.deepEqual([...totals], [200, 1]);
});

test("large contents, which a second thread helps to index, and a file too large to index are searched", async (world) => {
  const filler = "0123456789 abcdefghij klmnopqrst\n".repeat(2 ** 15);
  const files = Object.fromEntries(
    Array.from({ length: 17 }, (_, number) => [`part${number}`, `${filler}needle-${number}-\n`]),
  );
  const repo = await world.database({ ...files, huge: `${filler.repeat(32)}needle-16-\n` });
  const found = async (grep) => (await repo.db.query({ grep })).entries.map(({ path }) => path);
  assert.deepEqual([await found("needle-0-"), await found("NEEDLE-16-")], [["part0"], ["huge", "part16"]]);
});
