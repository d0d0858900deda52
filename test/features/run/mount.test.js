import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { PassThrough } from "node:stream";
import { seeded, seeds } from "../../support/random.js";
import { printed, runScript, runWell, sandboxTest } from "../../support/running.js";
import { refusal, SAMPLE } from "../../support/world.js";

const MOUNTED = { read: ["docs"], write: ["src"], files: "mount" };
const NAMES = ["a", "b", "c d", "x.log", "é.txt", "k.key"];
const layersOf = (repo) => readdirSync(repo.path(".git/awbs/cache/layers"));

/** Shell text that prints all that a command can tell of its view. */
const SURVEY = `find . -name .git -prune -o ! -name .awbs-view.json -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort
git rev-parse HEAD^{tree}; git ls-files -s; git status --porcelain; git fsck --no-dangling; cat .git/info/exclude
git cat-file --batch-all-objects --batch-check | grep -Ev 'commit|tree 0'`;

function randomEdits(random) {
  const path = () => `'${["w", ...random.times(3, () => random.pick(NAMES))].join("/")}'`;
  const directory = () => `'${["w", ...random.times(2, () => random.pick(NAMES))].join("/")}'`;
  const put = (at, text) => `mkdir -p "$(dirname ${at})" && printf '${text}' > ${at}`;
  const edits = [
    () => put(path(), `${random.below(9)}\\r\\n`),
    () => put(path(), "same\\n"),
    () => `rm -r ${random.pick([path, directory])()}`,
    (at = directory()) => `rm -rf ${at} && mkdir -p ${at}`,
    (at = directory()) => `rm -rf ${at} && ${put(random.pick([at, `${at}/a`]), "same\\n")}`,
    () => `mv ${directory()} ${directory()}`,
    () => `chmod +x ${path()}`,
    () => `touch -c ${path()}`,
    (at = path()) => `rm -rf ${at} && ln -s nowhere ${at}`,
    () => `rm -f ${directory()}/*`,
    () => random.pick(["rm -f w/.gitignore", "echo b >> w/.gitignore", "rm -f w/a/.gitattributes"]),
  ];
  return random.times(14, () => `(${random.pick(edits)()}) 2>/dev/null || true`).join("\n");
}

for (const seed of seeds(2)) {
  sandboxTest(
    `a copied and a mounted view look alike and give the same changeset (seed ${seed})`,
    async (world) => {
      const random = seeded(seed);
      const files = {
        ".gitignore": "*.log\n",
        "w/.gitignore": "c*\n",
        "w/a/.gitattributes": "*.txt eol=crlf\n",
        "r/f": "r\n",
      };
      for (const top of NAMES.slice(0, 4)) {
        for (const name of NAMES) {
          const below = random.chance(0.4) ? NAMES.map((last) => `/${last}`) : [""];
          for (const last of below) files[`w/${top}/${name}${last}`] = "same\n";
        }
      }
      const repo = await world.database(files);
      const scope = { read: ["r"], write: ["w"], hide: ["*.key"], mode: "lenient", discard: true };
      for (let round = 0; round < 4; round++) {
        const script = `${SURVEY}\n${randomEdits(random)}`;
        const copied = await runWell(repo, script, { ...scope, files: "copy" });
        const mounted = await runWell(repo, script, { ...scope, files: "mount", apply: true });
        assert.deepEqual([copied.mounted, mounted.mounted], [false, true]);
        const content = (result) => ({
          output: result.output,
          changes: result.changes,
          skipped: result.skipped,
          violations: result.violations,
        });
        assert.deepEqual(content(mounted), content(copied), script);
        if (mounted.commit) {
          const { commit } = await repo.db.inspectChangeset({ changesetId: copied.changesetId });
          assert.equal(repo.git("diff", commit, mounted.commit), "");
        }
      }
    },
  );
}

sandboxTest(
  "a large view is mounted, and what a command does there never reaches the cache",
  async (world) => {
    const many = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`docs/${index}`, "same\n"]));
    const repo = await world.database({ ...SAMPLE, ...many });
    const scope = { read: ["docs"], write: ["src"] };
    assert.ok(
      (await runWell(repo, "echo spoilt > src/a.txt; rm -rf .git/objects/pack src/b.txt", scope)).mounted,
    );
    assert.equal((await runWell(repo, "cat src/*; git show HEAD:src/a.txt", scope)).output, "a\nb\na\n");
    assert.equal(layersOf(repo).length, 1);
    assert.equal((await runWell(repo, "true", { write: ["src"] })).mounted, false);
  },
);

sandboxTest("a mounted view's repository holds nothing that has since been deleted", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/key": "secret\n", "src/twin": "a\n" });
  const script = "git fsck; git cat-file --batch-all-objects --batch | grep -aoE 'secret|twin' | sort -u";
  const seen = async (edit) =>
    (await runWell(repo, `${script}; ${edit}`, { ...MOUNTED, apply: true })).output;
  assert.equal(await seen("rm src/key src/twin"), "secret\ntwin\n");
  assert.equal(await seen("echo secret > src/a.txt"), "");
  assert.equal(await seen("echo a > src/a.txt"), "secret\n");
  assert.equal(await seen("git show HEAD:src/a.txt"), "a\n");
});

sandboxTest("the cache stays bounded, but keeps what a running command is mounted on", async (world) => {
  const repo = await world.database();
  const [stop, stdout] = [new AbortController(), new PassThrough()];
  const script = "trap 'cat src/* docs/*; exit' TERM; echo ready; while :; do sleep 0.2; done 2>/dev/null";
  const running = runScript(repo, script, { ...MOUNTED, stdout, signal: stop.signal });
  world.onDispose(() => (stop.abort(), running.catch(() => undefined)));
  await once(stdout, "data");
  const [{ viewId }] = (await repo.db.listViews()).views;
  await refusal("E_LOCKED", repo.db.removeView({ viewId, force: true }));
  await repo.land({ ".gitattributes": "*.md eol=crlf\n" });
  for (let round = 1; round <= 18; round++)
    await runWell(repo, `echo ${round} >> src/a.txt`, { ...MOUNTED, apply: true });
  assert.ok(layersOf(repo).length <= 5, layersOf(repo).join());
  assert.equal(repo.read("src/a.txt").split("\n").length, 20);
  assert.equal((await runWell(repo, "cat docs/*", MOUNTED)).output, "guide\r\n");
  stop.abort();
  assert.equal((await running).output, "ready\na\nb\nguide\n");
});

sandboxTest("work in a mounted view survives a kill of run, and the loss of the cache", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/old/f": "f\n" });
  const script =
    "echo new > src/a.txt; rm -r src/b.txt src/old; mkdir src/old; echo g > src/old/g; echo ready; exec sleep 600";
  const child = repo.start("git-awbs", [
    "run",
    "--read=docs",
    "--write=src",
    "--files=mount",
    "--",
    "sh",
    "-c",
    script,
  ]);
  await printed(child, "ready");
  child.kill("SIGKILL");
  await child.ended;
  rmSync(repo.path(".git/awbs/cache"), { recursive: true });
  await runWell(repo, "true", MOUNTED);
  const [{ workspace }] = (await repo.db.listViews()).views;
  await refusal("E_UNCOLLECTED_WORK", repo.db.removeView({ workspace }));
  await repo.db.apply({ workspace });
  assert.deepEqual(repo.at("src").files(), { "a.txt": "new\n", "old/g": "g\n" });
  assert.equal((await repo.db.removeView({ workspace })).trash, null);
});
