// The cache that views are mounted on and copied from.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { processName } from "../../dist/system/process-identity.js";
import { seeded, seeds } from "../support/random.js";
import { runWell, sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

const MOUNTED = { read: ["."], write: ["src"], files: "mount" };

const cachedPaths = (repo, name) =>
  fs
    .readdirSync(repo.path(".git/awbs/cache/layers"), { recursive: true })
    .filter((path) => path.endsWith(`/files/${name}`))
    .map((path) => repo.path(".git/awbs/cache/layers", path))
    .filter((path) => fs.lstatSync(path).isFile());

const holds = (repo, text) =>
  repo.run("grep", ["-rlaD", "skip", text, ".git", repo.world.home]).stdout !== "";

function editEntries(repo, fields) {
  for (const name of fs.readdirSync(repo.path(".git/awbs/cache/layers"))) {
    const file = repo.path(".git/awbs/cache/layers", name, "entry.json");
    fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), ...fields }));
  }
}

sandboxTest(
  "runs that start together share their files, whatever they write or must not see",
  async (world) => {
    const repo = await world.database({ ...SAMPLE, "secrets/key": "TOPSECRET\n" });
    await Promise.all(
      [{}, { write: ["lib"] }, { hide: ["/secrets/"] }, { hide: ["*.txt"] }].map((scope) =>
        runWell(repo, "true", { ...MOUNTED, ...scope }),
      ),
    );
    assert.equal(cachedPaths(repo, "docs/guide.md").length, 1);
    const search =
      "grep -rlaE 'TOPSECRET|secrets/key' --exclude=.awbs-view.json . || true; ls; git cat-file --batch-all-objects --batch | grep -ac TOPSECRET || true";
    const hidden = await runWell(repo, `mkdir secrets; ls secrets; rmdir secrets; ${search}`, {
      ...MOUNTED,
      hide: ["key"],
    });
    assert.equal(hidden.output, "README.md\ndocs\nlib\nsrc\n0\n");
    assert.equal(cachedPaths(repo, "docs/guide.md").length, 1);
  },
);

for (const seed of seeds(2)) {
  sandboxTest(
    `a view shows its own files, whichever views and commits came before (seed ${seed})`,
    async (world) => {
      const random = seeded(seed);
      const names = ["a", "b", "c.txt"];
      const path = () =>
        [random.pick(["x", "y"]), random.pick(names), ...random.times(1, () => random.pick(names))].join("/");
      const repo = await world.database({
        "w/file": "w\n",
        "x/a/a": "1\n",
        "x/b/c.txt": "2\n",
        "y/c.txt": "3\n",
        "y/a/b": "4\n",
      });
      const survey = `find . -name .git -prune -o ! -name .awbs-view.json -printf '%p %y\\n' -type f -exec cksum {} + | sort
      git ls-files -s; git status --porcelain; cat .git/info/exclude .git/info/outer-attributes`;
      for (let round = 0; round < 8; round++) {
        const at = path();
        const edit = random.pick([
          `rm -rf ${at}`,
          `rm -rf ${at.slice(0, at.lastIndexOf("/"))}; mkdir -p ${at.slice(0, at.lastIndexOf("/"))}; echo ${round} > ${at}`,
          `mkdir -p ${at[0]}; echo '*.txt eol=${random.pick(["crlf", "lf"])}' > ${at[0]}/.gitattributes`,
          `mkdir -p ${at[0]}; echo 'junk${round}' > ${at[0]}/.gitignore`,
        ]);
        repo.run("sh", [
          "-c",
          `${edit}; mkdir -p x/a y; echo ${round} > x/a/kept; echo y > y/kept; git add -A`,
        ]);
        if (repo.git("status", "--porcelain")) await repo.db.commit({ message: edit });
        const read = random.pick([["."], ["x"], ["x", "y"], repo.has("x/a/kept") ? ["x/a"] : ["y"]]);
        const scope = { read, write: ["w"], hide: random.pick([[], [], ["*.txt"], ["b"]]) };
        const shown = async (files) => (await runWell(repo, survey, { ...scope, files })).output;
        const copied = await shown("copy");
        assert.equal(await shown("mount"), copied, `${edit} ${JSON.stringify(scope)}`);
      }
    },
  );
}

