import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { seeded, seeds } from "../support/random.js";
import { test } from "../support/suite.js";

const DIRECTORIES = ["a", "b", "a b", "[c]", "深", "build"];
const NAMES = ["x.txt", "y.log", "z", "keep.log", "-n", "a", "build"];
const IGNORE_RULES = [
  "*.log",
  "!keep.log",
  "build/",
  "/z",
  "a/x.txt",
  "**/b/z",
  "a/**",
  "!a/",
  "\\[c]",
  "?",
  "深/*",
  "!*.txt",
  "b/*/",
];
const ATTRIBUTE_RULES = ["*.txt text", "*.txt eol=crlf", "* text=auto", "z -text", "a/* text eol=lf"];

const randomDirectory = (random) => random.times(2, () => random.pick(DIRECTORIES)).join("/");
const randomPath = (random) => (random.chance(0.2) ? "" : `${randomDirectory(random)}/`) + random.pick(NAMES);

function randomEdit(random, known) {
  const path = known.length > 0 && random.chance(0.5) ? random.pick(known) : randomPath(random);
  const text = random.pick(["one\n", "two\r\n", "", "three\nfour"]);
  if (path.endsWith(".gitattributes")) return [randomPath(random), text];
  if (random.chance(0.12))
    return [`${dirname(path)}/.gitignore`, random.times(3, () => random.pick(IGNORE_RULES)).join("\n")];
  return [
    path,
    random.pick([
      text,
      text,
      text,
      { executable: text },
      path.endsWith(".gitignore") ? text : { link: "../elsewhere" },
      null,
    ]),
  ];
}

/** Whatever is not a directory on the way to the path is removed first. */
function edit(place, [path, value]) {
  const names = path.split("/");
  for (let depth = 1; depth < names.length; depth++) {
    const above = names.slice(0, depth).join("/");
    if (!place.has(above)) break;
    if (!fs.lstatSync(place.path(above)).isDirectory()) place.write({ [above]: null });
  }
  place.write({ [path]: value });
}

async function randomDatabase(world, random) {
  const repo = world.place(world.freshPath("repo")).write({
    ".gitignore": random.times(4, () => random.pick(IGNORE_RULES)).join("\n"),
    ".gitattributes": random.times(2, () => random.pick(ATTRIBUTE_RULES)).join("\n"),
  });
  for (let index = 0; index < 25; index++) edit(repo, randomEdit(random, []));
  repo.git("init", "--quiet");
  repo.commit({});
  return world.initialise(repo);
}

const listing = (repo, revision) => repo.git("ls-tree", "-r", "-z", revision).split("\0").filter(Boolean);

test("any edits in a workspace land as the tree that git add -A gives in a full checkout", async (world) => {
  for (const seed of seeds(25)) {
    const random = seeded(seed);
    const repo = await randomDatabase(world, random);
    const full = world.place(world.freshPath("full"));
    repo.git("clone", "--quiet", ".", full.dir);
    const candidate = random.pick(DIRECTORIES);
    const isNarrow =
      repo.has(candidate) &&
      fs.lstatSync(repo.path(candidate)).isDirectory() &&
      full.run("git", ["check-ignore", "--no-index", candidate]).status === 1;
    const top = isNarrow ? candidate : ".";
    const ws = await repo.view({ write: [top] });
    for (let index = 0; index < 12; index++) {
      const change = randomEdit(random, ws.has(top) ? Object.keys(ws.at(top).files()) : []);
      for (const place of [ws, full]) edit(place.at(top), change);
    }
    full.git("add", "--all");
    await repo.db.apply({ workspace: ws.dir });
    assert.deepEqual(
      listing(repo, "refs/awbs/trusted"),
      listing(full, full.git("write-tree")),
      `seed ${seed}`,
    );
    await repo.db.close();
  }
});

test("nothing outside the write scope ever changes", async (world) => {
  const outcomes = new Set();
  for (const seed of seeds(25)) {
    const random = seeded(1000 + seed);
    const repo = await randomDatabase(world, random);
    const tracked = listing(repo, "HEAD").map((line) => line.split("\t")[1]);
    const somePaths = () =>
      random.times(3, () =>
        random
          .pick(tracked)
          .split("/")
          .slice(0, 1 + random.below(3))
          .join("/"),
      );
    const [read, write, mode] = [somePaths(), somePaths(), random.pick(["strict", "lenient", "review"])];
    const ws = await repo.view({ read, write, mode, hide: ["keep.log"] });
    for (const change of random.times(8, () => randomEdit(random, Object.keys(ws.files())))) edit(ws, change);
    const result = await repo.db.apply({ workspace: ws.dir, approve: true }).catch((error) => error);
    assert.ok(
      result.code === undefined || result.code === "E_SCOPE_VIOLATION",
      `seed ${seed}: ${result.stack}`,
    );
    outcomes.add(result.code ?? (result.commit ? "landed" : "empty"));

    const depthIn = (paths, path) =>
      Math.max(0, ...paths.filter((top) => `${path}/`.startsWith(`${top}/`)).map((top) => top.length));
    const changed = repo
      .git("diff", "--name-only", "--no-renames", "-z", ws.view.baseCommit, "refs/awbs/trusted")
      .split("\0")
      .filter(Boolean);
    for (const path of changed)
      assert.ok(
        depthIn(write, path) > depthIn(read, path) && !path.includes("keep.log"),
        `seed ${seed}: ${path}`,
      );
    await repo.db.verifyLedger({ deep: true });
    await repo.db.close();
  }
  assert.ok(outcomes.has("landed") && outcomes.has("E_SCOPE_VIOLATION"));
});
