// Git's settings, and the places where git-awbs does without a Git process, each compared with Git itself.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeIndex, parseIndex } from "../../dist/git/index-file.js";
import { storeObjects } from "../../dist/git/pack.js";
import { Repository } from "../../dist/git/repository.js";
import { editTree } from "../../dist/git/tree-walk.js";
import { findingCodes } from "../support/hooks.js";
import { CURRENT_GIT } from "../support/programs.js";
import { seeded, seeds } from "../support/random.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

function testOnBothGits(name, body) {
  test(name, body);
  test.needs("a current Git", CURRENT_GIT, `${name}, with a current Git`, (world) => {
    world.usePrograms(CURRENT_GIT);
    return body(world);
  });
}

async function opened(place) {
  const repo = await Repository.open(place.dir, { env: place.world.env, onProgress: () => undefined });
  place.world.onDispose(() => repo.close());
  return repo;
}

testOnBothGits("booleans, numbers and paths are read as Git reads them", async (world) => {
  const place = world.repository();
  const numbers = ["0", "00", "0x0", "0k", "-0", "1", "010", "0x1F", "2k", "3M", "-7", "+4"];
  const values = [...numbers, "true", "Yes", "ON", "false", "No", "oFF", ""];
  const lines = values.map((value, index) => `v${index} = ${value}\n`);
  fs.appendFileSync(place.path(".git/config"), `[probe]\n${lines.join("")}bare\n`);
  const { config } = await opened(place);
  for (const [name, value] of [["probe.bare"], ...values.map((one, index) => [`probe.v${index}`, one])]) {
    assert.equal(String(config.isOn(name)), place.git("config", "--type=bool", name), value);
    if (numbers.includes(value))
      assert.equal(String(config.integer(name)), place.git("config", "--type=int", name), value);
  }
  for (const path of ["~/rules", `~${userInfo().username}/rules`, "%(prefix)/etc/rules", "rules", "/rules"]) {
    place.git("config", "core.excludesFile", path);
    const read = (await opened(place)).config.get("core.excludesfile");
    assert.equal(read, place.git("config", "--type=path", "core.excludesFile"));
  }
});

const ATTRIBUTES = [
  "* text=auto",
  "*.txt text eol=crlf",
  "*.txt -text",
  "*.md ident",
  "*.txt prose",
  "b.* filter=upper",
];
const IGNORED = ["*.log", "!keep.log", "build/", "/src/b.*", "**/deep/*.md", "*.TXT", "\\#odd", "a.txt "];
const NAMES = ["a.txt", "b.txt", "b.md", "x.log", "keep.log", "build/out", "deep/n.md", "#odd"];
const CONTENTS = ["one\n", "one\r\ntwo\r\n", "$Id: old $\n", "\0binary\r\n"];

testOnBothGits(
  "what lands from a view is what `git add` stores, wherever the rules come from",
  async (world) => {
    const rules = (random, pool) => `${random.times(3, () => random.pick(pool)).join("\n")}\n`;
    for (const seed of seeds(6)) {
      const random = seeded(seed);
      const config = {
        "core.autocrlf": random.pick(["false", "00", "input", "true"]),
        "core.fileMode": random.pick(["true", "0k"]),
        "core.attributesFile": "~/attributes",
        "core.excludesFile": "~/ignore",
        "filter.upper.clean": "tr a-z A-Z",
      };
      world.place(world.env.HOME).write({
        attributes: `[attr]prose text eol=lf\n${random.chance(0.5) ? rules(random, ATTRIBUTES) : ""}`,
        ignore: rules(random, IGNORED),
      });
      const tracked = {
        "src/.gitattributes": rules(random, ATTRIBUTES),
        ".gitignore": rules(random, IGNORED),
      };
      const repo = await world.database(
        { "src/old": "old\n", ...tracked },
        { config, initOptions: { noHooks: true } },
      );
      repo.write({ ".git/info/exclude": rules(random, IGNORED) });
      const files = Object.fromEntries(NAMES.map((name) => [`src/${name}`, random.pick(CONTENTS)]));
      const workspace = (await repo.view({ write: ["src"] })).write(files);
      repo.git("switch", "--quiet", "--create", "by-git");
      for (const place of [workspace, repo.write(files)]) fs.chmodSync(place.path("src/b.md"), 0o755);
      repo.git("add", "--all");
      await repo.db.apply({ workspace: workspace.dir });
      const listing = (tree) => repo.git("ls-tree", "-r", tree);
      assert.equal(listing("refs/awbs/trusted"), listing(repo.git("write-tree")), `seed ${seed}`);
    }
  },
);