sandboxTest("the cache survives a reboot, unless a power loss has cut a file short", async (world) => {
  const repo = await world.database();
  const read = async () => (await runWell(repo, "cat docs/guide.md", MOUNTED)).output;
  await read();
  const before = cachedPaths(repo, "docs/guide.md");
  editEntries(repo, { boot: "an earlier one" });
  assert.deepEqual([await read(), cachedPaths(repo, "docs/guide.md")], ["guide\n", before]);

  await repo.land({ "docs/guide.md": "newer\n" });
  await read();
  fs.truncateSync(cachedPaths(repo, "docs/guide.md").find((path) => path !== before[0]));
  editEntries(repo, { boot: "an earlier one" });
  assert.equal(await read(), "newer\n");
  assert.ok(cachedPaths(repo, "docs/guide.md").includes(before[0]));
});

sandboxTest(
  "a run waits for one in another container that fills the cache, until that falls silent",
  async (world) => {
    const repo = await world.database();
    await runWell(repo, "true", MOUNTED);
    const [layer] = fs.readdirSync(repo.path(".git/awbs/cache/layers"));
    const [family] = JSON.parse(repo.read(`.git/awbs/cache/layers/${layer}/entry.json`)).series.split("-");
    await repo.db.pruneViews({ caches: true });
    const lease = `.git/awbs/leases/${processName().replace(/[^_]+$/, "faraway0")}.1`;
    repo.write({ [lease]: `building layers/${family}` });
    const tasks = [];
    repo.db = await repo.open({ onProgress: ({ task }) => tasks.push(task) });
    const run = runWell(repo, "cat docs/guide.md", MOUNTED);
    while (!tasks.some((task) => task.startsWith("Waiting for process"))) await sleep(10);
    fs.utimesSync(repo.path(lease), 0, Date.now() / 1000 - 60);
    assert.equal((await run).output, "guide\n");
  },
);

sandboxTest(
  "what a filter decrypted leaves the cache with the filter, and with `view prune --caches`",
  async (world) => {
    const config = { "filter.crypt.clean": "base64", "filter.crypt.smudge": "base64 -d" };
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`docs/${index}`, ""]));
    const repo = await world.database(
      { ...SAMPLE, ...many, ".gitattributes": "*.key filter=crypt\n", "lib/a.key": "TOPSECRET\n" },
      { config },
    );
    const fill = async () => {
      await runWell(repo, "grep -q TOPSEC lib/a.key", MOUNTED);
      assert.ok(holds(repo, "TOPSECRET"));
    };
    await fill();
    assert.ok(repo.ok("view", "prune", "--caches", "--dry-run").cacheBytes > 0 && holds(repo, "TOPSECRET"));
    assert.match(repo.awbs("view", "prune", "--caches").stdout, /of caches/);
    assert.equal(holds(repo, "TOPSECRET"), false);

    await fill();
    repo.git("config", "--remove-section", "filter.crypt");
    repo.ok("status");
    assert.equal(holds(repo, "TOPSECRET"), false);

    // A database that was opened before the lock must not serve the plain text either.
    for (const [name, value] of Object.entries(config)) repo.git("config", name, value);
    await fill();
    repo.git("config", "--remove-section", "filter.crypt");
    assert.equal(
      (await repo.view({ read: ["."], write: ["src"], noGit: true })).read("lib/a.key"),
      `${btoa("TOPSECRET\n")}\n`,
    );
    assert.equal(holds(repo, "TOPSECRET"), false);
  },
);

test("a large view that is made again is cached, and removed, by processes that outlive the command", async (world) => {
  const many = Object.fromEntries(
    Array.from({ length: 5001 }, (_, index) => [`src/${index % 10}/${index}`, ""]),
  );
  const repo = await world.database({ ...SAMPLE, ...many });
  const isEmpty = (name) => fs.readdirSync(repo.path(".git/awbs", name)).length === 0;
  const cycle = async () => {
    const ws = await repo.view({ write: ["src"], noGit: true });
    assert.equal(ws.read("src/a.txt"), "a\n");
    await repo.db.removeView({ workspace: ws.dir });
    assert.ok(!ws.has("."));
  };
  await cycle();
  assert.ok(!repo.has(".git/awbs/cache/layers"));
  await cycle();
  const isSettled = () => repo.has(".git/awbs/cache/layers") && isEmpty("leases") && isEmpty("leavings");
  for (let tries = 0; tries < 1200 && !isSettled(); tries++) await sleep(100);
  assert.deepEqual([isSettled(), cachedPaths(repo, "src/a.txt").length], [true, 1]);
});
