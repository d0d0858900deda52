import assert from "node:assert/strict";
import { seeded, seeds } from "../../support/random.js";
import { runScript, runWell, sandboxTest } from "../../support/running.js";
import { SAMPLE } from "../../support/world.js";

/** Shell text that writes and deletes among so few names that files and directories keep replacing each other. */
const randomEdits = (random, most) =>
  random
    .times(most, () => {
      const names = random.times(3, () => random.pick(["a", "b", "c"]));
      const [path, above] = [
        names.join("/"),
        names.slice(0, -1).map((_, at) => names.slice(0, at + 1).join("/")),
      ];
      const clear = `rm -rf ${path} 2>/dev/null || true`;
      if (random.chance(0.35)) return clear;
      const way = above.map(
        (directory) => `[ -d ${directory} ] || { rm -f ${directory}; mkdir ${directory}; }`,
      );
      return [...way, clear, `echo ${random.below(1e9)} > ${path}`].join("\n");
    })
    .join("\n");

const LIST =
  "find . -name .git -prune -o ! -name .awbs-view.json ! -type d -print | sort | xargs -r grep -H ''; git status --porcelain -uall";

sandboxTest(
  "a mounted run that is refreshed has the same files and the same changes as a copied one",
  async (world) => {
    const start = Object.fromEntries(
      ["a/a/a", "a/a/b", "a/b", "b/a", "b/c/c", "c"].map((path) => [path, `${path}\n`]),
    );
    // Directories above a submodule stay in the layers, as those of a large view do.
    const repo = world.repository(start);
    for (const above of ["a/a", "b/c"])
      repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},${above}/sub`);
    repo.git("commit", "--quiet", "-m", "Submodules");
    await world.initialise(repo);
    const other = await repo.view({ write: ["."], noGit: true, mode: "lenient" });
    for (const seed of seeds(5)) {
      const random = seeded(seed);
      const ours = randomEdits(random, 3);
      const runs = [];
      for (const files of ["copy", "mount"])
        runs.push(await runWell(repo, ours, { write: ["."], files, keep: true }));
      other.run("sh", ["-c", randomEdits(random, 5)]);
      await repo.db.apply({ workspace: other.dir, refresh: true });
      const outcomes = [];
      for (const { runId } of runs) {
        const { output, changes, violations } = await runScript(repo, LIST, {
          resume: runId,
          refresh: true,
          merge: true,
        });
        outcomes.push({ output, changes, violations });
      }
      assert.deepEqual(outcomes[1], outcomes[0], `seed ${seed}`);
    }
  },
);

sandboxTest(
  "a refreshed mounted run resolves its conflict, and keeps its commits and the files that it added",
  async (world) => {
    const repo = await world.database({ ...SAMPLE, ".gitignore": "*.patch\n" });
    const first = "echo mine > src/a.txt; echo p > src/fix.patch; git add -f src; git commit -qm Mine";
    const { runId } = await runWell(repo, first, { read: ["."], write: ["src"], files: "mount" });
    await repo.land({ "src/a.txt": "theirs\n", "src/b.txt": null, "docs/guide.md": "new guide\n" });
    const second =
      "grep -q '^<<<<<<<' src/a.txt; test ! -e src/b.txt; git fsck; git diff HEAD^ HEAD >/dev/null; cat docs/guide.md > src/a.txt";
    const { changes, trash } = await runWell(repo, second, {
      resume: runId,
      refresh: true,
      merge: true,
      apply: true,
    });
    assert.deepEqual(
      changes.map(({ path }) => path),
      ["src/a.txt", "src/fix.patch"],
    );
    assert.deepEqual(
      [repo.trusted("src/a.txt"), repo.git("log", "-1", "--format=%s")],
      ["new guide\n", "Mine"],
    );
    world.place(trash).git("fsck");
  },
);

sandboxTest("a side branch of a mounted run can be read in the trash", async (world) => {
  const repo = await world.database();
  const script = "git switch -qc side; echo work >> src/a.txt; git commit -qam Work; git switch -q view";
  for (const more of ["", "; git gc -q"]) {
    const { trash } = await runWell(repo, script + more, {
      read: ["."],
      write: ["src"],
      files: "mount",
      apply: true,
    });
    assert.match(world.place(trash).git("show", "side"), /^ a\n\+work$/m);
    world.place(trash).git("fsck");
  }
});

sandboxTest("a file that comes into a deleted directory does not bring the others back", async (world) => {
  const repo = world.repository({ "top/deep/a": "a", "top/deep/b": "b", "top/c": "c", keep: "k" });
  repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},top/deep/sub`);
  repo.git("commit", "--quiet", "-m", "A submodule, which keeps its directories in the layers");
  await world.initialise(repo);
  const { runId } = await runWell(repo, "rm -r top", { write: ["."], files: "mount" });
  await repo.land({ "top/deep/new": "new" });
  const { output, changes } = await runWell(repo, "find top", { resume: runId, refresh: true });
  assert.equal(output, "top\ntop/deep\ntop/deep/new\n");
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["top/c", "top/deep/a", "top/deep/b"],
  );
});