testOnBothGits("the objects, packs and indexes that git-awbs writes are those of Git", async (world) => {
  // These sizes take the four ways into the repository: loose files, unpack-objects, a pack of ours and index-pack.
  for (const [seed, size] of [4, 30, 90, 220].entries()) {
    const random = seeded(seed + 1);
    const format = random.pick(["sha1", "sha256"]);
    const config = { "core.compression": random.pick(["0", "9"]), "index.version": random.pick(["2", "4"]) };
    const place = world.repository({ first: "" }, { init: [`--object-format=${format}`], config });
    const repo = await opened(place);
    const name = () => random.pick(["a", "a.b", "a-b", "é", "林", "a b", "A"]);
    const files = Object.fromEntries(
      Array.from({ length: size }, (_, at) => [
        `${name()}/${name()}/${name()}${at}`,
        `${at}`.repeat(random.below(40_000)),
      ]),
    );
    const batch = repo.objects.batch();
    const edits = Object.entries(files).map(([path, text]) => ({
      path,
      after: { mode: "100644", oid: batch.add("blob", text) },
    }));
    const tree = await editTree(batch, place.git("rev-parse", "HEAD^{tree}"), edits);
    await storeObjects(repo, batch);
    place.git("fsck", "--strict", "--no-dangling", tree);
    place.write(files).git("add", "--all");
    assert.equal(place.git("write-tree"), tree);

    const byGit = place.git("ls-files", "--stage");
    place.git("update-index", "--index-version=2");
    const entries = parseIndex(format, fs.readFileSync(place.path(".git/index")));
    fs.writeFileSync(place.path(".git/index"), encodeIndex(format, entries));
    assert.equal(place.git("ls-files", "--stage"), byGit);
    assert.equal(place.git("diff", "--name-only"), "");
  }
});

testOnBothGits(
  "in a large index, a landing leaves the checkout as Git's fast-forward does",
  async (world) => {
    const padding = Array.from({ length: 1200 }, (_, at) => `${"deep/".repeat(170)}${at}`);
    const repo = world.repository({ ...SAMPLE, ".gitattributes": "b.txt text eol=crlf\n" });
    const empty = repo.git("hash-object", "-w", "/dev/null");
    repo.run("git", ["update-index", "--index-info"], {
      input: padding.map((path) => `100644 ${empty}\t${path}\n`).join(""),
    });
    repo.git("commit", "--quiet", "-m", "Make the index large");
    await world.initialise(repo, { initOptions: { noHooks: true } });
    const state = () => [repo.git("ls-files", "--stage", "-v", "src"), repo.at("src").files()];
    const habits = [
      "true",
      "echo mine > src/a.txt",
      "rm src/a.txt",
      "chmod +x src/a.txt",
      "touch src/*",
      "git update-index --assume-unchanged src/a.txt; echo mine > src/a.txt",
    ];
    const restore = (commit) => {
      repo.git("update-index", "--no-assume-unchanged", "src/a.txt");
      repo.git("update-ref", "HEAD", commit);
      repo.git("restore", "--staged", "--worktree", "src");
    };
    for (const [round, habit] of habits.entries()) {
      const before = repo.git("rev-parse", "HEAD");
      const workspace = (await repo.view({ write: ["src"] })).write({
        "src/a.txt": `${round}\n`,
        "src/b.txt": `${round}\n`,
      });
      repo.run("sh", ["-c", habit]);
      const { commit, checkout } = await repo.db.apply({ workspace: workspace.dir });
      const ours = [checkout === "updated", ...state()];
      restore(before);
      repo.run("sh", ["-c", habit]);
      const merged = repo.run("git", ["merge", "--ff-only", "--quiet", commit]).status === 0;
      assert.deepEqual(ours, [merged, ...state()], habit);
      restore(commit);
    }
  },
);

test.needs(
  "a current Git",
  CURRENT_GIT,
  "a repository extension that our writers do not honour is refused",
  async (world) => {
    world.usePrograms(CURRENT_GIT);
    const repo = await world.database(SAMPLE, { init: ["--object-format=sha256"] });
    repo.git("config", "extensions.compatObjectFormat", "sha1");
    const objects = () => fs.readdirSync(repo.path(".git/objects"), { recursive: true }).length;
    const before = objects();
    const error = await refusal(
      "E_GIT",
      repo.open().then((db) => db.setPolicy({ hidden: ["*.pem"] })),
    );
    assert.match(error.message, /compat/i);
    assert.equal(objects(), before);
  },
);

test("core.sharedRepository gives our files and directories the permissions that Git gives its own", async (world) => {
  const umask = process.umask(0o077);
  world.onDispose(() => process.umask(umask));
  for (const shared of ["group", "all", "0640", "umask"]) {
    const repo = await world.database(SAMPLE, { init: [`--shared=${shared}`] });
    await repo.land({ "src/a.txt": "new\n" });
    const mode = (path) => (fs.statSync(repo.path(".git", path)).mode & 0o7777).toString(8);
    for (const path of ["awbs", "awbs/journal", "awbs/tmp"])
      assert.equal(mode(path), mode("refs/awbs"), `${shared} ${path}`);
    for (const path of ["awbs/journal/free", "awbs-moved"])
      assert.equal(mode(path), mode("refs/awbs/ledger"), `${shared} ${path}`);
    // Git passes over a hook that the user may not run.
    await repo.db.installHooks();
    assert.equal(mode("hooks/pre-commit"), mode("refs/awbs").slice(-3), shared);
  }
});

testOnBothGits("our automatic gc leaves no gc.log, which would turn the user's off", async (world) => {
  const repo = await world.database(SAMPLE, { config: { "maintenance.auto": "true", "gc.auto": "0" } });
  const unreachable = Array.from({ length: 1200 }, (_, at) => `blob\ndata <<END\n${at}\nEND\n`).join("");
  repo.run("git", ["-c", "fastimport.unpackLimit=5000", "fast-import", "--quiet"], { input: unreachable });
  repo.git("config", "gc.auto", "256");
  await (await repo.open()).setPolicy({ hidden: ["*.pem"] });
  const isBusy = () =>
    ["gc.pid", "gc.log.lock", "objects/maintenance.lock"].some((name) => repo.has(`.git/${name}`));
  const loose = () => Number.parseInt(repo.git("count-objects"));
  const isPacked = () => fs.readdirSync(repo.path(".git/objects/pack")).some((name) => name.endsWith(".idx"));
  for (let quiet = 0, tries = 0; quiet < 5 && tries < 600; tries++, await sleep(50))
    quiet = isBusy() || !isPacked() ? 0 : quiet + 1;
  assert.ok(isPacked(), `${loose()} objects stay loose`);
  assert.equal(repo.has(".git/gc.log") ? repo.read(".git/gc.log") : "", "");
});

testOnBothGits("the server setups work where Git finds no bare repository by itself", async (world) => {
  world.place().git("config", "--global", "safe.bareRepository", "explicit");
  const owner = await world.database();
  const server = world.place(world.freshPath("server.git"));
  world.place().git("init", "--quiet", "--bare", server.dir);
  server.ok("hooks", "install", "--server", "--trust", owner.chainId);
  owner.git("remote", "add", "origin", server.dir);
  owner.ok("sync");
  const outside = owner.git("commit-tree", "-p", "HEAD", "-m", "Outside", "HEAD^{tree}");
  assert.match(
    owner.run("git", ["push", "--no-verify", "origin", `${outside}:main`]).stderr,
    /not a trusted commit/,
  );

  const service = world.place(world.freshPath("service"));
  world.place().git("clone", "--quiet", "--bare", world.repository().dir, service.dir);
  service.ok("init");
  service.ok("ledger", "verify");

  // One that came with a project's files is still not opened unasked.
  owner.git("init", "--quiet", "--bare", "vendor/inner.git");
  assert.match(owner.at("vendor/inner.git").json("status").error.hint, /--git-dir/);
  assert.deepEqual(await findingCodes(owner), []);
});
